// The C models' entry points: attnsim_<name> for one operation, and attnsim_bank_* for the fast
// model of attnsim_op_bank, which takes a row of lanes at a time.
#include <stddef.h>

#include "basic.h"
#include "elementary.h"

// Written from catalogue.py at build time. OPERATORS(X) calls, for each operator,
// X(name, operand bits, result bits, result as an expression of a and b).
#include "catalogue.h"

// Verilator keeps a row in 32-bit words, whatever the width of its lanes.
typedef uint8_t Lane4;
typedef uint16_t __attribute__((may_alias)) Lane16;
typedef uint32_t __attribute__((may_alias)) Lane32;
typedef uint64_t __attribute__((may_alias, aligned(4))) Lane64;

#if defined(__x86_64__) && defined(__linux__)
#define WIDE_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDE_VECTORS
#endif

#define DEFINE(name, A, Y, result)                                                              \
    static inline Lane##Y name##_lane(Lane##A a, Lane##A b) { return result; }                  \
    uint64_t attnsim_##name(uint64_t a, uint64_t b) { return name##_lane(a, b); }               \
    WIDE_VECTORS static void name##_row(size_t lanes, const void *a, const void *b,             \
                                        void *restrict y) {                                     \
        for (size_t lane = 0; lane < lanes; lane++)                                             \
            ((Lane##Y *)y)[lane] =                                                              \
                name##_lane(((const Lane##A *)a)[lane], ((const Lane##A *)b)[lane]);            \
    }
OPERATORS(DEFINE)

typedef struct {
    const char *name;
    int operand_bits, result_bits;
    uint64_t (*one)(uint64_t a, uint64_t b);
    void (*row)(size_t lanes, const void *a, const void *b, void *y);
} Operator;

#define DESCRIBE(name, A, Y, result) {#name, A, Y, attnsim_##name, name##_row},
static const Operator operators[] = {OPERATORS(DESCRIBE)};

// Null for an unknown name.
const Operator *attnsim_bank_operator(const char *name) {
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (__builtin_strcmp(operators[i].name, name) == 0) return &operators[i];
    return NULL;
}

static uint64_t read_lane(const uint8_t *row, size_t lane, int width) {
    size_t first = lane * width;
    unsigned __int128 window = 0;
    for (size_t byte = (first + width + 7) / 8; byte-- > first / 8;)
        window = window << 8 | row[byte];
    return low_bits((uint64_t)(window >> first % 8), width);
}

static void write_lane(uint8_t *row, size_t lane, int width, uint64_t value) {
    size_t first = lane * width;
    unsigned __int128 mask = (unsigned __int128)low_bits(UINT64_MAX, width) << first % 8;
    unsigned __int128 window = (unsigned __int128)value << first % 8;
    for (size_t byte = first / 8; mask; byte++, mask >>= 8, window >>= 8)
        row[byte] = (row[byte] & ~mask) | (window & mask);
}

// Computes the first `lanes` lanes of the packed row y from the packed rows a and b.
void attnsim_bank_run(const Operator *op, int lanes, const void *a, int a_width, const void *b,
                      int b_width, void *y, int y_width) {
    if (b_width == 1) b = a, b_width = a_width;
    bool whole_words = y_width % 8 == 0 && y_width == op->result_bits;
    if (whole_words && a_width == op->operand_bits && b_width == a_width) {
        op->row(lanes, a, b, y);
        return;
    }
    for (int lane = 0; lane < lanes; lane++) {
        uint64_t result = op->one(read_lane(a, lane, a_width), read_lane(b, lane, b_width));
        write_lane(y, lane, y_width, result);
    }
}
