package adbc_datafusion.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import org.apache.spark.sql.connector.expressions.Cast;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.GeneralScalarExpression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.VariantGet;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;

/** Spark's expressions as JSON. It passes no judgement: Python knows which ones it can run. */
final class ExpressionJson {
  /** A join's keys can number millions, and would not be worth the trip. */
  private static final int MOST_ARGUMENTS = 10_000;

  private ExpressionJson() {}

  static JsonNode of(Expression expression) {
    String kind = expression.getClass().getSimpleName();
    if (expression instanceof NamedReference column) {
      return column(column.fieldNames());
    }
    if (expression instanceof Literal<?> literal) {
      return literal(literal);
    }
    if (expression instanceof GeneralScalarExpression call) {
      return call(call.name(), call);
    }
    if (expression instanceof Cast cast) {
      return call("cast", cast).set("type", Json.of(cast.dataType()));
    }
    if (expression instanceof AggregateFunc) {
      return call(kind, expression);
    }
    if (expression instanceof SortOrder order) {
      return call("sort", order).put("how", order.direction() + " " + order.nullOrdering());
    }
    if (kind.equals("VariantGet")) { // By name, because older releases of Spark lack the class.
      VariantGet get = (VariantGet) expression;
      return variantGet(
          of(get.child()), get.path(), get.targetType(), get.failOnError(), get.timeZoneId());
    }
    return node("unknown");
  }

  static JsonNode column(String[] path) {
    return node("column").set("path", Json.array(List.of(path), TextNode::valueOf));
  }

  static ObjectNode variantGet(
      JsonNode variant, String path, DataType type, boolean strict, String zone) {
    ObjectNode node = node("variant_get").put("path", path).put("strict", strict);
    node.put("zone", zone == null ? Settings.zone() : Settings.zone(zone));
    node.putArray("args").add(variant);
    return node.set("type", Json.of(type));
  }

  private static ObjectNode call(String name, Expression call) {
    if (call.children().length > MOST_ARGUMENTS) {
      return node("unknown");
    }
    return node(name).set("args", Json.array(List.of(call.children()), ExpressionJson::of));
  }

  /** Text and bytes go as base64. Dates are days, and timestamps are microseconds. */
  private static JsonNode literal(Literal<?> literal) {
    ObjectNode node = node("literal").set("type", Json.of(literal.dataType()));
    Object value = literal.value();
    if (value instanceof UTF8String text) {
      return node.put("value", text.getBytes());
    }
    if (value instanceof byte[] bytes) {
      return node.put("value", bytes);
    }
    if (value instanceof Decimal decimal) {
      return node.put("value", decimal.toJavaBigDecimal().toPlainString());
    }
    if (value instanceof Float number) {
      return node.put("value", Double.toString(number));
    }
    return node.put("value", value == null ? null : value.toString());
  }

  private static ObjectNode node(String op) {
    return Json.object().put("op", op);
  }
}
