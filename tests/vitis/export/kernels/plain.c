#include <math.h>

enum { SEQ = ATTN_SEQ_LEN, DIM = ATTN_HEAD_DIM };
typedef float head_t[SEQ][DIM];

static float dot(const float *restrict a, const float *restrict b) {
  float sum = 0;
  for (int d = 0; d < DIM; d++) sum += a[d] * b[d];
  return sum;
}

void attention(const head_t q[ATTN_HEADS], const head_t *k, const head_t v[ATTN_KV_HEADS],
               float *restrict out, int heads) {
#pragma HLS interface m_axi port=k depth=1024
  for (int h = 0; h < heads; h++) {
    int g = h / (ATTN_HEADS / ATTN_KV_HEADS);
    for (int i = 0; i < SEQ; i++) {
      float score[SEQ], sum[DIM] = {0}, top = -INFINITY, total = 0;
      for (int j = 0; j <= i; j++) {
        score[j] = dot(q[h][i], k[g][j]) / sqrtf(DIM);
        top = fmaxf(top, score[j]);
      }
      for (int j = 0; j <= i; j++) {
        float weight = expf(score[j] - top);
        total += weight;
        for (int d = 0; d < DIM; d++) sum[d] += weight * v[g][j][d];
      }
      for (int d = 0; d < DIM; d++) out[(h * SEQ + i) * DIM + d] = sum[d] / total;
    }
  }
}
