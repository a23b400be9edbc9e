// Control that only the data decides: a scalar, a gather, a float test, and words in a stream.
#include <hls_stream.h>

#include <cmath>

static void select(const float* x, int n, hls::stream<float>& kept) {
    for (int i = 0; i < n; i++) {
        if (x[i] > 0.5f) kept.write(std::exp(x[i]));
    }
    kept.write(-1);
}

static void halve(hls::stream<float>& kept, const unsigned char* lengths, int* out) {
    static const int weights[8] = {3, 1, 4, 1, 5, 9, 2, 6};
#pragma HLS array_partition variable=weights type=block factor=2
    int count = 0;
    for (float value = kept.read(); value > 0; value = kept.read()) {
        while (value > 1) value *= 0.75f, count++;
        for (int j = 0; j < lengths[count % 16] + weights[count % 8]; j++) out[j] = count;
    }
}

void top(const float* x, int n, const unsigned char* lengths, int* out) {
#pragma HLS interface mode=m_axi port=x bundle=a
#pragma HLS interface mode=m_axi port=lengths bundle=b
#pragma HLS interface mode=m_axi port=out bundle=b
#pragma HLS dataflow
    hls::stream<float> kept;
    select(x, n, kept);
    halve(kept, lengths, out);
}
