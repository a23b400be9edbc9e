#include <cmath>

#ifndef LANES
#define LANES 1
#endif
#ifndef LAST_KEY
#define LAST_KEY i
#endif

constexpr int S = ATTN_SEQ_LEN, H = ATTN_HEADS, KV = ATTN_KV_HEADS, D = ATTN_HEAD_DIM;

void sdpa(const float q[H][S][D], const float k[KV][S][D], const float v[KV][S][D],
          float out[H][S][D]) {
heads:
  for (int h = 0; h < H; h++) {
  queries:
    for (int i = 0; i < S; i++) {
      float score[S], top = -INFINITY, total = 0;
    keys:
      for (int j = 0; j <= LAST_KEY; j++) {
        float sum = 0;
      dot:
        for (int d = 0; d < D; d++) {
#pragma HLS pipeline II = 1
          sum += q[h][i][d] * k[h / (H / KV)][j][d];
        }
        score[j] = sum / sqrtf(D);
        top = fmaxf(top, score[j]);
      }
    weights:
      for (int j = 0; j <= LAST_KEY; j++) total += score[j] = expf(score[j] - top);
    mix:
      for (int d = 0; d < D; d++) {
#pragma HLS unroll factor = LANES
        float sum = 0;
        for (int j = 0; j <= LAST_KEY; j++) sum += score[j] * v[h / (H / KV)][j][d];
        out[h][i][d] = sum / total;
      }
    }
  }
}
