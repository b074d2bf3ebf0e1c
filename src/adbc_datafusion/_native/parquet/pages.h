/* Decodes the runs and the byte arrays in pages. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `count` numbers of `width` bits, from Parquet's mix of repeated and bit-packed runs. */
bool decode_runs(const uint8_t *data, size_t size, unsigned width, uint32_t *numbers, size_t count);

/* The dictionary codes of a page's `count` rows, and whether each row is at `level` and so has one.
 * Gives the number of rows that have none, or -1 for damage. */
ptrdiff_t decode_codes(const uint8_t *levels, size_t levels_size, uint32_t level,
                       const uint8_t *data, size_t size, uint32_t code_count, uint32_t *codes,
                       uint8_t *valid, size_t count);

/* Copies values that each follow their length into Arrow's buffers, from `offsets[0]` on, where
 * `bytes` has room for `size`. Of the `count` rows, those whose level is below `level` have none.
 * Gives the end of the last value, or NULL for damage. */
const uint8_t *split_values(const uint8_t *data, size_t size, const uint32_t *levels, size_t count,
                            uint32_t level, uint32_t *offsets, uint8_t *bytes);
