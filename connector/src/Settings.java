package adbc_datafusion.spark;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** What the connector takes from the active Spark session. */
final class Settings {
  private Settings() {}

  static String python(CaseInsensitiveStringMap options) {
    String ofDriver = System.getenv().getOrDefault("PYSPARK_DRIVER_PYTHON", "python3");
    String ofEnvironment = System.getenv().getOrDefault("PYSPARK_PYTHON", ofDriver);
    String ofSession = get("spark.datafusion.python", get("spark.pyspark.python", ofEnvironment));
    return options.getOrDefault("python", ofSession);
  }

  /** Spark gives these variables to its own Python workers, even on the driver. */
  static Map<String, String> executorEnvironment() {
    return Stream.of(SparkEnv.get().conf().getAllWithPrefix("spark.executorEnv."))
        .collect(Collectors.toMap(pair -> pair._1(), pair -> pair._2()));
  }

  static String zone() {
    return zone(SQLConf.get().sessionLocalTimeZone());
  }

  /** A zone's name as Arrow knows it. */
  static String zone(String name) {
    String id = DateTimeUtils.getZoneId(name).normalized().getId();
    return id.equals("Z") ? "UTC" : id;
  }

  private static String get(String key, String otherwise) {
    return SQLConf.get().getConfString(key, otherwise);
  }
}
