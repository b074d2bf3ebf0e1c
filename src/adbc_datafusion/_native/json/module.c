/* The Python module. `_json.pyi` describes it. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "../variant/numbers.h"
#include "columns.h"
#include "shapes.h"

#include "../variant/capsules.h"

/* Less text than this is not worth giving up the GIL for. */
#define SHORT_TEXT (64 << 10)

static const char PYTHON_ERROR[] = "a Python error is set";

typedef struct {
    Py_buffer text;
    Slice levels;
    bool is_open;
} Segment;

/* What must outlive a long jump, so it is kept outside the frame that calls setjmp. */
typedef struct {
    Job job;
    PyThreadState *released;
    PyObject *result;
    /* A pass over segments. */
    PyObject *segment_tuple, *path, *target_paths, *rules;
    Segment *segments;
    int segment_count;
    size_t text_size;
    Py_ssize_t offset, most_rows, widest;
    const char *levels;
    Py_ssize_t levels_size;
    Rows rows;
    int64_t *row_counts;
    Observer observer;
    /* Arrow in and out. */
    const struct ArrowSchema *input_schema, *output_schema;
    const struct ArrowArray *input;
    int is_lenient;
} Request;

static Slice bytes_of(Job *job, PyObject *object) {
    char *data;
    Py_ssize_t size;
    if (!object || PyBytes_AsStringAndSize(object, &data, &size)) fail(job, PYTHON_ERROR);
    return (Slice){(const uint8_t *)data, (size_t)size};
}

static Slice text_of(const Py_buffer *buffer) { return (Slice){buffer->buf, (size_t)buffer->len}; }

/* Memory for one item of `size` bytes for each of the tuple's. */
static void *allocate_for(Job *job, PyObject *tuple, size_t size, size_t *count) {
    if (!tuple || PyTuple_Size(tuple) < 0) fail(job, PYTHON_ERROR);
    *count = (size_t)PyTuple_Size(tuple);
    return job_allocate(job, *count * size);
}

static void release_gil(Request *request) { request->released = PyEval_SaveThread(); }

static void take_gil(Request *request) {
    if (request->released) PyEval_RestoreThread(request->released);
    request->released = NULL;
}

/* Makes the result a capsule, and gives the array in it. */
static struct ArrowArray *start_output(Request *request) {
    struct ArrowArray *array;
    if (!(request->result = new_array_capsule(&array))) fail(&request->job, PYTHON_ERROR);
    return array;
}

static void start_pass(Request *request) {
    Job *job = &request->job;
    Rows *rows = &request->rows;
    rows_init(rows, job);
    Slice *path = allocate_for(job, request->path, sizeof(Slice), &rows->layout.path_length);
    for (size_t i = 0; i < rows->layout.path_length; i++)
        path[i] = bytes_of(job, PyTuple_GetItem(request->path, (Py_ssize_t)i));
    rows->layout.path = path;
    size_t count;
    request->row_counts = allocate_for(job, request->segment_tuple, sizeof(int64_t), &count);
    request->segments = job_allocate(job, count * sizeof(Segment));
    if ((size_t)rows->segment >= count) fail(job, TOO_LARGE);
    for (; (size_t)request->segment_count < count; request->segment_count++) {
        Segment *segment = &request->segments[request->segment_count];
        PyObject *given = PyTuple_GetItem(request->segment_tuple, request->segment_count);
        segment->levels = bytes_of(job, PyTuple_GetItem(given, 1));
        segment->is_open = PyTuple_GetItem(given, 2) == Py_True;
        if (PyErr_Occurred() ||
            PyObject_GetBuffer(PyTuple_GetItem(given, 0), &segment->text, PyBUF_SIMPLE))
            fail(job, PYTHON_ERROR);
        request->text_size += (size_t)segment->text.len;
    }
}

/* Gives `visit` each row from the place asked for on, until there are enough. */
static void run_pass(Request *request, void (*visit)(void *), void *visitor) {
    Rows *rows = &request->rows;
    const Segment *segment = &request->segments[rows->segment];
    Slice levels = {(const uint8_t *)request->levels, (size_t)request->levels_size};
    rows_start(rows, text_of(&segment->text), (size_t)request->offset, levels, segment->is_open);
    while (request->most_rows > 0) {
        if (rows_next(rows)) {
            const Token *row = first_token(&rows->lexer);
            if (row->end - row->start > request->widest) request->widest = row->end - row->start;
            visit(visitor);
            request->row_counts[rows->segment]++;
            request->most_rows--;
        } else if (rows->segment + 1 < request->segment_count) {
            segment = &request->segments[++rows->segment];
            rows_start(rows, text_of(&segment->text), 0, segment->levels, segment->is_open);
        } else {
            break;
        }
    }
}

/* Puts the progress beside the result. */
static void end_pass(Request *request) {
    const Rows *rows = &request->rows;
    request->result = Py_BuildValue(
        "N(y#Ln(iny#))", request->result, request->row_counts,
        (Py_ssize_t)(request->segment_count * sizeof(int64_t)), (long long)rows->skipped,
        request->widest, rows->segment, (Py_ssize_t)(rows->at - rows->lexer.text),
        rows->levels->data, (Py_ssize_t)rows->levels->size);
}

static Target *read_targets(Job *job, PyObject *paths, int64_t column_count) {
    Target *targets = job_allocate(job, (size_t)column_count * sizeof(Target));
    for (int64_t i = 0; i < column_count; i++) {
        PyObject *path = PyTuple_GetItem(paths, i);
        PathStep *steps = allocate_for(job, path, sizeof(PathStep), &targets[i].path_length);
        for (size_t j = 0; j < targets[i].path_length; j++) {
            PyObject *step = PyTuple_GetItem(path, (Py_ssize_t)j);
            if (PyLong_Check(step)) steps[j].index = (uint32_t)PyLong_AsUnsignedLongMask(step);
            else steps[j].key = bytes_of(job, step);
        }
        targets[i].path = steps;
    }
    return targets;
}

static void add_to_columns(void *builder) { builder_add(builder); }

static void read_columns(Request *request) {
    Job *job = &request->job;
    start_pass(request);
    size_t count;
    unsigned *rules = allocate_for(job, request->rules, sizeof(unsigned), &count);
    for (size_t i = 0; i < count; i++)
        rules[i] = PyLong_AsUnsignedLongMask(PyTuple_GetItem(request->rules, (Py_ssize_t)i));
    if (PyErr_Occurred()) fail(job, PYTHON_ERROR);
    Target *targets = read_targets(job, request->target_paths, request->output_schema->n_children);
    struct ArrowArray *array = start_output(request);
    release_gil(request);
    Column *output = column_new(job, request->output_schema);
    Builder builder = builder_new(&request->rows, output, targets, rules, count, request->text_size);
    run_pass(request, add_to_columns, &builder);
    builder_finish(&builder);
    column_export(job, output, array);
    take_gil(request);
    end_pass(request);
}

static void add_to_shapes(void *observer) { observer_add(observer); }

static void observe_shapes(Request *request) {
    Observer *observer = &request->observer;
    start_pass(request);
    release_gil(request);
    observer->rows = &request->rows;
    observer_start(observer);
    run_pass(request, add_to_shapes, observer);
    take_gil(request);
    if (!(request->result = PyList_New(observer->names.count - 1))) return;
    for (uint32_t number = 1; number < observer->names.count; number++) {
        const Shape *shape = shape_at(observer, number);
        Slice key = shape_key(observer, number);
        PyObject *item = Py_BuildValue("Iy#III", shape->parent, shape->is_item ? NULL : key.data,
                                       (Py_ssize_t)key.size, shape->kinds, shape->segment,
                                       shape->offset);
        if (!item) fail(&request->job, PYTHON_ERROR);
        PyList_SetItem(request->result, number - 1, item);
    }
    end_pass(request);
}

static const char *parse_text(Lexer *lexer, Encoder *encoder, Slice text, Column *variants) {
    if (text.size > INT32_MAX) fail(lexer->tokens->job, TOO_LARGE);
    lexer_start(lexer, text);
    const uint8_t *end = lex_value(lexer, text.data);
    if (!end) return lexer->fault;
    if (skip_space(end, lexer->end) != lexer->end) return "more text follows the value";
    return add_variant(encoder, first_token(lexer), variants);
}

static void parse_texts(Request *request) {
    Job *job = &request->job;
    struct ArrowArray *array = start_output(request);
    release_gil(request);
    const Input *texts = input_open(job, request->input_schema, request->input);
    if (texts->type.kind != ARROW_STRING && texts->type.kind != ARROW_BINARY)
        fail(job, "the array does not hold text");
    Column *variants = column_new(job, request->output_schema);
    Lexer lexer = lexer_new(job, false);
    Encoder encoder = encoder_new(job, &lexer);
    for (job->row = 0; job->row < texts->length; job->row++) {
        bool has_text = input_has(texts, job->row);
        const char *fault =
            has_text ? parse_text(&lexer, &encoder, input_bytes(job, texts, job->row), variants)
                     : NULL;
        if (fault && !request->is_lenient) fail(job, fault);
        if (fault || !has_text) column_add_null(variants);
    }
    column_export(job, variants, array);
}

static __attribute__((noinline)) void attempt(Request *request, void (*work)(Request *)) {
    jmp_buf on_failure;
    request->job.on_failure = &on_failure;
    if (!setjmp(on_failure)) work(request);
}

static void raise_failure(const Request *request) {
    const char *failure = request->job.failure;
    const Rows *rows = &request->rows;
    if (failure == OUT_OF_MEMORY) PyErr_NoMemory();
    if (PyErr_Occurred()) return;
    PyObject *arguments;
    if (request->segment_tuple) {
        const uint8_t *at = rows->blamed.data;
        Py_ssize_t start = at ? at - text_of(&request->segments[rows->segment].text).data : 0;
        arguments =
            Py_BuildValue("sinni", failure, rows->segment, start,
                          start + (Py_ssize_t)rows->blamed.size, at ? rows->blamed_node : AT_TOP);
    } else {
        arguments = Py_BuildValue("sL", failure, (long long)request->job.row);
    }
    if (arguments)
        PyErr_SetObject(failure == TOO_LARGE ? PyExc_OverflowError : PyExc_ValueError, arguments);
    Py_XDECREF(arguments);
}

static PyObject *serve(Request *request, void (*work)(Request *)) {
    attempt(request, work);
    take_gil(request);
    if (request->job.failure) {
        Py_CLEAR(request->result);
        raise_failure(request);
    }
    for (int i = 0; i < request->segment_count; i++) PyBuffer_Release(&request->segments[i].text);
    job_free(&request->job);
    return request->result;
}

static int as_pass(PyObject *pass, void *address) {
    Request *request = address;
    Layout *layout = &request->rows.layout;
    return PyArg_ParseTuple(pass, "O(Opppn)(iny#)n", &request->segment_tuple, &request->path,
                            &layout->keeps_arrays, &layout->takes_any_value, &layout->skips,
                            &layout->longest, &request->rows.segment, &request->offset,
                            &request->levels, &request->levels_size, &request->most_rows);
}

static PyObject *json_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Request request = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&OO", as_pass, &request, as_schema, &request.output_schema,
                          &request.target_paths, &request.rules))
        return NULL;
    return serve(&request, read_columns);
}

static PyObject *json_observe(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Request request = {0};
    Observer *observer = &request.observer;
    if (!PyArg_ParseTuple(arguments, "O&pIII", as_pass, &request, &observer->finds_times,
                          &observer->most_columns, &observer->most_fields, &observer->most_depth))
        return NULL;
    return serve(&request, observe_shapes);
}

static PyObject *json_parse(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Request request = {0};
    if (!PyArg_ParseTuple(arguments, "(O&O&)O&p", as_schema, &request.input_schema, as_array,
                          &request.input, as_schema, &request.output_schema, &request.is_lenient))
        return NULL;
    return serve(&request, parse_texts);
}

/* Runs one of the two searches for line ends. */
static PyObject *search(PyObject *object, bool counts) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(object, &buffer, PyBUF_SIMPLE)) return NULL;
    size_t first, last = 0;
    PyThreadState *released = buffer.len > SHORT_TEXT ? PyEval_SaveThread() : NULL;
    if (counts) first = count_lines(text_of(&buffer));
    else find_breaks(text_of(&buffer), &first, &last);
    if (released) PyEval_RestoreThread(released);
    PyBuffer_Release(&buffer);
    return Py_BuildValue(counts ? "n" : "nn", (Py_ssize_t)first, (Py_ssize_t)last);
}

static PyObject *json_breaks(PyObject *Py_UNUSED(module), PyObject *text) {
    return search(text, false);
}

static PyObject *json_count_lines(PyObject *Py_UNUSED(module), PyObject *text) {
    return search(text, true);
}

static PyObject *json_use_vectors(PyObject *Py_UNUSED(module), PyObject *wanted) {
    return PyBool_FromLong(use_vectors(wanted == Py_True));
}

static PyMethodDef METHODS[] = {
    {"breaks", json_breaks, METH_O, NULL},
    {"count_lines", json_count_lines, METH_O, NULL},
    {"observe", json_observe, METH_VARARGS, NULL},
    {"parse", json_parse, METH_VARARGS, NULL},
    {"read", json_read, METH_VARARGS, NULL},
    {"use_vectors", json_use_vectors, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef MODULE = {
    PyModuleDef_HEAD_INIT,
    .m_name = "adbc_datafusion._native._json",
    .m_size = -1,
    .m_methods = METHODS,
};

PyMODINIT_FUNC PyInit__json(void) {
    numbers_init();
    use_vectors(true);
    return PyModule_Create(&MODULE);
}
