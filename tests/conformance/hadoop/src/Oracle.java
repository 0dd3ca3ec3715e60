import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.service.ServiceStateException;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/** Plays each scenario file in a folder on Hadoop, and writes one line of answers for each. */
public final class Oracle {
  private static final int HEARTBEAT_ORDERS = 3;

  public static void main(String[] args) {
    int status = 0;
    try {
      answerAll(Path.of(args[0]), Path.of(args[1]));
    } catch (Exception | AssertionError error) {
      error.printStackTrace();
      status = 1;
    }
    // A stopped ResourceManager leaves threads behind.
    Runtime.getRuntime().halt(status);
  }

  private static void answerAll(Path folder, Path answers) throws Exception {
    LogManager.getLoggerRepository().setThreshold(Level.OFF);
    OneKeyPair.install();
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.sorted().toList()) {
        String name = file.getFileName().toString().replace(".yaml", "");
        try {
          lines.add(name + " " + fingerprint(Files.readAllBytes(file)) + " " + answer(Scenario.read(file)));
        } catch (Exception error) {
          throw new IllegalStateException("cannot play " + file, error);
        }
      }
    }
    Files.write(answers, lines);
  }

  private static String answer(Scenario scenario) throws Exception {
    Set<String> answers = new LinkedHashSet<>();
    for (int order = 0; order < HEARTBEAT_ORDERS; order++) {
      try (Cluster cluster = new Cluster(scenario, order)) {
        cluster.play();
        answers.add(new Report(scenario, cluster).toString());
      } catch (ServiceStateException error) {
        if (!ExceptionUtils.getRootCauseMessage(error).contains("Illegal capacity sum")) {
          throw error;
        }
        answers.add("queues=refused");
      }
    }
    return answers.size() == 1 ? answers.iterator().next() : "unsettled";
  }

  /** FNV-1a. */
  static String fingerprint(byte[] bytes) {
    long hash = 0xcbf29ce484222325L;
    for (byte next : bytes) {
      hash = (hash ^ (next & 0xff)) * 0x100000001b3L;
    }
    return String.format("%016x", hash);
  }
}
