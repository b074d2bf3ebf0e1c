package adbc_datafusion.spark;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.types.StructType;

/** A table with the work that was pushed to it. Its partitions are the driver's descriptors. */
final class DataFusionScan implements Batch, SupportsReportStatistics, SupportsRuntimeV2Filtering {
  private final DataFusionTable table;
  private final Pushdown pushed;
  private JsonNode plan;
  private volatile JsonNode metrics = Json.object();

  /** Several operators can share a scan, so one join's keys must narrow only the next batch. */
  private final ThreadLocal<DataFusionScan> narrowed = new ThreadLocal<>();

  DataFusionScan(DataFusionTable table, Pushdown pushed) {
    this.table = table;
    this.pushed = pushed;
  }

  @Override
  public StructType readSchema() {
    return pushed.schema();
  }

  @Override
  public String description() {
    return pushed.toString();
  }

  @Override
  public Statistics estimateStatistics() {
    JsonNode bytes = plan().get("bytes");
    OptionalLong size = bytes.isNull() ? OptionalLong.empty() : OptionalLong.of(bytes.asLong());
    return new Size(size, OptionalLong.empty());
  }

  @Override
  public NamedReference[] filterAttributes() {
    if (!pushed.onlyFilters() || !table.namesAreDistinct()) {
      return new NamedReference[0];
    }
    return Stream.of(readSchema().fieldNames())
        .map(name -> Expressions.column("`" + name.replace("`", "``") + "`"))
        .toArray(NamedReference[]::new);
  }

  @Override
  public void filter(Predicate[] keys) {
    DataFusionScan scan = new DataFusionScan(table, pushed.with("RuntimeFilters", List.of(keys)));
    metrics = scan.plan().get("metrics");
    narrowed.set(scan);
  }

  @Override
  public Batch toBatch() {
    Batch batch = Objects.requireNonNullElse(narrowed.get(), this);
    narrowed.remove();
    return batch;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    String work = plan().get("work").toString();
    return Json.texts(plan().get("descriptors")).stream()
        .map(descriptor -> new Partition(table.python(), work, descriptor))
        .toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new BatchReader.Factory(readSchema());
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return table.metricNames().stream().map(Metric::new).toArray(CustomMetric[]::new);
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return Metric.values(metrics);
  }

  /** Spark reuses an exchange only over equal scans. */
  @Override
  public boolean equals(Object other) {
    return other instanceof DataFusionScan scan
        && table.state().equals(scan.table.state())
        && pushed.equals(scan.pushed);
  }

  @Override
  public int hashCode() {
    return pushed.hashCode();
  }

  private synchronized JsonNode plan() {
    if (plan == null) {
      plan = table.ask("plan", pushed.toJson());
      metrics = plan.get("metrics");
    }
    return plan;
  }

  private record Size(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {}
}
