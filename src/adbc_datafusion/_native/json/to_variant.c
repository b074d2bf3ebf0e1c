/* Tokens to a variant. Numbers get Spark's types: an integer, else a decimal if it has no exponent
 * and at most 38 digits, else a double. */
#include <stdlib.h>

#include "../variant/numbers.h"
#include "values.h"

/* Up to this many fields are sorted by insertion. */
#define FEW_FIELDS 32

typedef struct {
    uint64_t prefix; /* the key's first bytes, which settle most comparisons */
    Slice key;
    Member member;
} Sortable;

static void write_number(Buffer *out, Slice text, Buffer *scratch) {
    Numeral numeral;
    const uint8_t *end = scan_numeral(text.data, text.data + text.size, &numeral);
    Decimal decimal = {0, (int)numeral.fraction.size};
    if (end != numeral.fraction.data + numeral.fraction.size || decimal.scale > MAX_DIGITS ||
        !numeral_to_scale(&numeral, decimal.scale, &decimal.unscaled)) {
        double real = real_of(text, scratch);
        write_primitive(out, TYPE_DOUBLE, &real, sizeof real);
    } else if (decimal.scale == 0 && decimal.unscaled == (int64_t)decimal.unscaled) {
        write_integer(out, (int64_t)decimal.unscaled);
    } else {
        write_decimal(out, decimal, precision_of(decimal));
    }
}

static inline int compare_sortables(const void *left, const void *right) {
    const Sortable *a = left, *b = right;
    if (a->prefix != b->prefix) return a->prefix < b->prefix ? -1 : 1;
    return compare_slices(a->key, b->key);
}

/* False if a key comes twice. */
static bool sort_members(Encoder *encoder, Opening opening) {
    Buffer *stack = encoder->writer.members, *scratch = encoder->lexer->scratch;
    Member *members = (Member *)(stack->data + opening.members);
    size_t count = (stack->size - opening.members) / sizeof(Member);
    scratch->size = 0;
    Sortable *sorted = buffer_extend(scratch, count * sizeof(Sortable));
    buffer_reserve(encoder->keys.bytes, 8); /* so that a word can be loaded from any key */
    for (size_t i = 0; i < count; i++) {
        Slice key = keys_at(&encoder->keys, members[i].id);
        uint64_t past_key = key.size < 8 ? UINT64_MAX >> 8 * key.size : 0;
        Sortable next = {__builtin_bswap64(load_word(key.data)) & ~past_key, key, members[i]};
        size_t place = i;
        for (; count <= FEW_FIELDS && place && compare_sortables(&next, &sorted[place - 1]) < 0;
             place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = next;
    }
    if (count > FEW_FIELDS) qsort(sorted, count, sizeof(Sortable), compare_sortables);
    for (size_t i = 0; i < count; i++) {
        members[i] = sorted[i].member;
        if (i && members[i].id == members[i - 1].id) return false;
    }
    return true;
}

static bool write_container(Encoder *encoder, const Token *container);

/* False if an object has a key twice. */
static ALWAYS_INLINE bool write_value(Encoder *encoder, const Token *value) {
    const Lexer *lexer = encoder->lexer;
    Buffer *out = encoder->writer.out;
    Slice text = token_text(lexer, value);
    switch (value->type) {
    case TOKEN_NULL: write_constant(out, TYPE_NULL); break;
    case TOKEN_TRUE: write_constant(out, TYPE_TRUE); break;
    case TOKEN_FALSE: write_constant(out, TYPE_FALSE); break;
    case TOKEN_STRING:
    case TOKEN_ESCAPED: write_string(out, token_string(lexer, value)); break;
    case TOKEN_OBJECT:
    case TOKEN_ARRAY: return write_container(encoder, value);
    default:
        if (value->type == TOKEN_INTEGER && text.size <= 18) write_integer(out, integer_of(text));
        else write_number(out, text, lexer->scratch);
    }
    return true;
}

static bool write_container(Encoder *encoder, const Token *container) {
    Writer *writer = &encoder->writer;
    Opening opening = begin_container(writer);
    bool is_object = container->type == TOKEN_OBJECT;
    FOR_EACH_ELEMENT(value, container) {
        uint32_t id = 0;
        if (is_object) id = keys_add(&encoder->keys, token_string(encoder->lexer, value++));
        add_member(writer, opening, id);
        if (!write_value(encoder, value)) return false;
    }
    if (is_object && !sort_members(encoder, opening)) return false;
    close_container(writer, opening, is_object);
    return true;
}

Encoder encoder_new(Job *job, const Lexer *lexer) {
    return (Encoder){lexer, {NULL, buffer_new(job)}, keys_new(job)};
}

const char *add_variant(Encoder *encoder, const Token *value, Column *variants) {
    if (!is_utf8(token_text(encoder->lexer, value))) return "it is not UTF-8";
    Buffer *out = encoder->writer.out = variants->children[1].data;
    size_t start = out->size;
    keys_clear(&encoder->keys);
    encoder->writer.members->size = 0;
    if (!write_value(encoder, value)) {
        out->size = start;
        return KEY_TWICE;
    }
    end_variant_row(variants, &encoder->keys);
    return NULL;
}
