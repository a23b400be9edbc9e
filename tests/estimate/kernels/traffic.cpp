// Every way of using m_axi: wide bursts, unaligned rows, single words, and a causal nest.
#include <hls_vector.h>

using Wide = hls::vector<int, 16>;

void top(const Wide* wide, const int* rows, int* out) {
#pragma HLS interface mode=m_axi port=wide bundle=a
#pragma HLS interface mode=m_axi port=rows bundle=a
#pragma HLS interface mode=m_axi port=out bundle=b
    int sums[N] = {};
stream_in:
    for (int pass = 0; pass < 6; pass++) {
        for (int i = 0; i < N; i++) {
#pragma HLS pipeline
            sums[i] += wide[i][pass];
        }
    }
causal:
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) sums[j] += rows[3 * i + j];
    }
strided:
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < 100; j++) {
#pragma HLS pipeline
            if (j % 4 != 1) sums[i] += rows[(j * 7 + i) % N];
            if (j == 99) out[N + 2 * i] = sums[i];
        }
    }
store:
    for (int i = 0; i < N; i++) {
#pragma HLS unroll factor=16
        out[i] = i;
    }
}
