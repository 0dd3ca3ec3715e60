import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.MockAM;
import org.apache.hadoop.yarn.server.resourcemanager.MockNM;
import org.apache.hadoop.yarn.server.resourcemanager.MockRM;
import org.apache.hadoop.yarn.server.resourcemanager.MockRMAppSubmissionData.Builder;
import org.apache.hadoop.yarn.server.resourcemanager.MockRMAppSubmitter;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.Times;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/** Writes down what a ResourceManager's REST API replies. Needs `--add-opens java.base/java.lang=ALL-UNNAMED`. */
public final class Rest {
  private static final String USER = "alice";
  private static final String AS_USER = "?user.name=" + USER;
  private static final List<String> FORMATS = List.of("json", "xml");

  private final ObjectMapper mapper = new ObjectMapper();
  private final ArrayNode replies = mapper.createArrayNode();
  private final HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port = freePort();
  private final MockRM manager = new MockRM(settings());

  public static void main(String[] args) {
    LogManager.getLoggerRepository().setThreshold(Level.OFF);
    int status = 0;
    try {
      OneKeyPair.install();
      Rest rest = new Rest();
      rest.play();
      rest.mapper.writerWithDefaultPrettyPrinter().writeValue(new File(args[1]), rest.replies);
      // With -Dlinger=SECONDS, other clients get a turn.
      System.out.println(rest.address());
      Thread.sleep(1000 * Long.getLong("linger", 0));
    } catch (Exception | AssertionError error) {
      error.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private YarnConfiguration settings() {
    YarnConfiguration settings = new YarnConfiguration();
    settings.setBoolean("mockrm.webapp.enabled", true);
    settings.set(YarnConfiguration.RM_HOSTNAME, "127.0.0.1");
    settings.set(YarnConfiguration.RM_WEBAPP_ADDRESS, "127.0.0.1:" + port);
    settings.set(YarnConfiguration.RM_SCHEDULER, CapacityScheduler.class.getName());
    settings.setInt(YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY, 10);
    Map.of(
        "resource-calculator", DominantResourceCalculator.class.getName(),
        "maximum-am-resource-percent", "0.5",
        "root.queues", "a,b",
        "root.a.capacity", "60",
        "root.b.capacity", "40",
        "root.b.queues", "c",
        "root.b.c.capacity", "100")
        .forEach((key, value) -> settings.set("yarn.scheduler.capacity." + key, value));
    return settings;
  }

  private void play() throws Exception {
    manager.start();
    MockNM first = manager.registerNode("127.0.0.1:1", 8192, 8);
    MockNM second = manager.registerNode("127.0.0.1:2", 8192, 8);

    RMApp finished = submit(application("finished", "root.a"));
    MockRM.finishAMAndVerifyAppState(finished, manager, first, MockRM.launchAndRegisterAM(finished, manager, first));
    RMApp killed = submit(application("killed", "root.a"));
    manager.killApp(killed.getApplicationId());
    manager.waitForState(killed.getApplicationId(), RMAppState.KILLED);
    RMApp running = submit(application("running", "root.a")
        .withApplicationTags(Set.of("nightly", "team:data"))
        .withApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, 3600L)));
    MockAM master = MockRM.launchAndRegisterAM(running, manager, first);
    master.allocateAndWaitForContainers(2, 2048, second);
    // These wait, as no node sends another heartbeat.
    master.allocate("*", 1024, 1, List.of());
    RMApp waiting = submit(application("waiting", "root.b.c"));

    reportUtilization();
    readCluster("/nodes/" + second.getNodeId());
    for (RMApp application : List.of(running, finished, killed, waiting)) {
      readApplication(application);
    }
    readWrongly(running);
    for (String format : FORMATS) {
      change(format, first, finished);
    }
    reportUtilization();
  }

  /** A mock's heartbeat leaves out what a real node reports, and /nodes fails without it. */
  private void reportUtilization() {
    ResourceUtilization utilization = ResourceUtilization.newInstance(512, 1024, 0.5f);
    manager.getRMContext().getRMNodes().forEach((id, node) -> {
      ((RMNodeImpl) node).setNodeUtilization(utilization);
      ((RMNodeImpl) node).setAggregatedContainersUtilization(utilization);
      manager.getResourceScheduler().getSchedulerNode(id).setNodeUtilization(utilization);
    });
  }

  private void readCluster(String node) throws Exception {
    get("cluster", "");
    for (String part : List.of("info", "metrics", "scheduler", "apps", "appstatistics", "nodes")) {
      get(part, "/" + part);
    }
    get("apps-none", "/apps?user=nobody");
    get("apps-deselects", "/apps?deSelects=resourceRequests");
    get("appstatistics-filtered", "/appstatistics?states=RUNNING,ACCEPTED&applicationTypes=SPARK");
    get("nodes-none", "/nodes?states=LOST");
    get("node", node);
  }

  private void readApplication(RMApp application) throws Exception {
    get("app-" + application.getName(), path(application));
    for (String part : List.of("appattempts", "state", "queue", "priority", "timeouts")) {
      get(part + "-" + application.getName(), path(application) + "/" + part);
    }
    get("lifetime-" + application.getName(), path(application) + "/timeouts/LIFETIME");
  }

  private void readWrongly(RMApp application) throws Exception {
    get("unknown-app", "/apps/application_1_9999");
    get("malformed-app", "/apps/nonsense");
    get("unknown-node", "/nodes/127.0.0.1:9");
    get("malformed-node", "/nodes/nonsense");
    get("bad-states", "/apps?states=NONSENSE");
    get("bad-node-states", "/nodes?states=NONSENSE");
    get("bad-final-status", "/apps?finalStatus=NONSENSE");
    get("bad-timeout-type", path(application) + "/timeouts/NONSENSE");
    get("limit-zero", "/apps?limit=0");
    get("begin-after-end", "/apps?startedTimeBegin=2&startedTimeEnd=1");
    get("unknown-queue", "/apps?queue=nonsense");
    get("unknown-route", "/nonsense");
  }

  /** Each format has an application of its own to change and kill. */
  private void change(String format, MockNM node, RMApp finished) throws Exception {
    RMApp subject = submit(application("changed", "root.a")
        .withApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, 3600L)));
    MockRM.launchAndRegisterAM(subject, manager, node);
    String expiry = Times.formatISO8601(System.currentTimeMillis() + 7_200_000);
    for (RMApp application : List.of(subject, finished)) {
      String suffix = application == finished ? "-finished" : "";
      put("put-queue" + suffix, format, application, "queue", "root.b.c");
      put("put-priority" + suffix, format, application, "priority", "3");
      put("put-timeout" + suffix, format, application, "timeout", expiry);
    }
    put("put-unknown-queue", format, subject, "queue", "nonsense");
    put("put-state-running", format, subject, "state", "RUNNING");
    put("put-state-accepted", format, subject, "state", "ACCEPTED");
    send("put-malformed", "PUT", path(subject) + "/state" + AS_USER, format, "nonsense");
    put("put-kill", format, subject, "state", "KILLED");
    manager.waitForState(subject.getApplicationId(), RMAppState.KILLED);
    put("put-kill-again", format, subject, "state", "KILLED");
    put("put-kill-finished", format, finished, "state", "KILLED");
  }

  private Builder application(String name, String queue) throws IOException {
    return Builder.createWithMemory(1024, manager).withAppName(name).withQueue(queue).withUser(USER).withAppType("SPARK");
  }

  private RMApp submit(Builder application) throws Exception {
    RMApp submitted = MockRMAppSubmitter.submit(manager, application.build());
    manager.drainEvents();
    return submitted;
  }

  private static String path(RMApp application) {
    return "/apps/" + application.getApplicationId();
  }

  private String address() {
    return "http://127.0.0.1:" + port;
  }

  private void get(String name, String path) throws Exception {
    for (String format : FORMATS) {
      send(name, "GET", path, format, "");
    }
  }

  private void put(String name, String format, RMApp application, String part, String value) throws Exception {
    String body = switch (format + " " + part) {
      case "json timeout" -> "{\"timeout\":{\"type\":\"LIFETIME\",\"expiryTime\":\"%2$s\"}}";
      case "json priority" -> "{\"priority\":%2$s}";
      case "json state", "json queue" -> "{\"%s\":\"%s\"}";
      case "xml timeout" -> "<timeout><type>LIFETIME</type><expiryTime>%2$s</expiryTime></timeout>";
      case "xml priority" -> "<applicationpriority><priority>%2$s</priority></applicationpriority>";
      default -> "<app%1$s><%1$s>%2$s</%1$s></app%1$s>";
    };
    send(name, "PUT", path(application) + "/" + part + AS_USER, format, body.formatted(part, value));
  }

  private void send(String name, String method, String path, String format, String body) throws Exception {
    String whole = "/ws/v1/cluster" + path;
    HttpRequest request = HttpRequest.newBuilder(URI.create(address() + whole))
        .headers("Accept", "application/" + format, "Content-Type", "application/" + format)
        .method(method, HttpRequest.BodyPublishers.ofString(body))
        .build();
    HttpResponse<String> reply = client.send(request, HttpResponse.BodyHandlers.ofString());
    replies.addObject()
        .put("name", name)
        .put("method", method)
        .put("path", whole)
        .put("accept", format)
        .put("status", reply.statusCode())
        .put("location", reply.headers().firstValue("Location").orElse(null))
        .put("body", reply.body());
  }
}
