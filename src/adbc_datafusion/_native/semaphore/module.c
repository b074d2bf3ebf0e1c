/* A semaphore that wakes a thread without holding the GIL. _native/_semaphore.pyi describes it. */
#include <Python.h>
#include <semaphore.h>

static sem_t *semaphore_in(PyObject *capsule) { return PyCapsule_GetPointer(capsule, "semaphore"); }

static void destroy(PyObject *capsule) {
    sem_destroy(semaphore_in(capsule));
    PyMem_Free(semaphore_in(capsule));
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    sem_t *semaphore = PyMem_Malloc(sizeof *semaphore);
    if (!semaphore) return PyErr_NoMemory();
    PyObject *capsule = sem_init(semaphore, 0, 0) ? PyErr_SetFromErrno(PyExc_OSError)
                                                  : PyCapsule_New(semaphore, "semaphore", destroy);
    if (!capsule) PyMem_Free(semaphore);
    return capsule;
}

static PyObject *release(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sem_t *semaphore = semaphore_in(capsule);
    if (!semaphore) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    sem_post(semaphore);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

static PyObject *acquire(PyObject *Py_UNUSED(module), PyObject *capsule) {
    sem_t *semaphore = semaphore_in(capsule);
    if (!semaphore) return NULL;
    for (int failed = sem_trywait(semaphore); failed;) {
        PyThreadState *thread = PyEval_SaveThread();
        failed = sem_wait(semaphore); /* only a signal makes it fail */
        PyEval_RestoreThread(thread);
        if (failed && PyErr_CheckSignals()) return NULL;
    }
    Py_RETURN_NONE;
}

static PyMethodDef METHODS[] = {
    {"create", create, METH_NOARGS, NULL},
    {"release", release, METH_O, NULL},
    {"acquire", acquire, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef MODULE = {
    PyModuleDef_HEAD_INIT,
    .m_name = "adbc_datafusion._native._semaphore",
    .m_methods = METHODS,
};

PyMODINIT_FUNC PyInit__semaphore(void) { return PyModule_Create(&MODULE); }
