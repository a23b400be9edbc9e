// Enough registers, each taking its neighbour's value, to be rolled into a loop.
void top(const int in[40], unsigned char by, int out[64]) {
  int taps[16];
#pragma HLS array_partition variable=taps complete
  for (int i = 0; i < 16; i++) taps[i] = in[i];
  for (int n = 0; n < by % 4 + 2; n++) {
#pragma HLS pipeline
    for (int i = 15; i > 0; i--) taps[i] = taps[i - 1];
  }
  for (int i = 0; i < 16; i++) out[i] = taps[i];
}
