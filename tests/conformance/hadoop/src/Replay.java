import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;

/** Plays a scenario second by second, with one heartbeat from each node, and says when and where each container started. */
public final class Replay {
  private static final int MAX_SECONDS = 3600;

  private final Cluster cluster;
  private final Map<Integer, List<RMContainer>> endings = new HashMap<>();
  private final List<String> starts = new ArrayList<>();
  private int now;

  private Replay(Cluster cluster) {
    this.cluster = cluster;
  }

  public static void main(String[] args) {
    Batch.run(args, Replay::answer);
  }

  private static String answer(Path file) throws Exception {
    Scenario scenario = Scenario.read(file);
    int all = scenario.all("BatchApplication").stream().mapToInt(each -> each.at("/spec/asks/0/count").asInt()).sum();
    try (Cluster cluster = new Cluster(scenario, 0)) {
      Replay replay = new Replay(cluster);
      cluster.play(duration -> {
        for (int left = seconds(duration); left > 0; left--) {
          replay.tick();
        }
      });
      while (replay.starts.size() < all && replay.now < MAX_SECONDS) {
        replay.tick();
      }
      return String.join(" ", replay.starts);
    }
  }

  private void tick() {
    endings.getOrDefault(now, List.of()).forEach(cluster::end);
    cluster.ask();
    for (String node : cluster.nextRound()) {
      cluster.heartbeat(node);
      for (RMContainer container : cluster.acquire(node)) {
        String name = cluster.applicationOf(container);
        JsonNode annotations = cluster.applications.get(name).spec().at("/asks/0/template/metadata/annotations");
        int end = now + seconds(annotations.get("sandbox.bobbin.dev/run-for"));
        endings.computeIfAbsent(end, second -> new ArrayList<>()).add(container);
        starts.add(name + "," + now + "," + node);
      }
    }
    now++;
  }

  private static int seconds(JsonNode duration) {
    return Integer.parseInt(duration.asText().replace("s", ""));
  }
}
