#include "kernel/sass/run/scalars.h"

#include <float.h>

static float float_of(uint64_t bits) {
    float real;
    memcpy(&real, &(uint32_t){(uint32_t)bits}, sizeof real);
    return real;
}

static uint32_t bits_of(float real) {
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

uint64_t scalar_operand_mask(const struct micro *micro) {
    bool is_wide = micro->kind == MICRO_TO_FLOAT || (micro->kind == MICRO_COMPARE_REAL && micro->detail & REAL_DOUBLE);
    return is_wide ? UINT64_MAX : UINT32_MAX;
}

static uint32_t to_float(uint64_t integer, uint32_t flags) {
    __int128 exact = flags & CONVERT_SIGNED ? (__int128)(int64_t)integer : (__int128)integer;
    float nearest = flags & CONVERT_SIGNED ? (float)(int64_t)integer : (float)integer;
    bool goes_up = flags & CONVERT_ROUND_UP && (__int128)nearest < exact;
    return bits_of(nearest) + (!goes_up ? 0 : nearest > 0 ? 1 : UINT32_MAX);
}

// It saturates.
static uint64_t to_integer(float real, uint32_t flags) {
    int bits = (flags & CONVERT_64 ? 64 : 32) - (flags & CONVERT_SIGNED ? 1 : 0);
    __int128 limit = (__int128)1 << bits, least = flags & CONVERT_SIGNED ? -limit : 0;
    if (real != real)
        return 0;
    return (uint64_t)(real >= (float)limit ? limit - 1 : real <= (float)least ? least : (__int128)real);
}

static double comparand(uint64_t bits, uint32_t flags) {
    double real = float_of(bits);
    if (flags & REAL_DOUBLE)
        memcpy(&real, &bits, sizeof real);
    return flags & REAL_FLUSH && real < FLT_MIN && real > -FLT_MIN ? 0 : real;
}

static bool compare_real(double a, double b, uint32_t passing) {
    return passing & (a < b ? REAL_LESS : a == b ? REAL_EQUAL : a > b ? REAL_GREATER : REAL_UNORDERED);
}

static uint32_t reversed(uint32_t bits) {
    uint32_t result = 0;
    for (int i = 0; i < 32; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

uint64_t scalar_compute(const struct micro *micro, uint64_t a, uint64_t b) {
    switch (micro->kind) {
    case MICRO_LEADING_ONE: // its position; or with a detail, its distance from the top
        return !a ? UINT32_MAX : (uint32_t)__builtin_clz((uint32_t)a) ^ (micro->detail ? 0 : 31);
    case MICRO_COUNT_ONES:
        return (uint64_t)__builtin_popcountll(a);
    case MICRO_REVERSE:
        return reversed((uint32_t)a);
    case MICRO_TO_FLOAT:
        return to_float(a, micro->detail);
    case MICRO_TO_INTEGER:
        return to_integer(float_of(a), micro->detail);
    case MICRO_RECIPROCAL:
        return bits_of(1 / float_of(a));
    default:
        return compare_real(comparand(a, micro->detail), comparand(b, micro->detail), micro->detail);
    }
}

// Each nibble names a byte, and its top bit asks for that byte's sign.
uint32_t scalar_permute(uint64_t bytes, uint32_t selector) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint32_t byte = bytes >> 8 * (selector & 7) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}
