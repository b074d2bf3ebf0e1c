// The Python face of the CSV kernel. _native/_csv.pyi describes each function.
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <arrow-adbc/adbc.h>
#include <stdlib.h>

#include "../variant/capsules.h"
#include "csv.h"

// Positions in a tile are 31-bit numbers.
#define MAX_SEGMENT_BYTES ((Py_ssize_t)1 << 30)

static Span span_of(const void *bytes, Py_ssize_t size) {
  return (Span){bytes, (const uint8_t *)bytes + size};
}

static int read_span(PyObject *bytes, void *span) {
  char *begin;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(bytes, &begin, &size) < 0) return 0;
  *(Span *)span = span_of(begin, size);
  return 1;
}

static int refuse(const char *message) {
  PyErr_SetString(PyExc_ValueError, message);
  return 0;
}

static int read_dialect(PyObject *bytes, void *dialect) {
  Span packed;
  if (!read_span(bytes, &packed)) return 0;
  if (span_size(packed) != sizeof(Dialect)) return refuse("not a packed dialect");
  memcpy(dialect, packed.begin, sizeof(Dialect));
  return 1;
}

static PyObject *use_baseline(PyObject *Py_UNUSED(module), PyObject *baseline) {
  rows_choose_instructions(baseline == Py_True);
  Py_RETURN_NONE;
}

static PyObject *find_row_ends(PyObject *Py_UNUSED(module), PyObject *args) {
  Dialect dialect;
  Py_buffer text;
  unsigned state;
  if (!PyArg_ParseTuple(args, "O&y*I", read_dialect, &dialect, &text, &state)) return NULL;
  PyThreadState *thread = PyEval_SaveThread();
  const RowEnds ends = rows_find_ends(&dialect, span_of(text.buf, text.len), state);
  PyEval_RestoreThread(thread);
  PyBuffer_Release(&text);
  return Py_BuildValue("nnnI", ends.first, ends.last, ends.lines, ends.state);
}

static PyObject *count_lines(PyObject *Py_UNUSED(module), PyObject *args) {
  Dialect dialect;
  Py_buffer text;
  if (!PyArg_ParseTuple(args, "O&y*", read_dialect, &dialect, &text)) return NULL;
  const size_t lines = rows_count_lines(&dialect, span_of(text.buf, text.len));
  PyBuffer_Release(&text);
  return PyLong_FromSize_t(lines);
}

static PyObject *describe_row(const Tile *tile, const Dialect *dialect, size_t row, size_t offset,
                              uint32_t max_fields) {
  const uint32_t first = tile->rows[row], end = tile->row_ends[row] & ~HAS_STRAY;
  const uint32_t count = end - first < max_fields ? end - first : max_fields;
  PyObject *fields = PyList_New(count);
  uint8_t *value = malloc(tile->starts[end] - tile->starts[first]);
  if (fields && !value) {
    Py_CLEAR(fields);
    PyErr_NoMemory();
  }
  for (uint32_t index = 0; fields && index < count; index++) {
    Span field = tile_field(tile, row, index);
    const bool quoted = field_unwrap(dialect, &field);
    const Py_ssize_t size = (Py_ssize_t)text_unescape(dialect, field, quoted, value);
    PyObject *item = Py_BuildValue("y#O", value, size, quoted ? Py_True : Py_False);
    if (!item || PyList_SetItem(fields, index, item) < 0) Py_CLEAR(fields);
  }
  free(value);
  return Py_BuildValue("nnON", offset + tile->starts[first], offset + tile->starts[end],
                       tile->row_ends[row] & HAS_STRAY ? Py_True : Py_False, fields);
}

static PyObject *split_rows(PyObject *Py_UNUSED(module), PyObject *args) {
  Dialect dialect;
  Span text;
  Py_ssize_t max_rows;
  unsigned max_fields;
  if (!PyArg_ParseTuple(args, "O&O&nI", read_dialect, &dialect, read_span, &text, &max_rows,
                        &max_fields)) {
    return NULL;
  }
  if (span_size(text) > (size_t)MAX_SEGMENT_BYTES) return PyErr_NoMemory();
  PyObject *rows = PyList_New(0);
  Tile tile = {0};
  for (Span left = text; rows && left.begin < left.end && max_rows > 0; left.begin += tile.size) {
    tile_fill(&tile, &dialect, ANY_WIDTH, (Span){0}, left);
    if (tile.fault.kind == FAULT_MEMORY) {
      Py_CLEAR(rows);
      PyErr_NoMemory();
    }
    if (tile.fault.kind) break;
    for (size_t row = 0; rows && row < tile.row_count && max_rows > 0; row++, max_rows--) {
      const size_t offset = (size_t)(left.begin - text.begin);
      PyObject *item = describe_row(&tile, &dialect, row, offset, max_fields);
      if (!item || PyList_Append(rows, item) < 0) Py_CLEAR(rows);
      Py_XDECREF(item);
    }
  }
  tile_free(&tile);
  return rows;
}

// The arguments of `convert`, which borrow from its tuples.
typedef struct {
  Column *columns;
  Segment *segments;
  Py_buffer *buffers;
  size_t column_count, segment_count;
} Block;

static void block_free(Block *block) {
  for (size_t i = 0; i < block->column_count; i++) column_free(&block->columns[i]);
  for (size_t i = 0; i < block->segment_count; i++) PyBuffer_Release(&block->buffers[i]);
  free(block->columns);
  free(block->segments);
  free(block->buffers);
}

static int read_column(PyObject *tuple, Column *column) {
  column->tally = (Tally){.evidence = {FITS_ALL, FITS_ALL, FITS_ALL}};
  if (!PyArg_ParseTuple(tuple, "iiiipiiippO&O&", &column->kind, &column->size, &column->scale,
                        &column->precision, &column->inferred, &column->spelling,
                        &column->decimal_point, &column->thousands, &column->nulls_bad_values,
                        &column->nulls_given, read_span, &column->nulls, read_span,
                        &column->formats)) {
    return 0;
  }
  if (!column_is_valid(column)) return refuse("not a valid column");
  if (column->kind != KIND_INFER) column_spell(column, (Spelling)column->spelling);
  return 1;
}

static size_t part_count(Span parts) { return span_size(parts) / sizeof(Part); }

static Span part_of(Span input, Span parts, size_t index) {
  Part part;
  memcpy(&part, parts.begin + index * sizeof part, sizeof part);
  const size_t end = part.end < span_size(input) ? part.end : span_size(input);
  return (Span){input.begin + (part.begin < end ? part.begin : end), input.begin + end};
}

static bool ends_with_bare_row(const Dialect *dialect, Span text) {
  while (text.begin < text.end && (text.end[-1] == '\n' || text.end[-1] == '\r')) text.end--;
  while (text.begin < text.end && text.end[-1] == dialect->delimiter) text.end--;
  return text.begin == text.end || text.end[-1] == '\n' || text.end[-1] == '\r';
}

static PyObject *rows_below(PyObject *Py_UNUSED(module), PyObject *args) {
  Dialect dialect;
  Span start, entries;
  Py_buffer text;
  if (!PyArg_ParseTuple(args, "O&O&y*O&", read_dialect, &dialect, read_span, &start, &text,
                        read_span, &entries)) {
    return NULL;
  }
  const Span input = span_of(text.buf, text.len);
  PyObject *parts = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)span_size(entries));
  bool alike = true;
  for (size_t i = 0; parts && alike && i < part_count(entries); i++) {
    const Span entry = part_of(input, entries, i);
    alike = span_size(entry) >= span_size(start) &&
            !memcmp(entry.begin, start.begin, span_size(start)) &&
            !ends_with_bare_row(&dialect, entry);
    const Part part = {(uint32_t)((size_t)(entry.begin - input.begin) + span_size(start)),
                       (uint32_t)(entry.end - input.begin)};
    memcpy(PyBytes_AsString(parts) + i * sizeof part, &part, sizeof part);
  }
  PyBuffer_Release(&text);
  if (!parts || alike) return parts;
  Py_DECREF(parts);
  Py_RETURN_NONE;
}

static int read_segment(PyObject *tuple, Segment *segment, Py_buffer *buffer) {
  PyObject *text = PyTuple_GetItem(tuple, 0), *plan = text ? PyTuple_GetItem(tuple, 1) : NULL;
  segment->windows_1252_at = segment->joined_lines_at = ABSENT;
  if (!plan || !PyArg_ParseTuple(plan, "O&IO&|O&O&", read_dialect, &segment->dialect,
                                 &segment->width, read_span, &segment->fields, read_span,
                                 &segment->header, read_span, &segment->parts)) {
    return 0;
  }
  if (segment->width == ANY_WIDTH) return refuse("a row has at least one field");
  if (PyObject_GetBuffer(text, buffer, PyBUF_SIMPLE) < 0) return 0;
  segment->input = span_of(buffer->buf, buffer->len);
  if (buffer->len <= MAX_SEGMENT_BYTES) return 1;
  PyBuffer_Release(buffer);
  return refuse("a segment is too large");
}

static int read_block(PyObject *columns, PyObject *segments, Block *block) {
  const size_t column_count = (size_t)PyTuple_Size(columns);
  const size_t segment_count = (size_t)PyTuple_Size(segments);
  block->columns = calloc(column_count + 1, sizeof(Column));
  block->segments = calloc(segment_count + 1, sizeof(Segment));
  block->buffers = calloc(segment_count + 1, sizeof(Py_buffer));
  if (!block->columns || !block->segments || !block->buffers) return PyErr_NoMemory() != NULL;
  for (size_t i = 0; i < column_count; block->column_count = ++i) {
    if (!read_column(PyTuple_GetItem(columns, (Py_ssize_t)i), &block->columns[i])) return 0;
  }
  for (size_t i = 0; i < segment_count; block->segment_count = ++i) {
    PyObject *segment = PyTuple_GetItem(segments, (Py_ssize_t)i);
    if (!read_segment(segment, &block->segments[i], &block->buffers[i])) return 0;
  }
  return 1;
}

// Gives the segment at fault in `at`.
static Fault block_convert(Block *block, size_t *at, struct ArrowArray *out) {
  Tile tile = {0};
  Fault fault = {.kind = FAULT_NONE};
  size_t rows = 0;
  for (*at = 0; *at < block->segment_count; ++*at) {
    Segment *segment = &block->segments[*at];
    const size_t parts = part_count(segment->parts);
    for (size_t i = 0; !fault.kind && i < (parts ? parts : 1); i++) {
      const Span part = parts ? part_of(segment->input, segment->parts, i) : segment->input;
      fault = segment_convert(segment, part, &tile, block->columns, block->column_count);
    }
    if (fault.kind) break;
    rows += segment->rows;
  }
  tile_free(&tile);
  if (!fault.kind && !columns_export(block->columns, block->column_count, rows, out)) {
    fault.kind = FAULT_MEMORY;
  }
  return fault;
}

static bool append(PyObject *list, PyObject *item) {
  const bool appended = item && PyList_Append(list, item) == 0;
  Py_XDECREF(item);
  return appended;
}

static PyObject *describe_tally(const Block *block, const Tally *tally) {
  size_t at = 0;
  Span input = {0};
  for (; tally->example.begin && at < block->segment_count; at++) {
    input = block->segments[at].input;
    if (input.begin <= tally->example.begin && tally->example.begin < input.end) break;
  }
  unsigned long long bits = 0;
  for (int s = 0; s < SPELLING_COUNT; s++) bits |= (unsigned long long)tally->evidence[s] << 16 * s;
  return Py_BuildValue("Knnni(nnn)", bits, tally->typed, tally->odd_with_digits, tally->odd_words,
                       tally->saw_code, at, tally->example.begin - input.begin,
                       tally->example.end - input.begin);
}

static PyObject *describe_block(const Block *block, PyObject *capsule, Fault fault, size_t at) {
  PyObject *rows = PyList_New(0), *remarks = PyList_New(0), *tallies = PyList_New(0);
  bool done = rows && remarks && tallies;
  size_t bad_rows = 0, bad_values = 0, widest_row = 0;
  for (size_t i = 0; done && i < block->segment_count; i++) {
    const Segment *segment = &block->segments[i];
    bad_rows += segment->bad_rows;
    if (segment->widest_row > widest_row) widest_row = segment->widest_row;
    done = append(rows, PyLong_FromSize_t(segment->rows));
    if (done && i < at &&
        (segment->saw_utf8 || segment->windows_1252_at != ABSENT ||
         segment->joined_lines_at != ABSENT || segment->repeated_headers)) {
      done = append(
          remarks, Py_BuildValue("niLLn", i, segment->saw_utf8, (long long)segment->windows_1252_at,
                                 (long long)segment->joined_lines_at, segment->repeated_headers));
    }
  }
  for (size_t i = 0; done && i < block->column_count; i++) {
    const Column *column = &block->columns[i];
    bad_values += column->bad_values;
    if (column->kind == KIND_INFER) done = append(tallies, describe_tally(block, &column->tally));
  }
  PyObject *result = done ? Py_BuildValue("OOnnnOO(innnL)", capsule, rows, bad_rows, bad_values,
                                          widest_row, remarks, tallies, (int)fault.kind, at,
                                          fault.begin, fault.end, (long long)fault.detail)
                          : NULL;
  Py_XDECREF(rows);
  Py_XDECREF(remarks);
  Py_XDECREF(tallies);
  return result;
}

static PyObject *convert(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *columns, *segments, *result = NULL;
  if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &columns, &PyTuple_Type, &segments)) {
    return NULL;
  }
  struct ArrowArray *array;
  PyObject *capsule = new_array_capsule(&array);
  if (!capsule) return NULL;
  Block block = {0};
  if (read_block(columns, segments, &block)) {
    size_t at;
    PyThreadState *thread = PyEval_SaveThread();
    const Fault fault = block_convert(&block, &at, array);
    PyEval_RestoreThread(thread);
    result =
        fault.kind == FAULT_MEMORY ? PyErr_NoMemory() : describe_block(&block, capsule, fault, at);
  }
  block_free(&block);
  Py_DECREF(capsule);
  return result;
}

static PyMethodDef functions[] = {
    {"use_baseline", use_baseline, METH_O, NULL},
    {"find_row_ends", find_row_ends, METH_VARARGS, NULL},
    {"count_lines", count_lines, METH_VARARGS, NULL},
    {"split_rows", split_rows, METH_VARARGS, NULL},
    {"rows_below", rows_below, METH_VARARGS, NULL},
    {"convert", convert, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "_csv",
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__csv(void) {
  rows_choose_instructions(false);
  return PyModule_Create(&definition);
}
