import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;

/**
 * Grants a second on a cluster that is kept 90% full as containers end at random. Only heartbeats and endings are
 * timed: not a master's collecting its containers, nor the ResourceManager's other threads.
 */
public final class Churn {
  private static final long RUN_NANOS = 10_000_000_000L;
  private static final int WARM_UPS = 2;
  private static final int RUNS = 3;

  private final Cluster cluster;
  private final List<String> nodes;
  private final List<RMContainer> running = new ArrayList<>();
  private final Random random = new Random(1);
  private long heartbeats;
  private long grants;
  private long nanos;

  private Churn(Cluster cluster) {
    this.cluster = cluster;
    nodes = cluster.nextRound();
  }

  public static void main(String[] args) {
    Batch.run(args, Churn::answer);
  }

  private static String answer(Path file) throws Exception {
    Cluster cluster = new Cluster(Scenario.read(file), 0);
    cluster.play();
    cluster.ask();
    Churn churn = new Churn(cluster);
    churn.fill();
    double[] rates = DoubleStream.generate(churn::rate).limit(WARM_UPS + RUNS).toArray();
    return DoubleStream.of(rates).skip(WARM_UPS).mapToObj(Double::toString).collect(Collectors.joining("\n"));
  }

  private double rate() {
    grants = 0;
    nanos = 0;
    while (nanos < RUN_NANOS) {
      Collections.swap(running, random.nextInt(running.size()), running.size() - 1);
      time(() -> cluster.end(running.remove(running.size() - 1)));
      fill();
    }
    return grants * 1e9 / nanos;
  }

  private void fill() {
    while (!isFull()) {
      String node = nodes.get((int) (heartbeats++ % nodes.size()));
      time(() -> cluster.heartbeat(node));
      List<RMContainer> granted = cluster.acquire(node);
      running.addAll(granted);
      grants += granted.size();
    }
  }

  private boolean isFull() {
    Resource used = cluster.scheduler.getRootQueue().getUsedResources();
    Resource whole = cluster.scheduler.getClusterResource();
    return used.getVirtualCores() >= 0.9 * whole.getVirtualCores() || used.getMemorySize() >= 0.9 * whole.getMemorySize();
  }

  private void time(Runnable work) {
    long started = System.nanoTime();
    work.run();
    nanos += System.nanoTime() - started;
  }
}
