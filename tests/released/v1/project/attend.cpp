// With two keys, the softmax is a sigmoid of the difference between their scores.
#include <cmath>

void attend(const float queries[TOKENS][2], const float keys[2][2], const float values[2][2],
            float result[TOKENS][2], int first) {
tokens:
  for (int i = first; i < TOKENS; i++) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT min=2 max=2
    float lead = 0;
    for (int d = 0; d < 2; d++) lead += queries[i][d] * (keys[d][1] - keys[d][0]);
    const float share = 1 / (1 + std::exp(lead * ATTN_SCALE));
    for (int d = 0; d < 2; d++) result[i][d] = share * values[0][d] + (1 - share) * values[1][d];
  }
}
