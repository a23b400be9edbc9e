// Cells of an m_axi buffer that one block stores twice must not be regrouped across each other.
// Each `unused` load makes the stores before it real, and is then dropped.
void top(const unsigned char in[8], int out[8]) {
#pragma HLS INTERFACE m_axi port=out
  out[0] = 1, out[1] = 2, out[2] = 3;
  int unused = out[in[0] % 8];
  out[1] = in[1] + unused * 0;
  unused = out[in[2] % 8];
  out[0] = in[3] + unused * 0;
}
