import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/** Prints the least time in seconds that J48 takes to build on an ARFF file, once the JVM is warm. */
public class TimeJ48 {
    public static void main(String[] arguments) throws Exception {
        Instances table = DataSource.read(arguments[0]);
        table.setClassIndex(table.numAttributes() - 1);
        double best = Double.MAX_VALUE;
        for (int run = 0; run < 4; run++) {
            long start = System.nanoTime();
            new J48().buildClassifier(table);
            if (run > 0) best = Math.min(best, (System.nanoTime() - start) / 1e9);
        }
        System.out.println(best);
    }
}
