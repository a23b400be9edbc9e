#include <ap_axi_sdata.h>
#include <hls_math.h>
#include <hls_stream.h>

#define N ATTN_SEQ_LEN
#define D ATTN_HEAD_DIM

using namespace std;  // which has a `forward` too
using packet = hls::axis<float, 0, 0, 0>;
float keys[ATTN_KV_HEADS][N][D], values[ATTN_KV_HEADS][N][D];

extern "C" {
void forward(hls::stream<packet>& q, hls::stream<float>& k, hls::stream<float>& v,
             hls::stream<packet>& out) {
  for (int n = 0; n < ATTN_KV_HEADS * N * D; n++) {
    keys[n / D / N][n / D % N][n % D] = k.read();
    values[n / D / N][n / D % N][n % D] = v.read();
  }
  for (int row = 0; row < ATTN_HEADS * N; row++) {
    int g = row / N / (ATTN_HEADS / ATTN_KV_HEADS);
    float query[D], sum[D] = {}, top = -1e30f, total = 0;
    for (int d = 0; d < D; d++) query[d] = q.read().data * hls::rsqrt(float(D));
    for (int j = 0; j <= row % N; j++) {
      float score = 0;
      for (int d = 0; d < D; d++) score += query[d] * keys[g][j][d];
      float next = hls::fmax(top, score);
      float old = hls::exp(top - next), weight = hls::exp(score - next);
      top = next;
      total = total * old + weight;
      for (int d = 0; d < D; d++) sum[d] = sum[d] * old + weight * values[g][j][d];
    }
    for (int d = 0; d < D; d++) {
      packet word;
      word.data = sum[d] / total;
      word.keep = word.strb = -1;
      word.last = d == D - 1;
      out.write(word);
    }
  }
}
}
