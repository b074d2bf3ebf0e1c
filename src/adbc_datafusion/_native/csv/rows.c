// Finds where rows and fields end.
#include <stdlib.h>

#include "tokenizer.h"

#define TILE_BYTES (24 * 1024)

typedef struct {
  size_t rows;
  uint32_t state;
} Indexed;

size_t rows_count_lines(const Dialect *dialect, Span input) {
  const uint8_t line_feed = line_feed_of(dialect), carriage_return = carriage_return_of(dialect);
  size_t lines = 0;
  bool after_return = false;
  for (const uint8_t *at = input.begin; at < input.end; at++) {
    lines += *at == carriage_return || (*at == line_feed && !after_return);
    after_return = *at == carriage_return;
  }
  return lines;
}

// Takes in one word's row ends. `feeds` and `returns` are its line ends, also those in quotes.
INLINE void note_ends(RowEnds *ends, size_t at, uint64_t row_ends, uint64_t feeds, uint64_t returns,
                      uint64_t *after_return) {
  ends->lines += (size_t)__builtin_popcountll(returns | (feeds & ~(returns << 1 | *after_return)));
  *after_return = returns >> 63;
  if (UNLIKELY(!ends->first) && row_ends) ends->first = at + (size_t)__builtin_ctzll(row_ends) + 1;
  // A branch here could not be predicted.
  const size_t last =
      (at + WORD - (size_t)__builtin_clzll(row_ends | 1)) & (0 - (size_t)!!row_ends);
  ends->last = last > ends->last ? last : ends->last;
}

INLINE RowEnds find_ends(const Dialect *dialect, bool common, Span input, uint32_t state,
                         Instructions cpu) {
  Syntax syntax;
  syntax_init(&syntax, dialect);
  const size_t size = span_size(input);
  RowEnds ends = {.state = state};
  uint64_t after_return = 0;
  size_t at = 0;
  if (!size) return ends;
  for (; size - at > WORD; at += WORD) {
    const uint8_t *word = input.begin + at;
    __builtin_prefetch(word + 16 * WORD);  // another core has just written the text
    const uint64_t feeds = cpu.match(word, &syntax.line_feed);
    const uint64_t returns = cpu.match(word, &syntax.carriage_return);
    const Tokens tokens = tokenize_word(&syntax, common, word, state, cpu);
    state = tokens.state;
    note_ends(&ends, at, tokens.row_ends, feeds, returns, &after_return);
  }

  uint8_t word[WORD] = {0};
  memcpy(word, input.begin + at, size - at);
  const uint64_t present = ~(uint64_t)0 >> (WORD - (size - at));
  Tokens tokens = tokenize_bytes(dialect, word, size - at, state);
  // A last CR may be half of a CR LF.
  if (dialect->terminator == ABSENT && input.end[-1] == '\r') tokens.row_ends &= present >> 1;
  note_ends(&ends, at, tokens.row_ends, cpu.match(word, &syntax.line_feed) & present,
            cpu.match(word, &syntax.carriage_return) & present, &after_return);
  ends.state = tokens.state;
  return ends;
}

INLINE Indexed index_fields(Tile *tile, const Dialect *dialect, bool common, size_t size,
                            Instructions cpu) {
  Syntax syntax;
  syntax_init(&syntax, dialect);
  const uint8_t *text = tile->text;
  uint32_t *restrict starts = tile->starts, *restrict row_ends = tile->row_ends;
  uint32_t state = AT_ROW, fields = 0, stray = 0;
  uint64_t escapes = 0, quoted_line_ends = 0;
  size_t rows = 0;
  *starts++ = 0;
  for (uint32_t at = 0; at < size; at += WORD) {
    const Tokens tokens = LIKELY(size - at >= WORD)
                              ? tokenize_word(&syntax, common, text + at, state, cpu)
                              : tokenize_bytes(dialect, text + at, size - at, state);
    state = tokens.state;
    escapes |= tokens.escapes;
    quoted_line_ends |= tokens.quoted_line_ends;

    // Writing a fixed number of items, some in vain, costs less than a branch for each.
    const uint32_t count = (uint32_t)__builtin_popcountll(tokens.separators);
    uint64_t left = tokens.separators;
    uint32_t *out = starts + fields;
    do {
#pragma GCC unroll 14
      for (int i = 0; i < 14; i++) {
        uint32_t start = at + 1 + cpu.lowest_bit(left);
        __asm__("" : "+r"(start));  // gathering these into vectors is slower
        *out++ = start;
        left &= left - 1;
      }
    } while (left);

    left = tokens.row_ends;
    if (UNLIKELY(tokens.strays | stray)) {
      uint64_t strays = tokens.strays;
      for (; left; left &= left - 1, stray = 0) {
        const uint64_t through = left ^ (left - 1);
        if (strays & through) stray = HAS_STRAY;
        strays &= ~through;
        row_ends[rows++] = (fields + __builtin_popcountll(tokens.separators & through)) | stray;
      }
      if (strays) stray = HAS_STRAY;
    } else {
      do {
        row_ends[rows] = fields + __builtin_popcountll(tokens.separators & (left ^ (left - 1)));
        rows += left != 0;
        left &= left - 1;
      } while (left);
    }
    fields += count;
  }
  tile->verbatim = !escapes;
  tile->multiline = quoted_line_ends;
  return (Indexed){rows, state};
}

INLINE bool copy_text(uint8_t *restrict to, const uint8_t *restrict from, size_t size) {
  uint8_t all = 0;
  for (size_t i = 0; i < size; i++) all |= to[i] = from[i];
  return all < 0x80;
}

// The loops above, compiled once for each set of instructions.
typedef struct {
  RowEnds (*find_ends)(const Dialect *, Span, uint32_t);
  Indexed (*index_fields)(Tile *, const Dialect *, size_t);
  bool (*copy_text)(uint8_t *, const uint8_t *, size_t);
} Loops;

#define INSTRUCTIONS(set) ((Instructions){match_##set, running_xor_##set, lowest_bit_##set})
#define DEFINE_LOOPS(set, target)                                                             \
  target static RowEnds find_ends_##set(const Dialect *dialect, Span input, uint32_t state) { \
    return is_common(dialect) ? find_ends(dialect, true, input, state, INSTRUCTIONS(set))     \
                              : find_ends(dialect, false, input, state, INSTRUCTIONS(set));   \
  }                                                                                           \
  target static Indexed index_fields_##set(Tile *tile, const Dialect *dialect, size_t size) { \
    return is_common(dialect) ? index_fields(tile, dialect, true, size, INSTRUCTIONS(set))    \
                              : index_fields(tile, dialect, false, size, INSTRUCTIONS(set));  \
  }                                                                                           \
  target static bool copy_text_##set(uint8_t *to, const uint8_t *from, size_t size) {         \
    return copy_text(to, from, size);                                                         \
  }                                                                                           \
  static const Loops set##_loops = {find_ends_##set, index_fields_##set, copy_text_##set};

DEFINE_LOOPS(baseline, )
#ifdef WIDE_TARGET
DEFINE_LOOPS(wide, WIDE_TARGET)
#endif

static const Loops *loops = &baseline_loops;

void rows_choose_instructions(bool baseline) {
  loops = &baseline_loops;
#ifdef WIDE_TARGET
  if (!baseline && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("pclmul")) {
    loops = &wide_loops;
  }
#else
  (void)baseline;
#endif
}

RowEnds rows_find_ends(const Dialect *dialect, Span input, uint32_t state) {
  RowEnds ends = loops->find_ends(dialect, input, state ^ AT_ROW);
  ends.state ^= AT_ROW;
  if (!ends.first) return (RowEnds){.state = ends.state};
  if (dialect->terminator == ABSENT && ends.first < ends.last &&
      memcmp(input.begin + ends.first - 1, "\r\n", 2) == 0) {
    ends.first++;
  }
  ends.lines -= rows_count_lines(dialect, (Span){input.begin, input.begin + ends.first}) +
                rows_count_lines(dialect, (Span){input.begin + ends.last, input.end});
  return ends;
}

void tile_free(Tile *tile) {
  free(tile->text);
  free(tile->starts);
  free(tile->rows);
  free(tile->row_ends);
  free(tile->padded_rows);
  *tile = (Tile){0};
}

static bool tile_reserve(Tile *tile, size_t size) {
  if (size <= tile->capacity) return true;
  tile_free(tile);
  const size_t items = size + 2 * PADDING;
  tile->text = malloc(items);
  tile->starts = malloc(items * sizeof(uint32_t));
  tile->rows = malloc(items * sizeof(uint32_t));
  tile->row_ends = malloc(items * sizeof(uint32_t));
  tile->padded_rows = malloc(items * sizeof(uint32_t));
  if (!tile->text || !tile->starts || !tile->rows || !tile->row_ends || !tile->padded_rows) {
    return false;
  }
  tile->capacity = size;
  return true;
}

static bool is_no_row(const Tile *tile, const Dialect *dialect, uint32_t width, Span row,
                      uint32_t fields) {
  if (fields == 1) {
    if (row.begin == row.end) {
      const bool half_of_line_end = dialect->terminator == ABSENT && row.begin > tile->text &&
                                    memcmp(row.begin - 1, "\r\n", 2) == 0;
      if (half_of_line_end) return true;
    } else if (*row.begin == dialect->comment) {
      return true;
    }
    if (dialect->postgres && span_size(row) == 2 && memcmp(row.begin, "\\.", 2) == 0) return true;
    // With one column, a blank line is how a null is written.
    if (width > 1 && span_size(span_trim(row)) == 0) return true;
    // DOS ended a file with Ctrl-Z.
    if (span_size(row) == 1 && *row.begin == 0x1A) return true;
  }
  return dialect->skip_empty_rows && span_size(row) == fields - 1;
}

static bool is_blank(const Dialect *dialect, Span field) {
  field_unwrap(dialect, &field);
  while (field.begin < field.end && memchr(" \t\r\n", *field.begin, 4)) field.begin++;
  return field.begin == field.end;
}

// The byte at `end` must be readable.
INLINE uint32_t last_three_bytes(const uint8_t *end) {
  uint32_t bytes;
  memcpy(&bytes, end - 3, sizeof bytes);
  return bytes & 0xFFFFFF;
}

static bool is_header(Span row, Span header) {
  if (span_size(row) == span_size(header) + 3 && !memcmp(row.begin, "\xEF\xBB\xBF", 3)) {
    row.begin += 3;
  }
  return span_size(row) == span_size(header) && row.begin < row.end &&
         !memcmp(row.begin, header.begin, span_size(row));
}

static void select_rows(Tile *tile, const Dialect *dialect, uint32_t width, Span header,
                        size_t row_count) {
  const uint32_t *starts = tile->starts, *row_ends = tile->row_ends;
  const uint8_t *text = tile->text;
  const bool width_decides = width > 1 && !dialect->skip_empty_rows && !dialect->pad_short_rows;
  // Nearly every row differs from the header in its last three bytes.
  const uint32_t header_end = span_size(header) >= 3 ? last_three_bytes(header.end) : UINT32_MAX;
  uint32_t *rows = tile->rows;
  size_t kept = 0;
  for (uint32_t i = 0, first = 0, end; i < row_count; i++, first = end) {
    end = row_ends[i] & ~HAS_STRAY;
    if (LIKELY(row_ends[i] - first == width && width_decides && starts[end] > 3 &&
               last_three_bytes(text + starts[end] - 1) != header_end)) {
      rows[kept++] = first;
      continue;
    }
    const Span row = {tile->text + starts[first], tile->text + starts[end] - 1};
    const uint32_t fields = end - first;
    if (is_no_row(tile, dialect, width, row, fields)) continue;
    const bool stray = row_ends[i] & HAS_STRAY;
    const bool fits = fields == width || (dialect->pad_short_rows && fields < width) ||
                      (dialect->trailing_delimiter && fields == width + 1 &&
                       is_blank(dialect, (Span){text + starts[end - 1], row.end}));
    if (is_header(row, header)) {
      tile->repeated_headers++;
    } else if (width == ANY_WIDTH || (fits && !stray)) {
      tile->row_ends[kept] = row_ends[i];
      rows[kept++] = first;
    } else if (dialect->skip_bad_rows) {
      // A quote that was left open has swallowed the rows on the lines after it.
      tile->bad_rows += 1 + (stray ? rows_count_lines(dialect, row) : 0);
    } else {
      const FaultKind kind = stray ? FAULT_AFTER_QUOTE : FAULT_RAGGED;
      tile->fault = (Fault){kind, starts[first], starts[end] - 1, fields};
      break;
    }
  }
  tile->row_count = kept;
}

void tile_fill(Tile *tile, const Dialect *dialect, uint32_t width, Span header, Span input) {
  const size_t available = span_size(input);
  for (size_t wanted = TILE_BYTES + 8 * (size_t)width;; wanted *= 4) {
    size_t size = wanted < available ? wanted : available;
    if (size < available && input.begin[size - 1] == '\r' && input.begin[size] == '\n') size++;
    const bool reserved = tile_reserve(tile, size);
    tile->fault = (Fault){reserved ? FAULT_NONE : FAULT_MEMORY, 0, 0, 0};
    tile->size = tile->row_count = tile->bad_rows = tile->repeated_headers = 0;
    if (!reserved) return;

    tile->ascii = loops->copy_text(tile->text, input.begin, size);
    memset(tile->text + size, 0, PADDING + 1);
    const bool last = size == available;
    if (last && !ends_line(dialect, input.end[-1])) tile->text[size++] = line_feed_of(dialect);
    Indexed indexed = loops->index_fields(tile, dialect, size);
    if (last && indexed.state == IN_PLAIN && size == available) {
      // The last line end was escaped, so it belongs to the value.
      tile->text[size++] = line_feed_of(dialect);
      indexed = loops->index_fields(tile, dialect, size);
    }
    if (indexed.rows) {
      const uint32_t fields = tile->row_ends[indexed.rows - 1] & ~HAS_STRAY;
      tile->size = tile->starts[fields] < available ? tile->starts[fields] : available;
      tile->missing = fields + 1;
      tile->starts[fields + 1] = (uint32_t)size + 1;
      tile->starts[fields + 2] = (uint32_t)size + 2;
      select_rows(tile, dialect, width, header, indexed.rows);
      return;
    }
    if (last) {
      tile->fault = (Fault){FAULT_UNCLOSED, 0, available, 0};
      return;
    }
  }
}

static bool has_lines_of_width(const Dialect *dialect, Span row, uint32_t width) {
  uint32_t fields = 1;
  for (const uint8_t *at = row.begin; at < row.end; at++) {
    fields += *at == dialect->delimiter;
    if (*at != line_feed_of(dialect)) continue;
    if (fields != width) return false;
    fields = 1;
  }
  return fields == width;
}

int64_t tile_find_joined_lines(const Tile *tile, const Dialect *dialect, uint32_t width) {
  int64_t first = ABSENT;
  for (size_t row = 0; row < tile->row_count; row++) {
    const uint32_t end = dialect->pad_short_rows ? tile->row_ends[row] : tile->rows[row] + width;
    const Span text = {tile_field(tile, row, 0).begin, tile->text + tile->starts[end] - 1};
    if (!memchr(text.begin, line_feed_of(dialect), span_size(text))) continue;
    if (!has_lines_of_width(dialect, text, width)) return ABSENT;
    if (first == ABSENT) first = text.begin - tile->text;
  }
  return first;
}

Tile tile_padded_field(const Tile *tile, size_t field) {
  for (size_t row = 0; row < tile->row_count; row++) {
    const uint32_t at = tile->rows[row] + (uint32_t)field;
    tile->padded_rows[row] = at < tile->row_ends[row] ? at : tile->missing;
  }
  Tile padded = *tile;
  padded.rows = tile->padded_rows;
  return padded;
}
