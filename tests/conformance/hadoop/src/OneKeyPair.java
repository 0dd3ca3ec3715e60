import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyPairGeneratorSpi;
import java.security.Provider;
import java.security.SecureRandom;
import java.security.Security;

/** Each ResourceManager spends a second on a key for its web proxy, which never runs here. They share one. */
public final class OneKeyPair extends KeyPairGeneratorSpi {
  private static KeyPair pair;

  static void install() throws GeneralSecurityException {
    KeyPairGenerator real = KeyPairGenerator.getInstance("RSA");
    real.initialize(1024);
    pair = real.generateKeyPair();
    Provider provider = new Provider("OneKeyPair", "1", "The same RSA key pair every time") {};
    provider.put("KeyPairGenerator.RSA", OneKeyPair.class.getName());
    Security.insertProviderAt(provider, 1);
  }

  @Override
  public void initialize(int size, SecureRandom random) {}

  @Override
  public KeyPair generateKeyPair() {
    return pair;
  }
}
