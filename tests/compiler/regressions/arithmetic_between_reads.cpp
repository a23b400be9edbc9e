// seed 10297
// The II is held by a cycle that runs from one read of a bundle, through arithmetic, to another.
typedef _Float16 half;
void top(const float in[40], half out[16]) {
#pragma HLS INTERFACE m_axi port=in bundle=gmem0
#pragma HLS INTERFACE m_axi port=out bundle=gmem0
  for (int i = 1; i < 8; i += 2) {
#pragma HLS PIPELINE
    if ((half)0.456 != (half)in[i])
      for (int j = 0; j < 8; j++) out[j] += (half)in[j + 2 * i] + (half)in[14 - j - i];
  }
}
