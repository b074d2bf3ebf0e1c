package adbc_datafusion.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.aggregate.Avg;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownAggregates;
import org.apache.spark.sql.connector.read.SupportsPushDownLimit;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownTopN;
import org.apache.spark.sql.types.StructType;

/** Passes on each of Spark's offers, and keeps those that Python accepts. */
abstract class DataFusionScanBuilder
    implements SupportsPushDownAggregates,
        SupportsPushDownLimit,
        SupportsPushDownTopN,
        SupportsPushDownRequiredColumns {
  private final DataFusionTable table;
  private final List<Predicate> filters = new ArrayList<>();
  private List<AggregateFunc> averages = List.of();
  protected Pushdown pushed;

  DataFusionScanBuilder(DataFusionTable table) {
    this.table = table;
    pushed = Pushdown.of(table.schema());
  }

  static DataFusionScanBuilder of(DataFusionTable table) {
    try {
      return VariantScanBuilder.of(table);
    } catch (NoClassDefFoundError beforeSpark41) {
      return new PredicateScanBuilder(table);
    }
  }

  protected boolean offerFilter(Predicate filter) {
    filters.add(filter);
    boolean accepted = offer(pushed.with("PushedFilters", filters));
    if (!accepted) {
      filters.remove(filters.size() - 1);
    }
    return accepted;
  }

  public Predicate[] pushedFilters() {
    return filters.toArray(Predicate[]::new);
  }

  /** Never, but only here does Spark show which of the sums that it will offer are averages. */
  @Override
  public boolean supportCompletePushDown(Aggregation aggregation) {
    Stream<AggregateFunc> offered = Stream.of(aggregation.aggregateExpressions());
    averages = Stream.concat(averages.stream(), offered.filter(Avg.class::isInstance)).toList();
    return false;
  }

  @Override
  public boolean pushAggregation(Aggregation aggregation) {
    return offer(
        pushed
            .with("PushedGroupBy", List.of(aggregation.groupByExpressions()))
            .with("PushedAggregates", List.of(aggregation.aggregateExpressions()))
            .with("PushedAverages", averages));
  }

  @Override
  public boolean pushLimit(int limit) {
    return offer(pushed.withLimit(limit));
  }

  @Override
  public boolean pushTopN(SortOrder[] orders, int limit) {
    return offer(pushed.with("PushedOrder", List.of(orders)).withLimit(limit));
  }

  /** Each task applies the limit to its own rows. */
  @Override
  public boolean isPartiallyPushed() {
    return true;
  }

  @Override
  public void pruneColumns(StructType required) {
    pushed = pushed.withSchema(required);
  }

  @Override
  public Scan build() {
    return new DataFusionScan(table, pushed);
  }

  /** Python answers false, true, or the schema that the work gives the scan. */
  protected boolean offer(Pushdown candidate) {
    JsonNode answer = table.ask("offer", candidate.toJson());
    if (answer.equals(BooleanNode.FALSE)) {
      return false;
    }
    pushed = answer.isObject() ? candidate.withSchema(Json.schema(answer)) : candidate;
    return true;
  }
}
