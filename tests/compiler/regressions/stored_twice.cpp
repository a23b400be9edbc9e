// Cells of an m_axi buffer that one block stores twice must not be regrouped across each other.
// Each load of `out` keeps the stores before it, and only unrolling shows that it is unused.
void top(const unsigned char in[8], int out[8]) {
#pragma HLS INTERFACE m_axi port=out
  out[0] = 1, out[1] = 2, out[2] = 3;
  for (int i = 1; i >= 0; i--) {
#pragma HLS UNROLL
    out[i] = in[i] + out[in[4 + i] % 8] * (i * i - i);
  }
}
