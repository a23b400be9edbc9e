// Products and quotients with constants, which are built from shifts and from reciprocals.
#include <stdint.h>

void top(const int32_t in[32], int64_t out[32][16]) {
  for (int i = 0; i < 32; i++) {
#pragma HLS pipeline
    const int32_t edges[4] = {INT32_MIN, INT32_MAX, -7, -21};
    const int32_t x = i < 4 ? edges[i] : in[i];
    const int64_t wide = (int64_t)((uint64_t)x << 32 | (uint32_t)in[31 - i]);
    out[i][0] = x / 7;
    out[i][1] = x / -3;
    out[i][2] = x / -4;
    out[i][3] = (uint32_t)x / 7u;
    out[i][4] = (uint32_t)x / 0xfffffff1u;
    out[i][5] = (int8_t)x / 100;
    out[i][6] = (uint8_t)(x / 641);
    out[i][7] = wide / 1000;
    out[i][8] = (uint64_t)wide / 7;
    out[i][9] = (int64_t)x * 7;
    out[i][10] = (int64_t)x * -6;
    out[i][11] = (int64_t)x * -8;
    out[i][12] = (int64_t)x * -5;
    out[i][13] = (uint8_t)x * 12;
    out[i][14] = (int16_t)x * -1000;
    out[i][15] = (int16_t)x * (uint8_t)in[31 - i];
  }
}
