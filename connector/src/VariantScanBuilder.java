package adbc_datafusion.spark;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownVariantExtractions;
import org.apache.spark.sql.connector.read.VariantExtraction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** From Spark 4.1, a scan can give a variant column as a struct of the paths that a query uses. */
final class VariantScanBuilder extends CatalystScanBuilder
    implements SupportsPushDownVariantExtractions {
  /** By the names that lead to each variant. */
  private Map<List<String>, StructType> structs = Map.of();

  private VariantScanBuilder(DataFusionTable table) {
    super(table);
  }

  static DataFusionScanBuilder of(DataFusionTable table) {
    return new VariantScanBuilder(table);
  }

  @Override
  public boolean supportsDeferCastError() {
    return true;
  }

  /** All or none, because Spark rewrites a whole column once one of its paths is accepted. */
  @Override
  public boolean[] pushVariantExtractions(VariantExtraction[] extractions) {
    Map<List<String>, StructType> wanted = new HashMap<>();
    ArrayNode calls = Json.object().arrayNode();
    List<String> shown = new ArrayList<>();
    for (VariantExtraction each : extractions) {
      List<String> column = List.of(each.columnName());
      StructType before = wanted.getOrDefault(column, new StructType());
      String position = Integer.toString(before.length());
      wanted.put(column, before.add(position, each.expectedDataType(), true, each.metadata()));

      Metadata cast = each.metadata().getMetadata("__VARIANT_METADATA_KEY");
      ObjectNode call =
          ExpressionJson.variantGet(
              ExpressionJson.column(each.columnName()),
              cast.getString("path"),
              each.expectedDataType(),
              cast.getBoolean("failOnError"),
              cast.getString("timeZoneId"));
      if (cast.contains("castErrorFor")) {
        call.put("errors_of", Integer.parseInt(cast.getString("castErrorFor")));
      } else {
        shown.add(String.join(".", column) + ":" + cast.getString("path"));
      }
      calls.add(call);
    }
    boolean[] accepted = new boolean[extractions.length];
    if (offer(pushed.with("PushedVariantPaths", calls, shown.toString()))) {
      structs = wanted;
      Arrays.fill(accepted, true);
    }
    return accepted;
  }

  /** Spark still names the columns as variants when it prunes them. */
  @Override
  public Scan build() {
    pushed = pushed.withSchema((StructType) asRead(pushed.schema(), List.of()));
    return super.build();
  }

  private DataType asRead(DataType type, List<String> names) {
    if (structs.containsKey(names)) {
      return structs.get(names);
    }
    if (!(type instanceof StructType struct)) {
      return type;
    }
    StructField[] fields = struct.fields().clone();
    for (int at = 0; at < fields.length; at++) {
      StructField field = fields[at];
      List<String> inner = Stream.concat(names.stream(), Stream.of(field.name())).toList();
      DataType read = asRead(field.dataType(), inner);
      fields[at] = new StructField(field.name(), read, field.nullable(), field.metadata());
    }
    return new StructType(fields);
  }
}
