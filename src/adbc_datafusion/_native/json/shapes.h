/* Notes which kinds of value the rows have at each path, for inference. */
#pragma once

#include "rows.h"
#include "values.h"

/* One path. Shapes are numbered as they are first seen, and the row's own is 0. */
typedef struct {
    uint32_t parent, kinds, member_count;
    bool is_item; /* the elements of its parent's arrays, and not a member of its objects */
    uint32_t segment, offset;   /* where it was first seen */
    uint32_t first, follower; /* the child, and the sibling, that came next last time */
} Shape;

typedef struct {
    Rows *rows;
    int finds_times;
    /* Past these, an object's keys or a value's insides are no longer noted. */
    unsigned most_columns, most_fields, most_depth;
    Buffer *shapes, *name;
    KeySet names; /* of each shape: its parent's number, whether it is an item, and its key */
} Observer;

void observer_start(Observer *observer);
/* Notes the row that was just lexed. */
void observer_add(Observer *observer);
Slice shape_key(const Observer *observer, uint32_t number);

static inline Shape *shape_at(const Observer *observer, uint32_t number) {
    return (Shape *)observer->shapes->data + number;
}
