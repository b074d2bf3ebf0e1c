/* A column gets the nulls for the rows that lack it only with its next value, or at the end, so a
 * row costs what it holds, however many columns there are. */
#include "columns.h"

const char MISFIT[] = "misfit", NEW_KEY[] = "new key", OTHER_CASE[] = "other case";
const char NOT_UTF8[] = "not UTF-8";

/* After one part in so many of the text, the columns get room for the rest. */
#define SAMPLED_SHARE 32
#define MOST_ROOM (16 << 20)

struct Node {
    Column *column;
    unsigned rule;
    int number;
    Node *children;
    int64_t child_count;
    /* Of a struct: its keys, a bit for each of their lengths, and in lower case those of
     * `by_lower_key`, the children that refuse another case. */
    KeySet keys, lower_keys;
    uint64_t lengths;
    Node **by_lower_key;
    /* Of a field. */
    bool was_found;
    Slice other_case;
    int other_case_segment;
};

/* The paths of all targets, as a tree, so that the keys of an object are gone through once. */
struct Branch {
    PathStep step;
    const Node *first_user;
    Branch *first_child, *sibling;
    uint64_t lengths; /* a bit for the length of each child's key */
    const Token *value;
    int64_t row; /* that `value` was found in */
};

typedef struct {
    Builder *builder;
    const unsigned *rules;
    size_t count, used;
} Rules;

static uint64_t length_bit(Slice key) { return (uint64_t)1 << key.size % 64; }

static Slice in_lower_case(Slice key, Buffer *out) {
    out->size = 0;
    uint8_t *lower = buffer_extend(out, key.size);
    for (size_t i = 0; i < key.size; i++)
        lower[i] = key.data[i] | (key.data[i] >= 'A' && key.data[i] <= 'Z' ? 0x20 : 0);
    return buffer_from(out, 0);
}

static void start_node(Rules *rules, Node *node, Column *column) {
    Job *job = rules->builder->rows->job;
    if (rules->used == rules->count) fail(job, "a column has no rule");
    *node = (Node){column, rules->rules[rules->used], .number = (int)rules->used};
    rules->used++;
    ArrowKind kind = column->type.kind;
    if ((kind != ARROW_STRUCT && kind != ARROW_LIST) || node->rule & LOCATED) return;
    size_t count = (size_t)(node->child_count = column->child_count);
    node->children = job_allocate(job, count * sizeof(Node));
    node->by_lower_key = job_allocate(job, count * sizeof(Node *));
    node->keys = keys_new(job);
    node->lower_keys = keys_new(job);
    for (size_t i = 0; i < count; i++) {
        Node *child = &node->children[i];
        start_node(rules, child, &column->children[i]);
        Slice key = child->column->name;
        if (keys_add(&node->keys, key) != i) fail(job, "a struct has two fields of one name");
        node->lengths |= length_bit(key);
        if (!(child->rule & REFUSES_OTHER_CASE)) continue;
        key = in_lower_case(key, rules->builder->encoder.writer.members);
        node->by_lower_key[keys_add(&node->lower_keys, key)] = child;
    }
}

static _Noreturn void blame(Builder *builder, const Node *node, const Token *token,
                            const char *reason) {
    builder->rows->blamed = token_text(&builder->rows->lexer, token);
    builder->rows->blamed_node = node->number;
    fail(builder->rows->job, reason);
}

static void pad_deep(Column *column, int64_t length) {
    column_pad(column, length);
    for (int64_t i = 0; i < column->child_count; i++)
        pad_deep(&column->children[i], column->offsets ? column_length(column->children) : length);
}

static void add_value(Builder *builder, Node *node, const Token *value, int64_t row);

static void note_unknown_key(Builder *builder, Node *node, const Token *token, Slice key) {
    uint32_t id =
        keys_find(&node->lower_keys, in_lower_case(key, builder->encoder.writer.members));
    Node *child = id == NO_KEY ? NULL : node->by_lower_key[id];
    if (!child || child->other_case.data) return;
    child->other_case = token_text(&builder->rows->lexer, token);
    child->other_case_segment = builder->rows->segment;
}

static void add_members(Builder *builder, Node *node, const Token *object, int64_t row) {
    uint32_t next = 0;
    FOR_EACH_KEY(token, object) {
        Slice key = token_string(&builder->rows->lexer, token);
        uint32_t id = NO_KEY;
        if (node->lengths & length_bit(key)) {
            bool is_next = next < node->keys.count && slices_equal(keys_at(&node->keys, next), key);
            id = is_next ? next : keys_find(&node->keys, key);
            if (id == NO_KEY && node->lower_keys.count) note_unknown_key(builder, node, token, key);
        }
        if (id == NO_KEY) {
            if (node->rule & REFUSES_NEW_KEYS) blame(builder, node, token, NEW_KEY);
            continue;
        }
        Node *child = &node->children[id];
        if (column_length(child->column) > row) blame(builder, node, token, KEY_TWICE);
        child->was_found = true;
        add_value(builder, child, token + 1, row);
        next = id + 1;
    }
}

/* A string's value, and of all else the JSON. */
static inline Slice text_of(const Lexer *lexer, const Token *value) {
    bool is_string = value->type == TOKEN_STRING || value->type == TOKEN_ESCAPED;
    return is_string ? token_string(lexer, value) : token_text(lexer, value);
}

static void add_located(Builder *builder, Column *column, const Token *value, int64_t row) {
    Slice text = text_of(&builder->rows->lexer, value);
    int64_t place = (int64_t)builder->rows->segment << 32 | value->start;
    pad_deep(column, row);
    column_add(&column->children[0], text.data, text.size);
    column_add(&column->children[1], &place, sizeof place);
}

static void add_value(Builder *builder, Node *node, const Token *value, int64_t row) {
    const Lexer *lexer = &builder->rows->lexer;
    Column *column = node->column;
    column_pad(column, row);
    if (column->type.kind == ARROW_VARIANT) {
        pad_deep(column, row);
        const char *fault = add_variant(&builder->encoder, value, column);
        if (fault) blame(builder, node, value, fault);
        return;
    }
    if (node->rule & PRESENCE) {
        column_add(column, &(uint8_t){true}, 1);
        return;
    }
    if (value->type == TOKEN_NULL) {
        column_pad(column, row + 1);
        return;
    }
    if (UNLIKELY(!(kind_of(lexer, value) & node->rule))) blame(builder, node, value, MISFIT);
    Slice text = token_text(lexer, value);
    switch (column->type.kind) {
    case ARROW_BOOLEAN: put_byte(column->data, value->type == TOKEN_TRUE); break;
    case ARROW_INTEGER: put_bytes(column->data, &(int64_t){integer_of(text)}, 8); break;
    case ARROW_DOUBLE:
        put_bytes(column->data, &(double){real_of(text, lexer->scratch)}, 8);
        break;
    case ARROW_LIST:
        FOR_EACH_ELEMENT(element, value)
            add_value(builder, node->children, element, column_length(column->children));
        break;
    case ARROW_STRUCT:
        if (node->rule & LOCATED) add_located(builder, column, value, row);
        else add_members(builder, node, value, row);
        break;
    default:
        if (UNLIKELY(!is_utf8(text))) blame(builder, node, value, NOT_UTF8);
        put_slice(column->data, text_of(lexer, value));
    }
    column_end_row(column);
}

static void follow(Builder *builder, Branch *branch, const Token *value);

static inline void reach(Builder *builder, Branch *branch, const Token *value) {
    branch->value = value;
    branch->row = builder->length;
    if (branch->first_child) follow(builder, branch, value);
}

static void follow(Builder *builder, Branch *branch, const Token *value) {
    if (value->type == TOKEN_ARRAY) {
        for (Branch *child = branch->first_child; child; child = child->sibling) {
            if (child->step.key.data) continue;
            uint32_t before = child->step.index;
            FOR_EACH_ELEMENT(element, value)
                if (before-- == 0) reach(builder, child, element);
        }
    }
    if (value->type != TOKEN_OBJECT) return;
    FOR_EACH_KEY(token, value) {
        Slice key = token_string(&builder->rows->lexer, token);
        Branch *child = branch->lengths & length_bit(key) ? branch->first_child : NULL;
        while (child && !(child->step.key.data && slices_equal(child->step.key, key)))
            child = child->sibling;
        if (!child) continue;
        if (child->row == builder->length) blame(builder, child->first_user, token, KEY_TWICE);
        reach(builder, child, token + 1);
    }
}

static bool is_same_step(PathStep a, PathStep b) {
    if (!a.key.data || !b.key.data) return a.key.data == b.key.data && a.index == b.index;
    return slices_equal(a.key, b.key);
}

/* Gives the branch at which the target's path ends. */
static Branch *add_path(Job *job, Branch *branch, const Target *target) {
    for (const PathStep *step = target->path; step < target->path + target->path_length; step++) {
        Branch **child = &branch->first_child;
        while (*child && !is_same_step((*child)->step, *step)) child = &(*child)->sibling;
        if (!*child) {
            *child = job_allocate(job, sizeof(Branch));
            **child = (Branch){*step, target->node, .row = -1};
            branch->lengths |= length_bit(step->key);
        }
        branch = *child;
    }
    return branch;
}

Builder builder_new(Rows *rows, Column *output, Target *targets, const unsigned *rules,
                    size_t rule_count, size_t text_size) {
    Builder builder = {rows, encoder_new(rows->job, &rows->lexer), output, targets, 0,
                       (int64_t)(text_size / SAMPLED_SHARE), job_allocate(rows->job, sizeof(Branch))};
    Rules left = {&builder, rules, rule_count, 0};
    for (int64_t i = 0; i < output->child_count; i++) {
        start_node(&left, targets[i].node = job_allocate(rows->job, sizeof(Node)),
                   &output->children[i]);
        targets[i].end = add_path(rows->job, builder.paths, &targets[i]);
    }
    return builder;
}

/* Buffers that grow by doubling are copied often, and leave holes that the process keeps. */
static void make_room(Column *column, size_t times) {
    Buffer *buffers[] = {column->offsets, column->data};
    for (int i = 0; i < 2; i++)
        if (buffers[i] && buffers[i]->size < MOST_ROOM / times)
            buffer_reserve(buffers[i], buffers[i]->size * times);
    for (int64_t i = 0; i < column->child_count; i++) make_room(&column->children[i], times);
}

void builder_add(Builder *builder) {
    const Lexer *lexer = &builder->rows->lexer;
    if (builder->bytes_to_sample <= 0) {
        make_room(builder->output, SAMPLED_SHARE + SAMPLED_SHARE / 16);
        builder->bytes_to_sample = INT64_MAX;
    }
    builder->bytes_to_sample -= (int64_t)token_text(lexer, first_token(lexer)).size;
    reach(builder, builder->paths, first_token(lexer));
    for (int64_t i = 0; i < builder->output->child_count; i++) {
        const Target *target = &builder->targets[i];
        if (target->end->row != builder->length) continue;
        const Token *value = target->end->value;
        Node *node = target->node;
        if (node->rule & OR_VARIANT)
            node = &node->children[!(kind_of(lexer, value) & node->children->rule)];
        add_value(builder, node, value, builder->length);
    }
    builder->length++;
}

static void refuse_other_case(Rows *rows, const Node *node) {
    if (node->other_case.data && !node->was_found) {
        rows->blamed = node->other_case;
        rows->segment = node->other_case_segment;
        rows->blamed_node = node->number;
        fail(rows->job, OTHER_CASE);
    }
    for (int64_t i = 0; i < node->child_count; i++) refuse_other_case(rows, &node->children[i]);
}

static void end_rows(Column *column, size_t count) {
    memset(buffer_extend(column->validity, count), 1, count);
}

void builder_finish(Builder *builder) {
    for (int64_t i = 0; i < builder->output->child_count; i++) {
        const Node *node = builder->targets[i].node;
        refuse_other_case(builder->rows, node);
        if (node->rule & OR_VARIANT) end_rows(node->column, (size_t)builder->length);
    }
    end_rows(builder->output, (size_t)builder->length);
    pad_deep(builder->output, builder->length);
}
