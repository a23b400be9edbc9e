#include <cmath>

#include "types.h"

const int kWords = kDim / kLanes;
float scores[kSeq];

namespace core {
int attention(const Word q[ATTN_HEADS][kSeq][kWords], const Word k[ATTN_KV_HEADS][kSeq][kWords],
              const number v[ATTN_KV_HEADS][kDim][kSeq], ap_int<64>* out) {
  for (int h = 0; h < ATTN_HEADS; h++) {
    int g = h / (ATTN_HEADS / ATTN_KV_HEADS);
    for (int i = 0; i < kSeq; i++) {
      float top = -1e30f, total = 0;
    keys:
      for (int j = 0; j <= i; j++) {
        scores[j] = dot(q[h][i], k[g][j]) / std::sqrt(float(kDim));
        top = std::fmax(top, scores[j]);
      }
      for (int j = 0; j <= i; j++) total += scores[j] = std::exp(scores[j] - top);
      for (int d = 0; d < kDim; d++) {
        float sum = 0;
        for (int j = 0; j <= i; j++) sum += scores[j] * float(v[g][d][j]);
        ap_fixed<16, 8, AP_RND> result = sum / total;
        out[((h * kSeq + i) * kDim + d) / 4].range(d % 4 * 16 + 15, d % 4 * 16) = result.range();
      }
    }
  }
  return ++calls;
}
}  // namespace core
