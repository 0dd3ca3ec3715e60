import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A Flink job that prints the running sum of 1 to 100. */
public class Sum {
    public static void main(String[] arguments) throws Exception {
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
        flink.fromSequence(1, 100).keyBy(number -> 0).reduce(Long::sum).print();
        flink.execute();
    }
}
