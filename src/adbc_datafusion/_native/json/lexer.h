/* JSON's grammar. The lexer checks one value and lists its tokens, which all else works from. */
#pragma once

#include "../variant/job.h"

typedef enum {
    TOKEN_NULL,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_STRING,
    TOKEN_ESCAPED, /* a string that holds a backslash */
    TOKEN_OBJECT,  /* each key follows, and after each key its value */
    TOKEN_ARRAY,   /* its elements follow */
} TokenType;

typedef struct {
    uint32_t start, end; /* in the text, with quotes and brackets */
    uint32_t type : 4;
    uint32_t count : 28; /* of this token and all those inside it */
} Token;

typedef struct {
    const uint8_t *text, *end;
    bool takes_nan; /* NaN and Infinity are not JSON, but Python and Spark write them to files */
    Buffer *tokens, *scratch;
    const char *fault;
    const uint8_t *fault_at;
    /* The index: the offsets of quotes, backslashes and control characters, up to `indexed_to`.
     * A value from `value_end` on, if that is set, goes on from `next_mark`. Others start anew. */
    uint32_t *marks, indexed_to;
    const uint32_t *next_mark;
    const uint8_t *value_end;
} Lexer;

/* Gives the end of the value that starts at `at`, or sets the fault and gives NULL. It reads
 * nothing past `lexer->end`, and does not check that strings are UTF-8. */
const uint8_t *lex_value(Lexer *lexer, const uint8_t *at);

/* Makes `lex_value` use vector instructions, if they are wanted and this processor has them.
 * Returns whether it does. */
bool use_vectors(bool wanted);

extern const char ENDS_EARLY[], NO_KEY_HERE[], NO_COLON[], NO_COMMA[], KEY_TWICE[];

Lexer lexer_new(Job *job, bool takes_nan);

/* `text` has at most INT32_MAX bytes. */
static inline void lexer_start(Lexer *lexer, Slice text) {
    lexer->text = text.data;
    lexer->end = text.data + text.size;
    lexer->value_end = NULL;
}

static inline const uint8_t *lexer_fail(Lexer *lexer, const uint8_t *at, const char *fault) {
    lexer->fault = at == lexer->end ? ENDS_EARLY : fault;
    lexer->fault_at = at;
    return NULL;
}

static inline bool is_line_end(uint8_t byte) { return byte == '\n' || byte == '\r'; }

static inline bool is_space(uint8_t byte) {
    return byte <= ' ' && (byte == ' ' || byte == '\t' || is_line_end(byte));
}

static ALWAYS_INLINE const uint8_t *skip_space(const uint8_t *at, const uint8_t *end) {
    while (at < end && is_space(*at)) at++;
    return at;
}

/* Of the value that was last lexed. */
static inline const Token *first_token(const Lexer *lexer) {
    return (const Token *)lexer->tokens->data;
}

static inline const Token *after(const Token *token) { return token + token->count; }

#define FOR_EACH_KEY(key, object) \
    for (const Token *key = (object) + 1, *stop = after(object); key < stop; key = after(key + 1))
#define FOR_EACH_ELEMENT(element, array) \
    for (const Token *element = (array) + 1; element < after(array); element = after(element))

static inline Slice token_text(const Lexer *lexer, const Token *token) {
    return (Slice){lexer->text + token->start, token->end - token->start};
}

/* Half a surrogate pair becomes U+FFFD. */
Slice unescape(Slice text, Buffer *out);

/* A string's value, which lasts until the lexer's scratch is next used. */
static ALWAYS_INLINE Slice token_string(const Lexer *lexer, const Token *token) {
    Slice inside = {lexer->text + token->start + 1, token->end - token->start - 2};
    return UNLIKELY(token->type == TOKEN_ESCAPED) ? unescape(inside, lexer->scratch) : inside;
}
