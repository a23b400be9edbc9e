// Fields and rounding of IEEE 754 formats, as in hw/operators/attnsim_ieee_pkg.sv.
// `e` and `m` are the widths of the exponent and fraction fields.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

#define F16 5, 10
#define F32 8, 23
#define F64 11, 52

// A nonzero number, as digits * 2^(exponent - m) with the leading one in bit m.
typedef struct {
    int exponent;
    uint64_t digits;
} Unpacked;

INLINE uint64_t low_bits(uint64_t x, int count) { return x << (64 - count) >> (64 - count); }
INLINE int bias(int e) { return (1 << (e - 1)) - 1; }
INLINE uint64_t infinity(int e, int m) { return ((UINT64_C(1) << e) - 1) << m; }
INLINE uint64_t quiet_nan(int e, int m) { return infinity(e, m) | UINT64_C(1) << (m - 1); }
INLINE bool is_negative(int e, int m, uint64_t a) { return a >> (e + m) & 1; }

INLINE uint64_t with_sign(int e, int m, bool negative, uint64_t size) {
    return (uint64_t)negative << (e + m) | size;
}

// `size` is a nonzero number without its sign bit.
INLINE Unpacked unpack(int e, int m, uint64_t size) {
    int field = size >> m;
    if (field) return (Unpacked){field - bias(e), low_bits(size, m) | UINT64_C(1) << m};
    int zeros = __builtin_clzll(size) - (63 - m);
    return (Unpacked){1 - bias(e) - zeros, size << zeros};
}

// The nearest number to x * 2^(exponent - 63).
INLINE uint64_t round_to_format(int e, int m, int exponent, uint64_t x) {
    if (x == 0) return 0;
    int zeros = __builtin_clzll(x);
    int biased = exponent - zeros + bias(e);
    if (biased >= (1 << e) - 1) return infinity(e, m);
    x <<= zeros;

    int dropped = 61 - m + (biased < 1 ? 1 - biased : 0);
    if (dropped > 63) return 0;
    uint64_t kept = x >> dropped | (low_bits(x, dropped) != 0);
    uint64_t field = biased < 1 ? 0 : biased - 1;
    return (field << m) + (kept >> 2) + ((kept & 2) && (kept & 5));
}
