package adbc_datafusion.spark;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Takes filters as Spark's file sources do, so that one filter can guard the next, as in {@code s
 * RLIKE '^[0-9]+$' AND int(s) > 5}.
 *
 * <p>Spark's public interface hides the filters that it cannot translate, and applies them last.
 */
abstract class CatalystScanBuilder extends DataFusionScanBuilder
    implements SupportsPushDownCatalystFilters {
  private static final Set<String> TAKE_ANY_VALUE = Set.of("string", "variant");

  CatalystScanBuilder(DataFusionTable table) {
    super(table);
  }

  @Override
  public Seq<Expression> pushFilters(Seq<Expression> offered) {
    List<Expression> kept = new ArrayList<>();
    for (Expression each : CollectionConverters.asJava(offered)) {
      Option<Predicate> filter = DataSourceV2Strategy$.MODULE$.translateFilterV2(each);
      boolean mayGoFirst =
          filter.isDefined() && (kept.isEmpty() || !canFail(ExpressionJson.of(filter.get())));
      if (!mayGoFirst || !offerFilter(filter.get())) {
        kept.add(each);
      }
    }
    return CollectionConverters.asScala(kept).toList();
  }

  private static boolean canFail(JsonNode node) {
    boolean casts = node.path("strict").asBoolean() || node.get("op").asText().equals("cast");
    boolean fails = casts && !TAKE_ANY_VALUE.contains(node.get("type").asText());
    for (JsonNode argument : node.path("args")) {
      fails |= canFail(argument);
    }
    return fails;
  }
}
