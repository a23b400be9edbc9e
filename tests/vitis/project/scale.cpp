void scale(const float in[8][64], float out[8][64], int rows) {
row:
  for (int i = 0; i < rows; ++i) {
#pragma HLS loop_tripcount min=1 max=8
    for (int j = 0; j < 64; ++j) {
#pragma HLS pipeline
      out[i][j] = 2 * in[i][j];
    }
  }
}
