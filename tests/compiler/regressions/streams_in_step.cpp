// One bundle delivers all of `in0` before any of `in1`, but the reader takes their words in turn.
#include <hls_stream.h>

static void split(const int* a, const int* b, hls::stream<int>& left, hls::stream<int>& right) {
  for (int row = 0; row < 2; row++) {
#pragma HLS PIPELINE
    for (int i = 0; i < 8; i++) {
      left.write(a[8 * row + i]);
      right.write(b[8 * row + i]);
    }
  }
}

static void join(hls::stream<int>& left, hls::stream<int>& right, int* out) {
  for (int i = 0; i < 16; i++) out[i] = left.read() ^ right.read();
}

void top(const int in0[16], const int in1[16], int out[16]) {
#pragma HLS INTERFACE m_axi port=in0
#pragma HLS INTERFACE m_axi port=in1
#pragma HLS DATAFLOW
  hls::stream<int> left, right;
  split(in0, in1, left, right);
  join(left, right, out);
}
