/* What the tokens of a lexed value mean. */
#pragma once

#include "../variant/encode.h"
#include "lexer.h"

/* `Kind` in _json/kinds.py, which says what each means. */
enum {
    JSON_NULL = 1 << 0,
    JSON_BOOLEAN = 1 << 1,
    JSON_INTEGER = 1 << 2,
    JSON_LONG = 1 << 3,
    JSON_HUGE = 1 << 4,
    JSON_VAST = 1 << 5,
    JSON_FLOAT = 1 << 6,
    JSON_STRING = 1 << 7,
    JSON_OBJECT = 1 << 8,
    JSON_ARRAY = 1 << 9,
    JSON_DATE = 1 << 10,
    JSON_TIME = 1 << 11,
    JSON_TIMESTAMP = 1 << 12,
    JSON_ZONED = 1 << 13,
    JSON_NANOS = 1 << 14,
    JSON_FAR = 1 << 15,
};

unsigned integer_kind(Slice number);
/* Of a string's value: the kinds of an ISO date or time, or else JSON_STRING. */
unsigned time_kinds(Slice text);

static inline unsigned kind_of(const Lexer *lexer, const Token *token) {
    static const unsigned BY_TYPE[] = {
        [TOKEN_NULL] = JSON_NULL,     [TOKEN_TRUE] = JSON_BOOLEAN,  [TOKEN_FALSE] = JSON_BOOLEAN,
        [TOKEN_REAL] = JSON_FLOAT,    [TOKEN_STRING] = JSON_STRING, [TOKEN_ESCAPED] = JSON_STRING,
        [TOKEN_OBJECT] = JSON_OBJECT, [TOKEN_ARRAY] = JSON_ARRAY,
    };
    return token->type == TOKEN_INTEGER ? integer_kind(token_text(lexer, token))
                                        : BY_TYPE[token->type];
}

/* The number must fit. */
static inline int64_t integer_of(Slice number) {
    bool negative = number.data[0] == '-';
    uint64_t magnitude = 0;
    for (size_t i = negative; i < number.size; i++)
        magnitude = magnitude * 10 + (number.data[i] - '0');
    return (int64_t)(negative ? -magnitude : magnitude);
}

double real_of(Slice number, Buffer *scratch);

typedef struct {
    const Lexer *lexer;
    Writer writer;
    KeySet keys;
} Encoder;

Encoder encoder_new(Job *job, const Lexer *lexer);
/* Adds the value as a row of `variants`. If it cannot be one, adds nothing and says why. */
const char *add_variant(Encoder *encoder, const Token *value, Column *variants);
