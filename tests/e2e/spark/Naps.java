import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * A Spark job of TASKS tasks. With "held", each task, and then the driver, runs until its pod has /tmp/done.
 * With "paused", only the driver does, and then it runs the tasks again.
 */
public class Naps {
    public static void main(String[] arguments) throws InterruptedException {
        int tasks = Integer.parseInt(arguments[0]);
        String mode = arguments.length > 1 ? arguments[1] : "";
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
            run(spark, tasks, mode.equals("held"));
            napWhile(!mode.isEmpty());
            if (mode.equals("paused")) {
                run(spark, tasks, false);
            }
        }
    }

    private static void run(JavaSparkContext spark, int tasks, boolean isHeld) {
        int sum = spark.parallelize(Collections.nCopies(tasks, 1), tasks).map(one -> {
            napWhile(isHeld);
            return one;
        }).reduce(Integer::sum);
        System.out.println("Tasks done: " + sum);
    }

    private static void napWhile(boolean isHeld) throws InterruptedException {
        while (isHeld && !Files.exists(Path.of("/tmp/done"))) {
            Thread.sleep(200);
        }
    }
}
