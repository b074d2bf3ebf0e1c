/* Finds the rows in a segment of a file. docs/internals/json.md says how files are cut to segments. */
#pragma once

#include "../variant/encode.h"
#include "lexer.h"

/* `Layout` in _json/segments.py, which says what each field means. */
typedef struct {
    const Slice *path; /* the keys that lead to the array of rows */
    size_t path_length;
    int keeps_arrays, takes_any_value, skips;
    size_t longest;
} Layout;

typedef struct {
    Job *job;
    Layout layout;
    Lexer lexer;
    int segment; /* its number in the block */
    const uint8_t *at;
    bool is_open;   /* more text follows, so the segment may end anywhere */
    Buffer *levels; /* the containers around `at`, which are too large to lex whole */
    KeySet keys;    /* of the object being checked */
    int64_t skipped;
    /* What a failure of the job is about. */
    Slice blamed;
    int blamed_node; /* the number of a column's rule, or for the text itself one of these */
} Rows;

enum { AT_TOP = -1, INSIDE_DOCUMENT = -2 };

/* Failures that _json/passes.py puts into words. */
extern const char NO_RECORDS[], TOO_LONG[];

/* The layout is set already. */
void rows_init(Rows *rows, Job *job);
void rows_start(Rows *rows, Slice text, size_t offset, Slice levels, bool is_open);
/* Lexes the next row. False at the end, or in an open segment where the next needs more text. */
bool rows_next(Rows *rows);

/* The first and the last start of a line that valid JSON can only have between two top-level
 * values, or 0. */
void find_breaks(Slice text, size_t *first, size_t *last);
size_t count_lines(Slice text);
