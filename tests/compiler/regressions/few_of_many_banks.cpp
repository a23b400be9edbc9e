// Each lane writes one of its own two banks, out of sixteen, and the words have an odd width.
#include <ap_int.h>

void top(const int in[16], int out[128]) {
  ap_int<12> cells[8][16], turned[3][16];
#pragma HLS array_partition variable=cells complete dim=2
#pragma HLS array_partition variable=turned complete dim=1
  for (int i = 0; i < 16; i++) {
#pragma HLS pipeline
    const int word = in[i] >> 4;
    for (int lane = 0; lane < 8; lane++) cells[i / 2][2 * lane + i % 2] = word + lane;
  }
  for (int i = 0; i < 48; i++) turned[i % 3][i / 3] = in[i % 16] ^ i;
  for (int i = 0; i < 128; i++) out[i] = cells[i / 16][i % 16] + turned[i % 3][i % 16];
}
