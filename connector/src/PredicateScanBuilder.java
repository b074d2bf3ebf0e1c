package adbc_datafusion.spark;

import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;

/** Takes filters in the only way that Spark offers before 4.1. */
final class PredicateScanBuilder extends DataFusionScanBuilder
    implements SupportsPushDownV2Filters {
  PredicateScanBuilder(DataFusionTable table) {
    super(table);
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] offered) {
    return Stream.of(offered).filter(each -> !offerFilter(each)).toArray(Predicate[]::new);
  }

  @Override
  public Predicate[] pushedPredicates() {
    return pushedFilters();
  }
}
