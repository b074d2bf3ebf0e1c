/* The Python module. `_variant.pyi` describes it. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernels.h"
#include "numbers.h"
#include "to_python.h"

#include "capsules.h"

static const struct {
    const char *name;
    void (*run)(Call *);
} KERNELS[] = {
    {"entries", kernel_entries},
    {"census", kernel_census},
    {"get", kernel_get},
    {"is_null", kernel_is_null},
    {"keys", kernel_keys},
    {"nested_to_json", kernel_nested_to_json},
    {"paths", kernel_paths},
    {"schema_of", kernel_schema_of},
    {"shred", kernel_shred},
    {"to_json", kernel_to_json},
    {"to_variant", kernel_to_variant},
    {"type_of", kernel_type_of},
    {"unshred", kernel_unshred},
    {"validate", kernel_validate},
    {"witness", kernel_witness},
};

static const char PYTHON_ERROR[] = "a Python error is set";

/* What must outlive a long jump, so it is kept outside the frame that calls setjmp. */
typedef struct {
    Job job;
    void (*kernel)(Call *);
    const struct ArrowSchema *input_schema, *output_schema;
    const struct ArrowArray *input;
    struct ArrowArray *output;
    PyObject *path, *session_periods, *load_zone, *zone_periods, *makers, *list;
    PyThreadState *released;
} Request;

static Slice bytes_of(Job *job, PyObject *object) {
    char *data;
    Py_ssize_t size;
    if (!object || PyBytes_AsStringAndSize(object, &data, &size)) fail(job, PYTHON_ERROR);
    return (Slice){(const uint8_t *)data, (size_t)size};
}

static void load_zone(void *loader, Slice name, Buffer *periods) {
    Request *request = loader;
    PyEval_RestoreThread(request->released);
    request->released = NULL;
    Py_XDECREF(request->zone_periods);
    request->zone_periods =
        PyObject_CallFunction(request->load_zone, "s#", name.data, (Py_ssize_t)name.size);
    put_slice(periods, bytes_of(&request->job, request->zone_periods));
    request->released = PyEval_SaveThread();
}

static void read_path(Call *call, PyObject *path) {
    call->path_length = (size_t)PyTuple_Size(path);
    call->path = job_allocate(call->job, call->path_length * sizeof(Step));
    for (size_t i = 0; i < call->path_length; i++) {
        PyObject *step = PyTuple_GetItem(path, (Py_ssize_t)i);
        if (PyLong_Check(step)) call->path[i].index = (uint32_t)PyLong_AsUnsignedLongMask(step);
        else call->path[i].key = bytes_of(call->job, step);
    }
}

static void run_kernel(Request *request) {
    Job *job = &request->job;
    Zones zones = {job, load_zone, request, .session.periods = buffer_new(job)};
    put_slice(zones.session.periods, bytes_of(job, request->session_periods));
    if (zones.session.periods->size < sizeof(Period)) fail(job, "the time zone is unknown");
    Call call = {job, input_open(job, request->input_schema, request->input),
                 column_new(job, request->output_schema), .zones = &zones};
    read_path(&call, request->path);
    request->released = PyEval_SaveThread();
    request->kernel(&call);
    column_export(job, call.output, request->output);
}

static void convert_rows(Request *request) {
    const Input *variants = input_open(&request->job, request->input_schema, request->input);
    if (!fill_with_python_values(&request->job, variants, request->makers, request->list))
        fail(&request->job, PYTHON_ERROR);
}

static __attribute__((noinline)) bool attempt(Request *request, void (*work)(Request *)) {
    jmp_buf on_failure;
    request->job.on_failure = &on_failure;
    if (setjmp(on_failure)) return false;
    work(request);
    return true;
}

/* Takes over `result`, and returns it unless the work fails. */
static PyObject *serve(Request *request, void (*work)(Request *), PyObject *result) {
    bool done = attempt(request, work);
    job_free(&request->job);
    if (request->released) PyEval_RestoreThread(request->released);
    Py_XDECREF(request->zone_periods);
    if (done) return result;
    Py_DECREF(result);
    const char *failure = request->job.failure;
    if (failure == PYTHON_ERROR) return NULL;
    if (failure == OUT_OF_MEMORY) return PyErr_NoMemory();
    PyObject *arguments = Py_BuildValue("sL", failure, (long long)request->job.row);
    if (arguments)
        PyErr_SetObject(failure == TOO_LARGE ? PyExc_OverflowError : PyExc_ValueError, arguments);
    Py_XDECREF(arguments);
    return NULL;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Request request = {0};
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s(O&O&)O&O!OO", &name, as_schema, &request.input_schema,
                          as_array, &request.input, as_schema, &request.output_schema,
                          &PyTuple_Type, &request.path, &request.session_periods,
                          &request.load_zone))
        return NULL;
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++)
        if (strcmp(name, KERNELS[i].name) == 0) request.kernel = KERNELS[i].run;
    if (!request.kernel) return PyErr_Format(PyExc_KeyError, "no kernel is named %s", name);
    PyObject *capsule = new_array_capsule(&request.output);
    return capsule ? serve(&request, run_kernel, capsule) : NULL;
}

static PyObject *to_python(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Request request = {0};
    if (!PyArg_ParseTuple(arguments, "(O&O&)O!", as_schema, &request.input_schema, as_array,
                          &request.input, &PyTuple_Type, &request.makers))
        return NULL;
    request.list = PyList_New(0);
    return request.list ? serve(&request, convert_rows, request.list) : NULL;
}

static PyMethodDef METHODS[] = {
    {"run", run, METH_VARARGS, NULL},
    {"to_python", to_python, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef MODULE = {
    PyModuleDef_HEAD_INIT,
    .m_name = "adbc_datafusion._native._variant",
    .m_size = -1,
    .m_methods = METHODS,
};

PyMODINIT_FUNC PyInit__variant(void) {
    numbers_init();
    return PyModule_Create(&MODULE);
}
