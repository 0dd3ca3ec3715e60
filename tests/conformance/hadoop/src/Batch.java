import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/** The main method of a class that is given a folder of files, and the file for its answers. */
final class Batch {
  interface Answerer {
    String answer(Path file) throws Exception;
  }

  static void run(String[] args, Answerer answerer) {
    LogManager.getLoggerRepository().setThreshold(Level.OFF);
    int status = 0;
    try (Stream<Path> files = Files.list(Path.of(args[0]))) {
      OneKeyPair.install();
      List<String> lines = new ArrayList<>();
      for (Path file : files.sorted().toList()) {
        try {
          lines.add(answerer.answer(file));
        } catch (Exception error) {
          throw new IllegalStateException("cannot play " + file, error);
        }
      }
      Files.write(Path.of(args[1]), lines);
    } catch (Exception | AssertionError error) {
      error.printStackTrace();
      status = 1;
    }
    // A stopped ResourceManager leaves threads behind.
    Runtime.getRuntime().halt(status);
  }
}
