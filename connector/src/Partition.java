package adbc_datafusion.spark;

import com.fasterxml.jackson.databind.JsonNode;
import org.apache.spark.sql.connector.read.InputPartition;

/** All that goes to an executor: a descriptor in base64, and what to do with it, as JSON. */
record Partition(String python, String work, String descriptor) implements InputPartition {
  JsonNode request() {
    return Json.object()
        .put("call", "read")
        .put("descriptor", descriptor)
        .set("work", Json.parse(work));
  }

  /** The work holds the credentials of object stores. */
  @Override
  public String toString() {
    return "a partition of the format datafusion";
  }
}
