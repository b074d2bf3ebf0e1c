/* The Python module, which `_parquet.pyi` describes.
 *
 * It reads the row groups of a footer into a table of numbers. pyarrow can show the same,
 * but its accessors abort the process on a damaged footer.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "pages.h"

/* The types of Thrift's compact protocol. */
enum { STOP, BOOL_TRUE, BOOL_FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT };

/* Parquet's physical type for values of any length, and bits for its encodings. */
#define BYTE_ARRAY 6
#define PLAIN_ENCODING 1
#define DICTIONARY_ENCODINGS (1 << 2 | 1 << 8)
/* Writers omit the bounds of values longer than this. */
#define LONG_VALUE_BYTES 4096
/* Others cut them short, to this length or more. */
#define CUT_BOUND_BYTES 64

#define MAX_DEPTH 32
#define FIELD(number, type) ((int64_t)(number) * 16 + (type))

typedef struct {
    int64_t start, end; /* -1 and -1 when absent */
} Span;

typedef struct {
    int64_t rows, values, compressed_size, uncompressed_size, first_page, encodings, nulls, nans;
    int64_t claims_order, row_bytes, codec, only_dictionary;
    Span min, max, signed_min, signed_max;
} Chunk;

/* What else a chunk's metadata says about the size of its values. Negative when unknown. */
typedef struct {
    int64_t physical_type, distinct_values, unencoded_size;
} Hints;

/* After a fault every read gives zero, which ends each struct. */
typedef struct {
    const uint8_t *data;
    int64_t position, size;
    bool damaged, irregular;
} Reader;

static uint8_t read_byte(Reader *reader) {
    if (reader->position >= reader->size) reader->damaged = true;
    return reader->damaged ? 0 : reader->data[reader->position++];
}

static uint64_t read_unsigned(Reader *reader) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_byte(reader);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return value;
    }
    reader->damaged = true;
    return 0;
}

static int64_t read_signed(Reader *reader) {
    uint64_t value = read_unsigned(reader);
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

static int64_t read_natural(Reader *reader) {
    int64_t value = read_signed(reader);
    if (value < 0) reader->damaged = true;
    return value;
}

/* A length or a count: whatever it counts takes at least a byte. */
static int64_t fitting(Reader *reader, uint64_t count) {
    if (count > (uint64_t)(reader->size - reader->position)) reader->damaged = true;
    return reader->damaged ? 0 : (int64_t)count;
}

static Span read_bytes(Reader *reader, uint64_t length) {
    int64_t start = reader->position;
    reader->position += fitting(reader, length);
    return (Span){start, reader->position};
}

static Span read_binary(Reader *reader) { return read_bytes(reader, read_unsigned(reader)); }

static int64_t read_list_header(Reader *reader, int *item_type) {
    uint8_t byte = read_byte(reader);
    *item_type = byte & 0x0F;
    return fitting(reader, byte >> 4 == 15 ? read_unsigned(reader) : (uint64_t)(byte >> 4));
}

/* Moves `field`, a FIELD(number, type), on to the struct's next one. False at its end. */
static bool next_field(Reader *reader, int64_t *field) {
    uint8_t byte = read_byte(reader);
    if ((byte & 0x0F) == STOP) return false;
    int64_t number = byte >> 4 ? *field / 16 + (byte >> 4) : read_signed(reader);
    if (number < 0 || number > INT16_MAX) number = 0; /* an extension, which we pass over */
    *field = FIELD(number, byte & 0x0F);
    return !reader->damaged;
}

static void skip(Reader *reader, int type, int depth);

static void skip_item(Reader *reader, int type, int depth) {
    skip(reader, type == BOOL_TRUE || type == BOOL_FALSE ? BYTE : type, depth + 1);
}

static void skip(Reader *reader, int type, int depth) {
    if (depth > MAX_DEPTH) reader->damaged = true;
    if (reader->damaged || type == BOOL_TRUE || type == BOOL_FALSE) return;
    if (type == BYTE || type == DOUBLE) {
        read_bytes(reader, type == BYTE ? 1 : 8);
    } else if (type == I16 || type == I32 || type == I64) {
        read_unsigned(reader);
    } else if (type == BINARY) {
        read_binary(reader);
    } else if (type == LIST || type == SET) {
        int item;
        int64_t count = read_list_header(reader, &item);
        while (count-- && !reader->damaged) skip_item(reader, item, depth);
    } else if (type == STRUCT) {
        for (int64_t field = 0; next_field(reader, &field);) skip(reader, field % 16, depth + 1);
    } else {
        reader->damaged = true; /* Parquet has no maps */
    }
}

static void read_statistics(Reader *reader, Chunk *chunk, Hints *hints) {
    for (int64_t field = 0; next_field(reader, &field);) {
        switch (field) {
        case FIELD(1, BINARY): chunk->signed_max = read_binary(reader); break;
        case FIELD(2, BINARY): chunk->signed_min = read_binary(reader); break;
        case FIELD(3, I64): chunk->nulls = read_signed(reader); break;
        case FIELD(4, I64): hints->distinct_values = read_signed(reader); break;
        case FIELD(5, BINARY): chunk->max = read_binary(reader); break;
        case FIELD(6, BINARY): chunk->min = read_binary(reader); break;
        case FIELD(9, I64): chunk->nans = read_signed(reader); break;
        default: skip(reader, field % 16, 0);
        }
    }
    if (chunk->signed_min.start >= 0 && chunk->min.start < 0) reader->irregular = true;
}

static void read_size_statistics(Reader *reader, Hints *hints) {
    for (int64_t field = 0; next_field(reader, &field);) {
        if (field == FIELD(1, I64)) hints->unencoded_size = read_signed(reader);
        else skip(reader, field % 16, 0);
    }
}

static int64_t read_encodings(Reader *reader) {
    int item;
    int64_t bits = 0;
    for (int64_t count = read_list_header(reader, &item); count > 0; count--) {
        int64_t encoding = read_signed(reader);
        bits |= INT64_C(1) << (encoding >= 0 && encoding < 62 ? encoding : 62);
    }
    return bits;
}

/* Whether all the data pages that are counted by their encodings refer to the dictionary. */
static bool read_encoding_statistics(Reader *reader) {
    enum { DICTIONARY_PAGE = 2 };
    int item;
    int64_t count = read_list_header(reader, &item);
    bool only_dictionary = count > 0;
    while (count-- > 0 && !reader->damaged) {
        if (item != STRUCT) {
            skip_item(reader, item, 0);
            only_dictionary = false;
            continue;
        }
        int64_t page_type = -1, encoding = -1;
        for (int64_t field = 0; next_field(reader, &field);) {
            if (field == FIELD(1, I32)) page_type = read_signed(reader);
            else if (field == FIELD(2, I32)) encoding = read_signed(reader);
            else skip(reader, field % 16, 0);
        }
        only_dictionary &= page_type == DICTIONARY_PAGE || encoding == 2 || encoding == 8;
    }
    return only_dictionary;
}

/* A guess at the bytes of a chunk's values, which a dictionary can hold in far fewer. */
static double expanded_size(const Chunk *chunk, Hints hints) {
    double stored = (double)chunk->uncompressed_size, length;
    if (hints.unencoded_size >= 0) return fmax(stored, (double)hints.unencoded_size);
    if (hints.physical_type != BYTE_ARRAY || !(chunk->encodings & DICTIONARY_ENCODINGS))
        return stored;
    Span min = chunk->min.start >= 0 ? chunk->min : chunk->signed_min;
    Span max = chunk->max.start >= 0 ? chunk->max : chunk->signed_max;
    if (max.start >= 0) length = fmax((double)(min.end - min.start), (double)(max.end - max.start));
    else length = fmin(LONG_VALUE_BYTES, stored);
    /* The dictionary is what is left beside the indices. */
    if (length >= CUT_BOUND_BYTES && hints.distinct_values > 0) {
        double indices = (double)chunk->values * ceil(log2((double)hints.distinct_values + 1)) / 8;
        length = fmax(length, (stored - indices) / (double)hints.distinct_values);
    }
    return fmax(stored, length * ((double)chunk->values - fmax(0, (double)chunk->nulls)));
}

static void read_column_metadata(Reader *reader, Chunk *chunk, Hints *hints) {
    /* By field number. Some writers have used a number for a field of their own. */
    static const int TYPES[] = {STOP, I32, LIST, LIST,   I32,  I64, I64, I64,    LIST,
                                I64,  I64, I64,  STRUCT, LIST, I64, I32, STRUCT, STRUCT};
    bool has_dictionary = false;
    for (int64_t field = 0, offset; next_field(reader, &field);) {
        if (field / 16 < (int64_t)(sizeof TYPES / sizeof *TYPES) && field % 16 != TYPES[field / 16])
            reader->irregular = true;
        switch (field) {
        case FIELD(1, I32): hints->physical_type = read_signed(reader); break;
        case FIELD(2, LIST):
            chunk->encodings = read_encodings(reader);
            chunk->only_dictionary = !(chunk->encodings & PLAIN_ENCODING);
            break;
        case FIELD(4, I32): chunk->codec = read_signed(reader); break;
        case FIELD(5, I64): chunk->values = read_natural(reader); break;
        case FIELD(6, I64): chunk->uncompressed_size = read_natural(reader); break;
        case FIELD(7, I64): chunk->compressed_size = read_natural(reader); break;
        case FIELD(9, I64):
            offset = read_signed(reader);
            if (!has_dictionary) chunk->first_page = offset;
            break;
        case FIELD(11, I64):
            chunk->first_page = read_signed(reader);
            has_dictionary = true;
            reader->irregular |= chunk->first_page <= 0;
            break;
        case FIELD(12, STRUCT): read_statistics(reader, chunk, hints); break;
        case FIELD(13, LIST): chunk->only_dictionary = read_encoding_statistics(reader); break;
        case FIELD(16, STRUCT): read_size_statistics(reader, hints); break;
        default: skip(reader, field % 16, 0);
        }
    }
}

/* Leaves the size of all rows in `row_bytes`. */
static void read_chunk(Reader *reader, Chunk *chunk) {
    *chunk = (Chunk){0, 0, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0,
                     {-1, -1}, {-1, -1}, {-1, -1}, {-1, -1}};
    Hints hints = {-1, -1, -1};
    for (int64_t field = 0; next_field(reader, &field);) {
        reader->irregular |= field == FIELD(8, STRUCT); /* the chunk is encrypted */
        if (field == FIELD(3, STRUCT)) read_column_metadata(reader, chunk, &hints);
        else skip(reader, field % 16, 0);
    }
    chunk->row_bytes = (int64_t)fmin(expanded_size(chunk, hints), 0x1p62);
}

static void read_row_group(Reader *reader, Chunk *chunks, int64_t leaves) {
    int64_t rows = -1, count = -1, claims_order = 0;
    for (int64_t field = 0; next_field(reader, &field);) {
        int item;
        claims_order |= field == FIELD(4, LIST);
        if (field == FIELD(3, I64)) {
            rows = read_natural(reader);
        } else if (field != FIELD(1, LIST)) {
            skip(reader, field % 16, 0);
        } else if ((count = read_list_header(reader, &item)) != leaves || item != STRUCT) {
            reader->damaged = true;
        } else {
            for (int64_t leaf = 0; leaf < leaves; leaf++) read_chunk(reader, &chunks[leaf]);
        }
    }
    if (rows < 0 || count != leaves) reader->damaged = true;
    for (int64_t leaf = 0; leaf < leaves; leaf++) {
        chunks[leaf].rows = rows;
        chunks[leaf].claims_order = claims_order;
        chunks[leaf].row_bytes = rows > 0 ? chunks[leaf].row_bytes / rows : 0;
    }
}

/* The number of row groups, with the reader at the first. */
static int64_t find_row_groups(Reader *reader, int64_t *field, uint64_t *file_rows) {
    while (next_field(reader, field)) {
        int item;
        if (*field == FIELD(4, LIST)) return read_list_header(reader, &item);
        if (*field == FIELD(3, I64)) *file_rows = (uint64_t)read_signed(reader);
        else skip(reader, *field % 16, 0);
    }
    reader->damaged = true;
    return 0;
}

/* Writers have named the order of each column's bounds since 2018. */
static bool names_column_orders(Reader reader, int64_t field) {
    while (next_field(&reader, &field) && field != FIELD(7, LIST)) skip(&reader, field % 16, 0);
    return field == FIELD(7, LIST);
}

static PyObject *read_chunks(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *footer;
    Py_ssize_t size, leaves;
    if (!PyArg_ParseTuple(arguments, "y#n", &footer, &size, &leaves)) return NULL;
    Reader reader = {(const uint8_t *)footer, 0, size, leaves < 1, false};
    uint64_t uncounted_rows = 0;
    int64_t field = 0, groups = find_row_groups(&reader, &field, &uncounted_rows);
    /* The required fields of a chunk take more bytes than this, which bounds the table's size. */
    if (!reader.damaged && groups > size / 8 / leaves) reader.damaged = true;
    size_t length = reader.damaged ? 0 : (size_t)(groups * leaves) * sizeof(Chunk);
    Chunk *chunks = PyMem_Malloc(length + 1);
    if (chunks == NULL) return PyErr_NoMemory();
    for (int64_t group = 0; group < groups && !reader.damaged; group++) {
        read_row_group(&reader, chunks + group * leaves, leaves);
        uncounted_rows -= (uint64_t)chunks[group * leaves].rows;
    }
    bool regular = !reader.irregular && !uncounted_rows && names_column_orders(reader, field);
    PyObject *table = NULL;
    if (reader.damaged) PyErr_SetString(PyExc_ValueError, "its row groups cannot be read");
    else table = Py_BuildValue("y#N", chunks, (Py_ssize_t)length, PyBool_FromLong(regular));
    PyMem_Free(chunks);
    return table;
}

/* Reads a struct's first numbers and flags by their field numbers, and those of a struct in it. */
static void read_numbers(Reader *reader, int64_t *numbers, int64_t *inner) {
    for (int64_t field = 0; next_field(reader, &field);) {
        int64_t number = field / 16, type = field % 16;
        if (number < 9 && type == I32) numbers[number] = (int32_t)read_signed(reader);
        else if (number < 9 && type <= BOOL_FALSE) numbers[number] = type == BOOL_TRUE;
        else if (number < 9 && type == STRUCT && inner) read_numbers(reader, inner, NULL);
        else skip(reader, (int)type, 0);
    }
}

static PyObject *read_page_header(PyObject *Py_UNUSED(module), PyObject *arguments) {
    enum { DATA_PAGE_V2 = 3 };
    Py_buffer data;
    if (!PyArg_ParseTuple(arguments, "y*", &data)) return NULL;
    Reader reader = {data.buf, 0, data.len, false, false};
    int64_t page[9] = {[4] = INT64_MIN}, details[9] = {[7] = true};
    read_numbers(&reader, page, details);
    Span body = read_bytes(&reader, (uint64_t)page[3]);
    PyBuffer_Release(&data);
    if (reader.damaged) return PyErr_Format(PyExc_ValueError, "a page's header cannot be read");
    bool is_v2 = page[1] == DATA_PAGE_V2;
    long long checksum = page[4] == INT64_MIN ? -1 : (long long)(uint32_t)page[4];
    return Py_BuildValue("LLLLLLLLLL", (long long)page[1], (long long)body.start,
                         (long long)body.end, (long long)page[2], checksum, (long long)details[1],
                         (long long)details[is_v2 ? 4 : 2], (long long)details[6],
                         (long long)details[5], (long long)details[7]);
}

static PyObject *outcome(bool is_sound) {
    if (is_sound) Py_RETURN_NONE;
    PyErr_SetString(PyExc_ValueError, "a page cannot be decoded");
    return NULL;
}

static PyObject *call_decode_runs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer data, numbers;
    unsigned width;
    if (!PyArg_ParseTuple(arguments, "y*Iw*", &data, &width, &numbers)) return NULL;
    PyThreadState *released = PyEval_SaveThread();
    bool is_sound =
        decode_runs(data.buf, (size_t)data.len, width, numbers.buf, (size_t)numbers.len / 4);
    PyEval_RestoreThread(released);
    PyBuffer_Release(&data);
    PyBuffer_Release(&numbers);
    return outcome(is_sound);
}

static PyObject *call_decode_codes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer levels, data, codes, valid;
    unsigned level, code_count;
    if (!PyArg_ParseTuple(arguments, "y*Iy*Iw*w*", &levels, &level, &data, &code_count, &codes,
                          &valid))
        return NULL;
    ptrdiff_t nulls = -1;
    PyThreadState *released = PyEval_SaveThread();
    if (codes.len / 4 == valid.len)
        nulls = decode_codes(levels.buf, (size_t)levels.len, level, data.buf, (size_t)data.len,
                             code_count, codes.buf, valid.buf, (size_t)valid.len);
    PyEval_RestoreThread(released);
    PyBuffer_Release(&levels);
    PyBuffer_Release(&data);
    PyBuffer_Release(&codes);
    PyBuffer_Release(&valid);
    return nulls < 0 ? outcome(false) : PyLong_FromSsize_t(nulls);
}

static PyObject *call_split_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer data, levels, offsets, values;
    unsigned level;
    if (!PyArg_ParseTuple(arguments, "y*y*Iw*w*", &data, &levels, &level, &offsets, &values))
        return NULL;
    const uint8_t *start = data.buf ? data.buf : "", *end = NULL;
    Py_ssize_t room = values.len < INT32_MAX ? values.len : INT32_MAX;
    PyThreadState *released = PyEval_SaveThread();
    if (offsets.len / 4 > levels.len / 4 && *(uint32_t *)offsets.buf + data.len <= room)
        end = split_values(start, (size_t)data.len, levels.buf, (size_t)levels.len / 4, level,
                           offsets.buf, values.buf);
    PyEval_RestoreThread(released);
    PyBuffer_Release(&data);
    PyBuffer_Release(&levels);
    PyBuffer_Release(&offsets);
    PyBuffer_Release(&values);
    return end ? PyLong_FromSsize_t(end - start) : outcome(false);
}

static PyMethodDef METHODS[] = {
    {"read_chunks", read_chunks, METH_VARARGS, NULL},
    {"read_page_header", read_page_header, METH_VARARGS, NULL},
    {"decode_runs", call_decode_runs, METH_VARARGS, NULL},
    {"decode_codes", call_decode_codes, METH_VARARGS, NULL},
    {"split_values", call_split_values, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, .m_name = "_parquet", .m_methods = METHODS};

PyMODINIT_FUNC PyInit__parquet(void) { return PyModuleDef_Init(&MODULE); }
