/* Lexed rows to Arrow columns. */
#pragma once

#include "rows.h"
#include "values.h"

/* `Rule` in _json/columns.py, which says what each means. The lower bits are the kinds held. */
enum {
    REFUSES_NEW_KEYS = 1 << 16,
    REFUSES_OTHER_CASE = 1 << 17,
    LOCATED = 1 << 18,
    OR_VARIANT = 1 << 19,
    PRESENCE = 1 << 20,
};

/* A step into an object if `key.data` is set, and else into an array. */
typedef struct {
    Slice key;
    uint32_t index;
} PathStep;

typedef struct Node Node;
typedef struct Branch Branch;

/* A column that holds what each row has at a path. */
typedef struct {
    const PathStep *path;
    size_t path_length;
    Node *node;
    Branch *end;
} Target;

typedef struct {
    Rows *rows;
    Encoder encoder;
    Column *output; /* a struct with a child for each target */
    Target *targets;
    int64_t length, bytes_to_sample;
    Branch *paths;
} Builder;

/* Failures that _json/columns.py puts into words. */
extern const char MISFIT[], NEW_KEY[], OTHER_CASE[], NOT_UTF8[];

/* `rules` has one item for each node: a target's column, then its fields or items, depth first. */
Builder builder_new(Rows *rows, Column *output, Target *targets, const unsigned *rules,
                    size_t rule_count, size_t text_size);
/* Adds the row that was just lexed. */
void builder_add(Builder *builder);
void builder_finish(Builder *builder);
