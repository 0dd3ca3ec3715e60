import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** A Spark job of TASKS tasks. With "held", each task, and then the driver, runs until its pod has /tmp/done. */
public class Naps {
    public static void main(String[] arguments) throws InterruptedException {
        int tasks = Integer.parseInt(arguments[0]);
        boolean isHeld = arguments.length > 1;
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
            int sum = spark.parallelize(Collections.nCopies(tasks, 1), tasks).map(one -> {
                napWhile(isHeld);
                return one;
            }).reduce(Integer::sum);
            System.out.println("Tasks done: " + sum);
            napWhile(isHeld);
        }
    }

    private static void napWhile(boolean isHeld) throws InterruptedException {
        while (isHeld && !Files.exists(Path.of("/tmp/done"))) {
            Thread.sleep(200);
        }
    }
}
