#include "shapes.h"

#define NAME_HEADER 5

Slice shape_key(const Observer *observer, uint32_t number) {
    Slice name = keys_at(&observer->names, number);
    return (Slice){name.data + NAME_HEADER, name.size - NAME_HEADER};
}

static uint32_t find_shape(Observer *observer, uint32_t parent, bool is_item, Slice key,
                           uint32_t offset) {
    Buffer *name = observer->name;
    name->size = 0;
    put_bytes(name, &parent, sizeof parent);
    put_byte(name, is_item);
    put_slice(name, key);
    uint32_t count = observer->names.count;
    uint32_t number = keys_add(&observer->names, buffer_from(name, 0));
    if (number < count) return number;
    Shape shape = {parent, 0, 0, is_item, (uint32_t)observer->rows->segment, offset, 0, 0};
    put_bytes(observer->shapes, &shape, sizeof shape);
    if (parent != NO_KEY) shape_at(observer, parent)->member_count += !is_item;
    return number;
}

static void observe(Observer *observer, uint32_t number, const Token *value, unsigned depth) {
    const Lexer *lexer = &observer->rows->lexer;
    unsigned kind = kind_of(lexer, value);
    Shape *shape = shape_at(observer, number);
    if (kind == JSON_STRING && observer->finds_times && !(shape->kinds & JSON_STRING))
        kind = time_kinds(token_string(lexer, value));
    shape->kinds |= kind;
    if (depth > observer->most_depth) return;
    if (kind == JSON_ARRAY) {
        uint32_t item = find_shape(observer, number, true, LITERAL(""), value->start);
        FOR_EACH_ELEMENT(element, value) observe(observer, item, element, depth + 1);
    } else if (kind == JSON_OBJECT) {
        unsigned most = depth ? observer->most_fields : observer->most_columns;
        uint32_t previous = 0, member = shape->first;
        FOR_EACH_KEY(token, value) {
            if (shape_at(observer, number)->member_count > most) return;
            Slice key = token_string(lexer, token);
            if (!member || !slices_equal(shape_key(observer, member), key)) {
                member = find_shape(observer, number, false, key, token->start);
                if (previous) shape_at(observer, previous)->follower = member;
                else shape_at(observer, number)->first = member;
            }
            observe(observer, previous = member, token + 1, depth + 1);
            member = shape_at(observer, member)->follower;
        }
    }
}

void observer_start(Observer *observer) {
    Job *job = observer->rows->job;
    observer->shapes = buffer_new(job);
    observer->name = buffer_new(job);
    observer->names = keys_new(job);
    find_shape(observer, NO_KEY, false, LITERAL(""), 0);
}

void observer_add(Observer *observer) {
    observe(observer, 0, first_token(&observer->rows->lexer), 0);
}
