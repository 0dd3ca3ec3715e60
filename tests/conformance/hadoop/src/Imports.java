import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.QueueACL;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.MockRM;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceLimits;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;

/** Loads each capacity-scheduler.xml in a folder, and writes what Hadoop makes of its leaves. imports.rs has the cluster. */
public final class Imports {
  private static final List<String> LABELS = List.of("", "gpu", "y");
  private static final Map<String, String> GROUPS = new TreeMap<>(Map.of("ann", "none", "bob", "ml", "cy", "ops", "no", "none"));

  public static void main(String[] args) {
    Batch.run(args, file -> file.getFileName() + " " + Oracle.fingerprint(Files.readAllBytes(file)) + " " + answer(file));
  }

  private static String answer(Path file) throws Exception {
    Configuration keys = new YarnConfiguration();
    Configuration own = new Configuration(false);
    own.addResource(Files.newInputStream(file));
    own.forEach(entry -> keys.set(entry.getKey(), entry.getValue()));
    keys.set(YarnConfiguration.RM_SCHEDULER, CapacityScheduler.class.getName());
    keys.setBoolean(YarnConfiguration.NODE_LABELS_ENABLED, true);
    keys.setBoolean(YarnConfiguration.YARN_ACL_ENABLE, true);
    keys.set(YarnConfiguration.YARN_ADMIN_ACL, " ");
    MockRM manager = new MockRM(keys);
    try {
      manager.start();
      for (String label : LABELS) {
        NodeId id = NodeId.newInstance("localhost", 1 + LABELS.indexOf(label));
        if (!label.isEmpty()) {
          manager.getRMContext().getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance(label)));
          manager.getRMContext().getNodeLabelManager().replaceLabelsOnNode(Map.of(id, Set.of(label)));
        }
        manager.registerNode(id.toString(), Resource.newInstance(1_024_000, 1000));
      }
      manager.drainEvents();
      CapacityScheduler scheduler = (CapacityScheduler) manager.getResourceScheduler();
      scheduler.getRootQueue().updateClusterResource(scheduler.getClusterResource(), new ResourceLimits(scheduler.getClusterResource()));
      List<String> facts = new ArrayList<>();
      describe(scheduler.getRootQueue(), facts);
      return String.join(" ", facts);
    } finally {
      manager.stop();
    }
  }

  private static void describe(CSQueue queue, List<String> facts) {
    if (!(queue instanceof AbstractLeafQueue leaf)) {
      queue.getChildQueues().forEach(child -> describe(child, facts));
      return;
    }
    List<String> shares = new ArrayList<>();
    for (String label : LABELS) {
      shares.add(!SchedulerUtils.checkQueueLabelExpression(leaf.getAccessibleNodeLabels(), label, null) ? "-"
          : leaf.getEffectiveCapacity(label).getMemorySize() + "/" + leaf.getEffectiveMaxCapacity(label).getMemorySize());
    }
    List<String> admitted = new ArrayList<>();
    GROUPS.forEach((name, group) -> {
      UserGroupInformation user = UserGroupInformation.createUserForTesting(name, new String[] {group});
      if (leaf.hasAccess(QueueACL.SUBMIT_APPLICATIONS, user) || leaf.hasAccess(QueueACL.ADMINISTER_QUEUE, user)) {
        admitted.add(name);
      }
    });
    String label = leaf.getDefaultNodeLabelExpression();
    facts.add(leaf.getQueuePath() + "=" + String.join(",", String.join(",", shares),
        "" + leaf.getMaxApplications(), "" + leaf.getUserLimit(), "" + leaf.getUserLimitFactor(),
        "" + 100 * leaf.getMaxAMResourcePerQueuePercent(), "" + Math.max(0, leaf.getDefaultApplicationLifetime()),
        "" + Math.max(0, leaf.getMaximumApplicationLifetime()), label == null ? "" : label, String.join("+", admitted)));
  }
}
