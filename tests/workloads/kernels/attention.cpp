// Needs every part of the binding file that docs/binding.md shows.
#include <ap_fixed.h>
#include <ap_int.h>

#include <cmath>

constexpr int B = 4, N = 100, D = 128, LANES = 32;
typedef ap_fixed<16, 5> fixed_t;

void compute_attention(fixed_t Output[B][N][D], const ap_uint<512> *V_in, const fixed_t *QK,
                       int layer, float *spill) {
  const fixed_t *Q = QK + layer, *K = QK + B * N * D;
  for (int b = 0; b < B; b++) {
    float values[D * N];
    for (int n = 0; n < D * N; n++) {
      const int lane = n % LANES;
      fixed_t value;
      value.range() = V_in[(b * D * N + n) / LANES].range(16 * lane + 15, 16 * lane);
      values[n] = value;
    }
    for (int i = 0; i < N; i++) {
      float total = 0;
      for (int j = 0; j < N; j++) {
        ap_fixed<32, 8> score = 0;
        for (int d = 0; d < D; d++) score += Q[(b * N + i) * D + d] * K[(b * N + j) * D + d];
        spill[j] = std::exp(float(score) / std::sqrt(float(D)));
        total += spill[j];
      }
      for (int d = 0; d < D; d++) {
        float sum = 0;
        for (int j = 0; j < N; j++) sum += spill[j] * values[d * N + j];
        Output[b][i][d] = sum / total;
      }
    }
  }
}
