// Finds which types hold a column's values, in each spelling.
#include <math.h>
#include <stdlib.h>

#include "values.h"

#define BIT(kind) (1u << (kind))
#define MOMENT_BITS (BIT(KIND_DATE) | BIT(KIND_TIME) | BIT(KIND_TIMESTAMP) | BIT(KIND_INSTANT))
#define TYPED_BITS (BIT(KIND_BOOLEAN) | BIT(KIND_INTEGER) | BIT(KIND_FLOAT) | MOMENT_BITS)
#define MICROSECOND_DIGITS 6
// So many days from 1970 are well inside the years that nanoseconds reach.
#define NEAR_DAYS 100000
// So many odd values, and twice as many as the others, show a column of plain text.
#define ENOUGH_ODD_VALUES 8

static uint32_t moment_evidence(const Column *column, Span value, uint32_t candidates) {
  Moment moment;
  int64_t unused;
  if (!parse_moment(column, value, &moment)) return 0;
  const Kind kind = moment.has_zone ? KIND_INSTANT : moment.has_date ? KIND_TIMESTAMP : KIND_TIME;
  uint32_t fits = 0;
  if (moment_as(&moment, kind, MICROSECOND_DIGITS, true, &unused)) fits |= FITS_MICROSECONDS;
  if (moment_as(&moment, kind, NANOSECOND_DIGITS, true, &unused)) fits |= FITS_NANOSECONDS;
  if (!fits) return 0;
  if ((candidates & BIT(KIND_DATE)) && moment_as(&moment, KIND_DATE, 0, true, &unused)) {
    fits |= BIT(KIND_DATE);
  }
  return fits | BIT(kind) | SAW_TYPED;
}

// Which of the candidates hold the value. Some bits of others may be set too.
INLINE uint32_t value_evidence(const Column *column, const Dialect *dialect, Span value,
                               uint32_t candidates) {
  uint32_t fits = 0;
  int64_t integer;
  int32_t days;
  double real;
  bool truth;
  if ((candidates & BIT(KIND_INTEGER)) && parse_signed(column, value, 8, &integer)) {
    const bool exact = integer >= -((int64_t)1 << 53) && integer <= (int64_t)1 << 53;
    fits = BIT(KIND_INTEGER) | (exact ? BIT(KIND_FLOAT) : 0) | SAW_TYPED;
  } else if ((candidates & BIT(KIND_FLOAT)) && parse_float(column, value, &real)) {
    fits = BIT(KIND_FLOAT) | (isfinite(real) ? SAW_TYPED : 0);
  } else if ((candidates & BIT(KIND_BOOLEAN)) && parse_boolean(column, dialect, value, &truth)) {
    fits = BIT(KIND_BOOLEAN) | SAW_TYPED;
  }
  if (!(candidates & MOMENT_BITS)) return fits;
  if (is_plain_date(column, value, &days) && abs(days) < NEAR_DAYS) {
    return BIT(KIND_DATE) | BIT(KIND_TIMESTAMP) | FITS_MICROSECONDS | FITS_NANOSECONDS | SAW_TYPED;
  }
  return fits | moment_evidence(column, value, candidates);
}

// 192.168.100.200 can be a number, but is no sign of one.
static bool is_network_address(Span value) {
  if (span_size(value) < 13 || span_size(value) > 15) return false;
  for (const uint8_t *group = value.end - 4; group > value.begin; group -= 4) {
    if (*group != '.' || memcmp(group + 1, "255", 3) > 0) return false;
  }
  return true;
}

// Sets the `fits` of each spelling, and gives them all together.
static uint32_t spelled_evidence(const Column *spelled, const Dialect *dialect, Span value,
                                 const uint32_t *candidates, uint32_t *fits) {
  uint32_t any = fits[0] = value_evidence(spelled, dialect, value, candidates[0]);
  const bool has_point = (fits[0] & TYPED_BITS) == BIT(KIND_FLOAT);
  for (int s = 1; s < SPELLING_COUNT; s++) {
    const bool reads_alike = !has_point || spelled[s].decimal_point == spelled->decimal_point;
    if (dialect->postgres || ((fits[0] & TYPED_BITS) && reads_alike)) {
      fits[s] = fits[0];
    } else if (*value.begin == ',' || value.end[-1] == ',') {
      fits[s] = 0;  // more likely a list than a number
    } else {
      fits[s] = value_evidence(&spelled[s], dialect, value, candidates[s]);
      if (fits[s] && is_network_address(value)) fits[s] &= ~(uint32_t)SAW_TYPED;
    }
    any |= fits[s];
  }
  return any;
}

// Without the unit of $5, -$5, 5 € or 5%.
static Span without_unit(Span value) {
  static const char *const units[] = {"$",        "%",    "\xE2\x82\xAC", "\xC2\xA3",
                                      "\xC2\xA5", "\x80", "\xA3"};
  for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
    const size_t size = strlen(units[i]), sign = *value.begin == '-';
    if (span_size(value) <= size + sign) continue;
    Span rest = value;
    if (!memcmp(value.begin + sign, units[i], size)) {
      rest.begin += sign + size;
    } else if (!memcmp(value.end - size, units[i], size)) {
      rest.end -= size;
    } else {
      continue;
    }
    rest = span_trim(rest);
    return span_size(rest) ? rest : value;
  }
  return value;
}

// Counts a value that none of the column's candidates holds.
static void count_misfit(Tally *tally, const Column *spelled, const Dialect *dialect, Span value) {
  static const uint32_t everything[SPELLING_COUNT] = {FITS_ALL, FITS_ALL, FITS_ALL};
  uint32_t fits[SPELLING_COUNT];
  if ((spelled_evidence(spelled, dialect, without_unit(value), everything, fits) & SAW_TYPED) ||
      is_short_date(value)) {
    tally->typed++;
    return;
  }
  size_t digits = 0;
  for (const uint8_t *at = value.begin; at < value.end; at++) digits += is_digit(*at);
  tally->saw_code |= digits && digits + (*value.begin == '+') == span_size(value);
  ++*(digits ? &tally->odd_with_digits : &tally->odd_words);
}

INLINE bool is_plain_text(const Tally *tally) {
  const size_t odd = tally->odd_with_digits + tally->odd_words;
  return tally->saw_code || (odd >= ENOUGH_ODD_VALUES && odd > 2 * tally->typed);
}

static void weigh(Cells cells, const Column *spelled, size_t row, Span value) {
  Tally *tally = &cells.column->tally;
  const Dialect *dialect = &cells.segment->dialect;
  tally->evidence[0] |= SAW_VALUE;
  if (spelled->nulls_given && is_listed(spelled->nulls, value)) return;
  uint32_t fits[SPELLING_COUNT];
  const uint32_t any = spelled_evidence(spelled, dialect, value, tally->evidence, fits);
  if (any & TYPED_BITS) {
    tally->typed += !!(any & SAW_TYPED);
  } else if (is_listed(spelled->nulls, value)) {
    return;
  } else {
    count_misfit(tally, spelled, dialect, value);
  }
  for (int s = 0; s < SPELLING_COUNT; s++) {
    const uint32_t before = tally->evidence[s];
    tally->evidence[s] = (before & (fits[s] | ~(uint32_t)FITS_ALL)) | (fits[s] & SAW_TYPED);
    if (before & ~tally->evidence[s] & TYPED_BITS) {
      const Span field = tile_field(cells.tile, row, cells.field);
      const uint8_t *begin =
          cells.segment->input.begin + cells.offset + (field.begin - cells.tile->text);
      tally->example = (Span){begin, begin + span_size(field)};
    }
  }
}

// The kind whose ordinary values can no longer change the evidence, or KIND_TEXT.
static Kind steady_kind(const Column *column, const Column *spelled) {
  const uint32_t *evidence = column->tally.evidence;
  if (!(evidence[0] & SAW_TYPED) || column->nulls_given) return KIND_TEXT;
  if (evidence[0] & BIT(KIND_INTEGER)) return KIND_INTEGER;
  if (evidence[0] & BIT(KIND_DATE)) return KIND_DATE;
  for (int s = 1; s < SPELLING_COUNT; s++) {
    if ((evidence[s] & TYPED_BITS) && spelled[s].decimal_point != spelled->decimal_point) {
      return KIND_TEXT;
    }
  }
  return evidence[0] & BIT(KIND_FLOAT) ? KIND_FLOAT : KIND_TEXT;
}

INLINE bool is_ordinary(const Column *column, Kind kind, Span value) {
  bool negative;
  uint64_t magnitude;
  int32_t days;
  double real;
  switch (kind) {
    case KIND_INTEGER:  // so few digits always fit
      return span_size(value) < 16 && parse_integer(column, value, &negative, &magnitude);
    case KIND_FLOAT: return parse_float(column, value, &real);
    case KIND_DATE: return is_plain_date(column, value, &days) && abs(days) < NEAR_DAYS;
    default: return false;
  }
}

// Counts the ordinary values from `row` on, and gives the row of the first other one.
INLINE size_t pass_ordinary(Cells cells, const Column *column, Kind kind, size_t row) {
  // Copies that no store can change stay in registers.
  const Dialect dialect = cells.segment->dialect;
  const Tile tile = *cells.tile;
  size_t ordinary = 0;
  for (; row < tile.row_count; row++) {
    const Span value = bare_value(&dialect, tile_field(&tile, row, cells.field));
    if (UNLIKELY(value.begin == value.end)) continue;
    if (UNLIKELY(!is_ordinary(column, kind, value))) break;
    ordinary++;
  }
  cells.column->tally.typed += ordinary;
  return row;
}

size_t gather_evidence(Cells cells) {
  const Tally *tally = &cells.column->tally;
  const size_t rows = cells.tile->row_count;
  if (is_plain_text(tally)) return rows;
  Column spelled[SPELLING_COUNT];
  for (int s = 0; s < SPELLING_COUNT; s++) {
    spelled[s] = *cells.column;
    column_spell(&spelled[s], (Spelling)s);
  }
  for (size_t row = 0; row < rows && !is_plain_text(tally); row++) {
    // Each kind gets a loop of its own.
    switch (steady_kind(cells.column, spelled)) {
      case KIND_INTEGER: row = pass_ordinary(cells, spelled, KIND_INTEGER, row); break;
      case KIND_FLOAT: row = pass_ordinary(cells, spelled, KIND_FLOAT, row); break;
      case KIND_DATE: row = pass_ordinary(cells, spelled, KIND_DATE, row); break;
      default: row = pass_ordinary(cells, spelled, KIND_TEXT, row);
    }
    if (row == rows) break;
    const Span field = tile_field(cells.tile, row, cells.field);
    weigh(cells, spelled, row, bare_value(&cells.segment->dialect, field));
  }
  return rows;
}
