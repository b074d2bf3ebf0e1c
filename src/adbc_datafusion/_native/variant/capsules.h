/* Arrow's PyCapsule interface. Include Python.h and a definition of `ArrowArray` first. */
#pragma once

/* Converters for the `O&` of PyArg_ParseTuple. */
static inline int as_schema(PyObject *capsule, void *schema) {
    return (*(void **)schema = PyCapsule_GetPointer(capsule, "arrow_schema")) != NULL;
}

static inline int as_array(PyObject *capsule, void *array) {
    return (*(void **)array = PyCapsule_GetPointer(capsule, "arrow_array")) != NULL;
}

static inline void free_array(PyObject *capsule) {
    struct ArrowArray *array = PyCapsule_GetPointer(capsule, "arrow_array");
    if (array->release) array->release(array);
    PyMem_Free(array);
}

/* A capsule that owns an empty array for a kernel to fill, or NULL with an error set. */
static inline PyObject *new_array_capsule(struct ArrowArray **array) {
    if (!(*array = PyMem_Calloc(1, sizeof **array))) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(*array, "arrow_array", free_array);
    if (!capsule) PyMem_Free(*array);
    return capsule;
}
