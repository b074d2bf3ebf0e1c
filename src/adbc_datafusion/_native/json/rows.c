#include "rows.h"

const char NO_RECORDS[] = "no records", TOO_LONG[] = "too long";

/* A fault this near the end of an open segment may be a word or an escape that was cut. */
#define LONGEST_WORD 12
/* So that a bad line of many rows can be left out whole, lines up to this are checked first. */
#define LONGEST_CHECKED_LINE (16 << 20)
#define OFF_PATH UINT8_MAX

typedef struct {
    uint8_t closer;
    uint8_t matched; /* how many keys of the path lead here, or OFF_PATH */
    uint8_t has_members, has_next_key;
} Level;

typedef enum { PASSED, ROW, NEEDS_MORE } Step;

static bool is_one_of(uint8_t byte, const char *bytes) { return byte && strchr(bytes, byte); }

static bool is_opener(uint8_t byte) { return byte == '{' || byte == '['; }

static bool has_mark(const uint8_t *at, const uint8_t *end) {
    return end - at >= 3 && at[0] == 0xEF && at[1] == 0xBB && at[2] == 0xBF;
}

static const uint8_t *line_end_from(const uint8_t *at, const uint8_t *end) {
    while (at < end && !is_line_end(*at)) at++;
    return at;
}

static _Noreturn void fail_at(Rows *rows, const uint8_t *at, const char *reason) {
    rows->blamed = (Slice){at, 0};
    rows->blamed_node = rows->levels->size ? INSIDE_DOCUMENT : AT_TOP;
    fail(rows->job, reason);
}

static bool ran_out(const Rows *rows, const uint8_t *at) {
    return rows->is_open && rows->lexer.end - at < LONGEST_WORD;
}

static bool has_key_twice(Rows *rows, const Token *value) {
    for (const Token *object = value; object < after(value); object++) {
        if (object->type != TOKEN_OBJECT) continue;
        keys_clear(&rows->keys);
        uint32_t count = 0;
        FOR_EACH_KEY(key, object)
            if (keys_add(&rows->keys, token_string(&rows->lexer, key)) != count++) return true;
    }
    return false;
}

/* Why the value that was just lexed is no row, or NULL. */
static const char *objection(Rows *rows, bool lacks_path) {
    const Token *value = first_token(&rows->lexer);
    if (lacks_path) return NO_RECORDS;
    if (value->type != TOKEN_OBJECT && !rows->layout.takes_any_value)
        return "an object was expected";
    if (!rows->layout.skips) return NULL;
    /* These fail only a query that uses them, but all queries must skip the same rows. */
    if (!is_utf8(token_text(&rows->lexer, value))) return "it is not UTF-8";
    return has_key_twice(rows, value) ? KEY_TWICE : NULL;
}

static Step leave_out(Rows *rows, const uint8_t *at, const char *reason) {
    if (!rows->layout.skips) fail_at(rows, at, reason);
    rows->skipped++;
    return PASSED;
}

static Step enter(Rows *rows, const uint8_t *opener, uint8_t matched) {
    if (rows->levels->size == MAX_DEPTH * sizeof(Level))
        fail_at(rows, opener, "it is nested past the limit of 1000 levels");
    put_bytes(rows->levels, &(Level){*opener + 2, matched, false, false}, sizeof(Level));
    rows->at = opener + 1;
    return PASSED;
}

/* After a fault inside a document, nothing says where the next row starts. */
static Step fail_inside(Rows *rows) {
    if (ran_out(rows, rows->lexer.fault_at)) return NEEDS_MORE;
    fail_at(rows, rows->lexer.fault_at, rows->lexer.fault);
}

/* Passes the comma and the key before a member's value, and says how far it lies on the path. */
static const uint8_t *pass_to_value(Rows *rows, const Level *level, uint8_t *matched) {
    Lexer *lexer = &rows->lexer;
    const uint8_t *at = rows->at, *end = lexer->end;
    if (level->has_members) {
        if (at == end || *at != ',') return lexer_fail(lexer, at, NO_COMMA);
        at = skip_space(at + 1, end);
    }
    *matched = level->matched;
    if (level->closer == '}') {
        if (at == end || *at != '"') return lexer_fail(lexer, at, NO_KEY_HERE);
        if (!(at = lex_value(lexer, at))) return NULL;
        Slice key = token_string(lexer, first_token(lexer));
        bool is_next =
            *matched < rows->layout.path_length && slices_equal(key, rows->layout.path[*matched]);
        *matched = is_next ? *matched + 1 : OFF_PATH;
        at = skip_space(at, end);
        if (at == end || *at != ':') return lexer_fail(lexer, at, NO_COLON);
        at = skip_space(at + 1, end);
    }
    return at < end ? at : lexer_fail(lexer, at, ENDS_EARLY);
}

static Step step_inside(Rows *rows) {
    Level *level = (Level *)(rows->levels->data + rows->levels->size) - 1;
    if (rows->at < rows->lexer.end && *rows->at == level->closer) {
        rows->levels->size -= sizeof(Level);
        rows->at++;
        bool lacks_path =
            level->closer == '}' && level->matched != OFF_PATH && !level->has_next_key;
        return lacks_path ? leave_out(rows, rows->at - 1, NO_RECORDS) : PASSED;
    }
    uint8_t matched;
    const uint8_t *start = pass_to_value(rows, level, &matched), *end = NULL;
    if (!start) return fail_inside(rows);
    size_t length = rows->layout.path_length;
    bool is_element = level->closer == ']' && matched == length;
    bool is_entered = matched == length ? !is_element && *start == '[' : is_opener(*start);
    if (!is_entered) {
        if (!(end = lex_value(&rows->lexer, start))) return fail_inside(rows);
        if (ran_out(rows, end)) return NEEDS_MORE;
    }
    level->has_members = true;
    level->has_next_key |= matched != OFF_PATH;
    if (is_entered) return enter(rows, start, matched);
    rows->at = end;
    if (matched == OFF_PATH || (*start == 'n' && !is_element)) return PASSED;
    const char *reason = objection(rows, matched < length);
    return reason ? leave_out(rows, start, reason) : ROW;
}

/* Whether the line from `start` to `line_end` looks like the first of several that hold one value,
 * and not like a line that was cut short. */
static bool goes_on(const uint8_t *start, const uint8_t *line_end, const uint8_t *end) {
    const uint8_t *last = line_end - 1, *next = skip_space(line_end, end);
    if (next == end) return false;
    while (is_space(*last)) last--;
    bool is_indented = !is_line_end(next[-1]);
    return is_one_of(*next, ",]}") || (is_one_of(*last, "{[,:") && (is_indented || *start == '['));
}

/* Where reading goes on after the bad value at `start`. All before `from` belongs to that value. */
static const uint8_t *pass_bad_value(const uint8_t *start, const uint8_t *from,
                                     const uint8_t *end) {
    const uint8_t *at = from;
    for (; at < end && !is_line_end(*at); at++) {
        bool is_next_of_joined = *at == '}' && end - at > 4 && memcmp(at + 1, start, 4) == 0;
        if (is_next_of_joined && *start == '{') return at + 1;
    }
    if (from > start || !goes_on(start, at, end)) return at;
    while ((at = skip_space(at, end)) < end && (!is_line_end(at[-1]) || is_one_of(*at, ",]}")))
        at = line_end_from(at, end);
    return at;
}

/* The lexer holds a fault of the top-level value at `rows->at`. */
static Step reject(Rows *rows, const uint8_t *from) {
    const Lexer *lexer = &rows->lexer;
    const uint8_t *start = rows->at, *end = lexer->end;
    if (ran_out(rows, lexer->fault_at)) return NEEDS_MORE;
    if (rows->layout.skips) {
        const uint8_t *next = pass_bad_value(start, from, end);
        if (ran_out(rows, skip_space(next, end))) return NEEDS_MORE;
        rows->at = next;
        return leave_out(rows, start, lexer->fault);
    }
    const uint8_t *line_end = line_end_from(start, end), *next = skip_space(line_end, end);
    bool is_before_row = next == end || (*next == '{' && !goes_on(start, line_end, end));
    if (from == start && lexer->fault_at >= line_end && is_before_row)
        fail_at(rows, line_end, "the line ends inside a value");
    fail_at(rows, lexer->fault_at, lexer->fault);
}

/* Whether to take the rows out of the container at `rows->at` one by one. `value_end` is what
 * lexing it gave. */
static bool is_document(const Rows *rows, const uint8_t *value_end) {
    const uint8_t *start = rows->at, *end = rows->lexer.end;
    const uint8_t *stop = value_end ? value_end : rows->lexer.fault_at;
    if (rows->layout.keeps_arrays && !memchr(start, '\n', (size_t)(stop - start))) return false;
    if (value_end || (end - start > LONGEST_CHECKED_LINE && ran_out(rows, stop))) return true;
    const uint8_t *line_end = line_end_from(start, stop);
    return line_end < stop && goes_on(start, line_end, end);
}

static Step step_at_top(Rows *rows) {
    Lexer *lexer = &rows->lexer;
    const Layout *layout = &rows->layout;
    const uint8_t *start = rows->at, *end = lexer->end;
    if (has_mark(start, end)) {
        rows->at += 3;
        return PASSED;
    }
    bool holds_rows = layout->path_length ? is_opener(*start) : *start == '[';
    if (holds_rows && !layout->keeps_arrays && !layout->skips) return enter(rows, start, 0);
    const uint8_t *value_end = lex_value(lexer, start), *next = value_end;
    if (holds_rows && is_document(rows, value_end)) return enter(rows, start, 0);
    if (!value_end) return reject(rows, start);

    while (next < end && (*next == ' ' || *next == '\t')) next++;
    if (ran_out(rows, next)) return NEEDS_MORE;
    if (next < end && !is_line_end(*next) &&
        !(is_opener(*start) && (is_opener(*next) || has_mark(next, end)))) {
        lexer_fail(lexer, next, "more text follows the value");
        return reject(rows, next);
    }
    rows->at = next;
    const char *reason = objection(rows, layout->path_length > 0);
    return reason ? leave_out(rows, start, reason) : ROW;
}

void rows_init(Rows *rows, Job *job) {
    rows->job = job;
    rows->lexer = lexer_new(job, true);
    rows->levels = buffer_new(job);
    rows->keys = keys_new(job);
}

void rows_start(Rows *rows, Slice text, size_t offset, Slice levels, bool is_open) {
    if (text.size > INT32_MAX || offset > text.size || levels.size % sizeof(Level) ||
        levels.size > MAX_DEPTH * sizeof(Level))
        fail(rows->job, TOO_LARGE);
    lexer_start(&rows->lexer, text);
    rows->at = text.data + offset;
    rows->is_open = is_open;
    rows->levels->size = 0;
    put_slice(rows->levels, levels);
}

bool rows_next(Rows *rows) {
    const uint8_t *end = rows->lexer.end;
    for (;;) {
        const uint8_t *before = rows->at;
        rows->at = skip_space(before, end);
        if (rows->at == end && (rows->is_open || !rows->levels->size)) {
            /* A CR stays with the LF that may follow it, so that they count as one line end. */
            rows->at -= rows->is_open && before < end && end[-1] == '\r';
            return false;
        }
        Step step = rows->levels->size ? step_inside(rows) : step_at_top(rows);
        if (step == NEEDS_MORE && (size_t)(end - rows->at) > rows->layout.longest + LONGEST_WORD)
            fail_at(rows, rows->at, TOO_LONG);
        if (step != PASSED) return step == ROW;
    }
}

/* No string holds a line end, and inside a container two values never meet without a comma. */
static bool is_break(Slice text, size_t at) {
    if (!is_line_end(text.data[at - 1]) || is_one_of(text.data[at], " \t\r\n,:]}")) return false;
    while (at && is_space(text.data[at - 1])) at--;
    return at && !is_one_of(text.data[at - 1], ",:[{");
}

void find_breaks(Slice text, size_t *first, size_t *last) {
    *first = *last = 0;
    if (!memchr(text.data, '\n', text.size) && !memchr(text.data, '\r', text.size)) return;
    for (size_t at = 1; at < text.size && !*first; at++)
        if (is_break(text, at)) *first = at;
    for (size_t at = text.size - 1; *first && !*last; at--)
        if (is_break(text, at)) *last = at;
}

size_t count_lines(Slice text) {
    size_t count = text.size && is_line_end(text.data[text.size - 1]);
    /* In runs whose count fits a byte, which compilers turn into vector instructions. */
    for (size_t start = 0; start + 1 < text.size; start += 240) {
        const uint8_t *run = text.data + start;
        size_t length = text.size - 1 - start < 240 ? text.size - 1 - start : 240;
        uint8_t found = 0;
        for (size_t i = 0; i < length; i++)
            found += (run[i] == '\n') | ((run[i] == '\r') & (run[i + 1] != '\n'));
        count += found;
    }
    return count;
}
