import java.util.List;
import org.apache.hadoop.net.DNSToSwitchMapping;

/** A node's rack is the second part of its address. */
public final class Racks implements DNSToSwitchMapping {
  static String of(String address) {
    return "/" + address.split("\\.")[1];
  }

  @Override
  public List<String> resolve(List<String> addresses) {
    return addresses.stream().map(Racks::of).toList();
  }

  @Override
  public void reloadCachedMappings() {}

  @Override
  public void reloadCachedMappings(List<String> addresses) {}
}
