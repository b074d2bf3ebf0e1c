/* Two stages take turns. The first lists the marks of a few kilobytes with vector instructions. The
 * second checks the grammar from mark to mark, and so never looks inside a plain string. */
#include "lexer.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

const char ENDS_EARLY[] = "it ends too early";
const char NO_KEY_HERE[] = "a key in double quotes was expected";
const char NO_COLON[] = "a colon was expected after a key";
const char NO_COMMA[] = "a comma or a closing bracket was expected";
const char KEY_TWICE[] = "an object has the same key twice";

static const char ESCAPES[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";

#define WORD 64
#define INDEXED_BYTES 4096
/* Follows the last mark, and lies past any text. */
#define NO_MARK UINT32_MAX
static const uint32_t NO_MARKS[] = {NO_MARK};
/* Writing so many marks for each word, some in vain, costs less than a branch for each. */
#define USUAL_MARKS 12

/* A bit for each quote, backslash and control character in WORD bytes. */
typedef uint64_t MarksIn(const uint8_t *word);

static ALWAYS_INLINE uint64_t marks_in_plain_c(const uint8_t *word) {
    uint64_t marks = 0;
    for (int i = 0; i < WORD; i += 8) {
        uint64_t bytes = load_word(word + i), low = bytes & EACH_BYTE(0x7F);
        /* Flipping this bit turns a quote into a space, and keeps control characters below it. */
        uint64_t are_above = (low ^ EACH_BYTE('"' ^ ' ')) + EACH_BYTE(0x7F - ' ');
        uint64_t are_no_slash = (low ^ EACH_BYTE('\\')) + EACH_BYTE(0x7F);
        uint64_t found = ~((are_above & are_no_slash) | bytes) & EACH_BYTE(0x80);
        marks |= found * 0x0002040810204081 >> 56 << i;
    }
    return marks;
}

static ALWAYS_INLINE uint32_t *list_marks(uint32_t *out, uint32_t offset, uint64_t marks) {
    uint32_t *end = out + __builtin_popcountll(marks);
    do {
#pragma GCC unroll 12
        for (int i = 0; i < USUAL_MARKS; i++, marks &= marks - 1) {
            uint32_t mark = offset + (marks ? (uint32_t)__builtin_ctzll(marks) : WORD);
            __asm__("" : "+r"(mark)); /* gathering these into vectors is slower */
            *out++ = mark;
        }
    } while (marks);
    return end;
}

static ALWAYS_INLINE void index_with(Lexer *lexer, uint32_t from, MarksIn marks_in) {
    const uint8_t *text = lexer->text;
    uint32_t size = (uint32_t)(lexer->end - text), *out = lexer->marks;
    uint32_t to = lexer->indexed_to = size - from < INDEXED_BYTES ? size : from + INDEXED_BYTES;
    for (; to - from >= WORD; from += WORD) out = list_marks(out, from, marks_in(text + from));
    if (from < to) {
        uint8_t word[WORD] = {0};
        memcpy(word, text + from, to - from);
        out = list_marks(out, from, marks_in(word) & ~(~0ULL << (to - from)));
    }
    *out = NO_MARK;
}

static void index_in_plain_c(Lexer *lexer, uint32_t from) {
    index_with(lexer, from, marks_in_plain_c);
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

static AVX2 ALWAYS_INLINE uint64_t marks_in_vectors(const uint8_t *word) {
    uint64_t marks = 0;
    for (int i = 0; i < WORD; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(word + i));
        __m256i flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8((char)(0x80 | ('"' ^ ' '))));
        __m256i low = _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(0x80 | (' ' + 1))), flipped);
        __m256i slashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
        marks |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, slashes)) << i;
    }
    return marks;
}

static AVX2 void index_by_vectors(Lexer *lexer, uint32_t from) {
    index_with(lexer, from, marks_in_vectors);
}
#endif

static void (*index_from)(Lexer *lexer, uint32_t from) = index_in_plain_c;

bool use_vectors(bool wanted) {
    index_from = index_in_plain_c;
#if defined(__x86_64__)
    if (wanted && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        index_from = index_by_vectors;
#endif
    return index_from != index_in_plain_c;
}

Lexer lexer_new(Job *job, bool takes_nan) {
    uint32_t *marks = buffer_extend(buffer_new(job), (INDEXED_BYTES + WORD) * sizeof *marks);
    return (Lexer){
        .takes_nan = takes_nan, .tokens = buffer_new(job), .scratch = buffer_new(job), .marks = marks};
}

/* The first mark from `at` on, or the end of the text. The lexer's next mark is the one after. */
static const uint8_t *take_mark(Lexer *lexer, const uint8_t *at) {
    uint32_t offset = (uint32_t)(at - lexer->text);
    while (*lexer->next_mark < offset) lexer->next_mark++;
    for (; *lexer->next_mark == NO_MARK; offset = lexer->indexed_to) {
        if (lexer->text + offset == lexer->end) return lexer->end;
        index_from(lexer, offset);
        lexer->next_mark = lexer->marks;
    }
    return lexer->text + *lexer->next_mark++;
}

/* The UTF-16 unit of the \u escape at `at`, or -1. */
static int unit_at(const uint8_t *at, const uint8_t *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        uint8_t letter = at[i] | 0x20;
        if (!is_digit(at[i]) && (letter < 'a' || letter > 'f')) return -1;
        unit = unit << 4 | (is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return unit;
}

/* `at` is a byte that `take_mark` gave, and no quote. */
static const uint8_t *pass_escape(Lexer *lexer, const uint8_t *at) {
    if (at == lexer->end || *at != '\\')
        return lexer_fail(lexer, at,
                            at < lexer->end && is_line_end(*at)
                                ? "the line ends inside a string"
                                : "a string holds a raw control character");
    if (lexer->end - at >= 2 && memchr(ESCAPES, at[1], 8)) return at + 2;
    if (unit_at(at, lexer->end) >= 0) return at + 6;
    return lexer_fail(lexer, at, "a string holds a bad escape");
}

static __attribute__((noinline)) const uint8_t *pass_any_string(Lexer *lexer,
                                                                const uint8_t *at,
                                                                TokenType *type) {
    *type = TOKEN_STRING;
    for (at++; (at = take_mark(lexer, at)) == lexer->end || *at != '"';) {
        *type = TOKEN_ESCAPED;
        if (!(at = pass_escape(lexer, at))) return NULL;
    }
    return at + 1;
}

/* Most strings are the next two marks. `*mark` is the lexer's next mark, kept in a register. */
static ALWAYS_INLINE const uint8_t *pass_string(Lexer *lexer, const uint8_t *text,
                                                const uint8_t *at, TokenType *type,
                                                const uint32_t **mark) {
    while (UNLIKELY(**mark < (uint32_t)(at - text))) ++*mark;
    if (UNLIKELY(**mark == NO_MARK || (*mark)[1] == NO_MARK || text[(*mark)[1]] != '"')) {
        TokenType found;
        lexer->next_mark = *mark;
        at = pass_any_string(lexer, at, &found);
        *mark = lexer->next_mark;
        *type = found;
        return at;
    }
    *type = TOKEN_STRING;
    *mark += 2;
    return text + (*mark)[-1] + 1;
}

static ALWAYS_INLINE bool starts_with(const uint8_t *at, const uint8_t *end, Slice word) {
    return (size_t)(end - at) >= word.size && memcmp(at, word.data, word.size) == 0;
}

/* NULL if there is no digit. */
static ALWAYS_INLINE const uint8_t *pass_digits(const uint8_t *at, const uint8_t *end) {
    if (at == end || !is_digit(*at)) return NULL;
    for (; end - at >= 8; at += 8) {
        uint64_t word = load_word(at) ^ EACH_BYTE('0');
        uint64_t others = ((word + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80);
        if (others) return at + __builtin_ctzll(others) / 8;
    }
    while (at < end && is_digit(*at)) at++;
    return at;
}

static ALWAYS_INLINE const uint8_t *pass_number(const uint8_t *at, const uint8_t *end,
                                                TokenType *type) {
    *type = TOKEN_INTEGER;
    at += at < end && *at == '-';
    at = at < end && *at == '0' ? at + 1 : pass_digits(at, end);
    if (at && at < end && *at == '.') {
        *type = TOKEN_REAL;
        at = pass_digits(at + 1, end);
    }
    if (at && at < end && (*at | 0x20) == 'e') {
        *type = TOKEN_REAL;
        at++;
        at = pass_digits(at + (at < end && (*at == '+' || *at == '-')), end);
    }
    return at;
}

static const uint8_t *pass_word(Lexer *lexer, const uint8_t *at, TokenType *type) {
#define PASS(word, its_type) \
    if (starts_with(at, lexer->end, LITERAL(word))) return *type = its_type, at + strlen(word)
    PASS("null", TOKEN_NULL);
    PASS("true", TOKEN_TRUE);
    PASS("false", TOKEN_FALSE);
    if (lexer->takes_nan) {
        PASS("NaN", TOKEN_REAL);
        PASS("Infinity", TOKEN_REAL);
        PASS("-Infinity", TOKEN_REAL);
    }
#undef PASS
    return lexer_fail(lexer, at, "a value was expected");
}

/* Moves to the next byte that is no space, and gives it, or 0 at the end. */
static ALWAYS_INLINE uint8_t peek(const uint8_t **at, const uint8_t *end) {
    if (UNLIKELY(*at == end || **at <= ' ') && (*at = skip_space(*at, end)) == end) return 0;
    return **at;
}

const uint8_t *lex_value(Lexer *lexer, const uint8_t *at) {
    const uint8_t *text = lexer->text, *end = lexer->end, *start;
    Buffer *buffer = lexer->tokens;
    Token *tokens = (Token *)buffer->data;
    size_t count = 0, room = buffer->capacity / sizeof(Token);
    /* The innermost open container. Until it closes, its `end` is the one around it. */
    uint32_t open = 0;
    int depth = 0;
    int closer = 0;
    TokenType type;
    bool goes_on = lexer->value_end && at >= lexer->value_end;
    const uint32_t *mark = goes_on ? lexer->next_mark : NO_MARKS;
    lexer->value_end = NULL;
    for (;;) {
        if (UNLIKELY(room - count < 2)) {
            buffer->size = count * sizeof(Token);
            buffer_grow(buffer, 2 * sizeof(Token));
            tokens = (Token *)buffer->data;
            room = buffer->capacity / sizeof(Token);
        }
        if (closer == '}') {
            if (UNLIKELY(peek(&at, end) != '"')) return lexer_fail(lexer, at, NO_KEY_HERE);
            if (UNLIKELY(!(at = pass_string(lexer, text, start = at, &type, &mark))))
                return NULL;
            tokens[count++] = (Token){(uint32_t)(start - text), (uint32_t)(at - text), type, 1};
            if (UNLIKELY(peek(&at, end) != ':')) return lexer_fail(lexer, at, NO_COLON);
            at++;
        }
        uint8_t first = peek(&at, end);
        start = at;
        if (first == '"') {
            if (UNLIKELY(!(at = pass_string(lexer, text, at, &type, &mark)))) return NULL;
        } else if (first == '{' || first == '[') {
            if (UNLIKELY(depth == MAX_DEPTH))
                return lexer_fail(lexer, at, "it is nested past the limit of 1000 levels");
            type = first == '{' ? TOKEN_OBJECT : TOKEN_ARRAY;
            at++;
            if (peek(&at, end) != first + 2) {
                tokens[count] = (Token){(uint32_t)(start - text), open, type, 0};
                open = (uint32_t)count++;
                closer = first + 2;
                depth++;
                continue;
            }
            at++;
        } else if (!(at = pass_number(start, end, &type))) {
            TokenType word;
            if (!(at = pass_word(lexer, start, &word))) return NULL;
            type = word;
        }
        tokens[count++] = (Token){(uint32_t)(start - text), (uint32_t)(at - text), type, 1};
        for (;; depth--) {
            if (depth == 0) {
                lexer->next_mark = mark;
                return lexer->value_end = at;
            }
            uint8_t next = peek(&at, end);
            if (UNLIKELY(next != ',' && next != closer)) return lexer_fail(lexer, at, NO_COMMA);
            at++;
            if (next == ',') break;
            Token closed = tokens[open];
            tokens[open] = (Token){closed.start, (uint32_t)(at - text), closed.type,
                                   (uint32_t)(count - open)};
            open = closed.end;
            closer = tokens[open].type == TOKEN_OBJECT ? '}' : ']';
        }
    }
}

static void put_code_point(Buffer *out, int point) {
    static const uint8_t LEADS[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    put_byte(out, (uint8_t)(LEADS[more] | point >> 6 * more));
    while (more--) put_byte(out, 0x80 | (point >> 6 * more & 0x3F));
}

Slice unescape(Slice text, Buffer *out) {
    out->size = 0;
    for (const uint8_t *at = text.data, *end = at + text.size;;) {
        const uint8_t *escape = find_json_special(at, end);
        put_bytes(out, at, (size_t)(escape - at));
        if (escape == end) return buffer_from(out, 0);
        int point = unit_at(escape, end), low;
        at = escape + (point < 0 ? 2 : 6);
        if (point < 0) {
            point = MEANINGS[strchr(ESCAPES, escape[1]) - ESCAPES];
        } else if (point >> 10 == 0x36 && (low = unit_at(at, end)) >> 10 == 0x37) {
            point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
            at += 6;
        } else if (point >> 11 == 0x1B) {
            point = 0xFFFD;
        }
        put_code_point(out, point);
    }
}
