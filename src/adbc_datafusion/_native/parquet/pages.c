#include "pages.h"

#include <string.h>

/* Up to 8 bytes from `at`, little-endian, with zeros for those from `end` on. */
static inline uint64_t load(const uint8_t *at, const uint8_t *end) {
    uint64_t word = 0;
    if (end - at >= 8) memcpy(&word, at, 8);
    else memcpy(&word, at, (size_t)(end - at));
    return word;
}

static void unpack(const uint8_t *at, const uint8_t *end, unsigned width, uint32_t *numbers,
                   size_t count) {
    uint64_t mask = (UINT64_C(1) << width) - 1;
    size_t done = 0;
    for (; width <= 8 && done + 8 <= count; done += 8) {
        uint64_t word = load(at + done / 8 * width, end);
        for (unsigned i = 0; i < 8; i++) numbers[done + i] = (uint32_t)(word >> i * width & mask);
    }
    for (; done < count; done++)
        numbers[done] = (uint32_t)(load(at + done * width / 8, end) >> done * width % 8 & mask);
}

bool decode_runs(const uint8_t *at, size_t size, unsigned width, uint32_t *numbers, size_t count) {
    const uint8_t *end = at + size;
    if (width > 32) return false;
    while (count) {
        uint64_t header = 0;
        for (unsigned shift = 0, more = 1; more; shift += 7) {
            if (at == end || shift > 28) return false;
            header |= (uint64_t)(*at & 0x7F) << shift;
            more = *at++ >> 7;
        }
        bool is_packed = header & 1;
        size_t length = (header >> 1) * (is_packed ? 8 : 1);
        if (length > count) length = count;
        size_t stored = ((is_packed ? length : 1) * width + 7) / 8;
        if (stored > (size_t)(end - at)) return false;
        if (is_packed) {
            unpack(at, end, width, numbers, length);
        } else {
            uint32_t number = (uint32_t)load(at, at + stored);
            for (size_t i = 0; i < length; i++) numbers[i] = number;
        }
        at += stored;
        numbers += length;
        count -= length;
    }
    return true;
}

ptrdiff_t decode_codes(const uint8_t *levels, size_t levels_size, uint32_t level,
                       const uint8_t *data, size_t size, uint32_t code_count,
                       uint32_t *restrict codes, uint8_t *restrict valid, size_t count) {
    unsigned level_width = level ? 32 - (unsigned)__builtin_clz(level) : 0;
    if (level && !decode_runs(levels, levels_size, level_width, codes, count)) return -1;
    uint32_t present = 0, is_outside = 0;
    for (size_t i = 0; i < count; i++) present += valid[i] = !level | (codes[i] == level);
    if (present && (!size || !decode_runs(data + 1, size - 1, *data, codes, present))) return -1;
    for (size_t i = 0; i < present; i++) is_outside |= codes[i] >= code_count;
    for (size_t row = count, left = present; row > left; row--)
        codes[row - 1] = valid[row - 1] ? codes[--left] : 0;
    return is_outside ? -1 : (ptrdiff_t)(count - present);
}

const uint8_t *split_values(const uint8_t *at, size_t size, const uint32_t *levels, size_t count,
                            uint32_t level, uint32_t *offsets, uint8_t *bytes) {
    const uint8_t *end = at + size;
    uint32_t used = offsets[0];
    for (size_t i = 0; i < count; offsets[++i] = used) {
        if (levels[i] < level) continue;
        if (levels[i] > level || end - at < 4) return NULL;
        uint32_t length = (uint32_t)load(at, at + 4);
        if (length > (size_t)(end - at) - 4) return NULL;
        memcpy(bytes + used, at + 4, length);
        used += length;
        at += 4 + (size_t)length;
    }
    return at;
}
