// A path that splits and rejoins: `direct` must hold a whole row while `total` sums it.
#include <hls_stream.h>

static void load(const float* x, hls::stream<float>& row) {
    for (int i = 0; i < 128; i++) row.write(x[i]);
}

static void split(hls::stream<float>& row, hls::stream<float>& direct, hls::stream<float>& side) {
    for (int i = 0; i < 128; i++) {
        float value = row.read();
        direct.write(value);
        side.write(value);
    }
}

static void total(hls::stream<float>& side, hls::stream<float>& sums) {
    float sum = 0;
    for (int i = 0; i < 128; i++) sum += side.read();
    sums.write(sum);
}

static void scale(hls::stream<float>& direct, hls::stream<float>& sums, float* out) {
    float sum = sums.read();
    for (int i = 0; i < READS; i++) out[i] = direct.read() / sum;
}

void top(const float* x, float* out) {
#pragma HLS dataflow
    hls::stream<float> row, direct, side, sums;
#pragma HLS stream variable=direct depth=DEPTH
    load(x, row);
    split(row, direct, side);
    total(side, sums);
    scale(direct, sums, out);
}
