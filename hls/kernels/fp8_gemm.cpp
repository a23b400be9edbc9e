// y = x w^T in FP8 (E4M3FN), where each block of a row has a float32 scale.
//
// An FP8 number is a 4-bit integer shifted by its exponent. So a product takes a 4-by-4-bit
// multiplier and a shift, a block's products add up exactly in one integer, and floating point is
// needed only once a block.
#include <hls_half.h>

#include <cstdint>

constexpr int M = ATTN_M;
constexpr int N = ATTN_N;
constexpr int K = ATTN_K;
constexpr int BLOCK = ATTN_BLOCK_SIZE;
constexpr int BLOCKS = K / BLOCK;

// Products a cycle.
constexpr int LANES = 32;
// Rows of w that are done between writes, so that y is written in bursts.
constexpr int TILE = 16;
static_assert(BLOCK % LANES == 0 && N % TILE == 0, "blocks and tiles must be whole");

using fp8 = uint8_t;

// A number is significand << shift, in units of 2^-9. A subnormal has no leading one.
static int exponent(fp8 number) { return number >> 3 & 15; }
static int significand(fp8 number) { return (number & 7) | (exponent(number) ? 8 : 0); }
static int shift(fp8 number) { return exponent(number) ? exponent(number) - 1 : 0; }

constexpr float PRODUCT_UNIT = 1.0f / (1 << 18);

template <int COUNT>
static int64_t dot(const fp8 *a, const fp8 *b) {
#pragma HLS INLINE
  if constexpr (COUNT == 1) {
    const int64_t size = int64_t(significand(*a) * significand(*b)) << (shift(*a) + shift(*b));
    return (*a ^ *b) & 0x80 ? -size : size;
  } else {
    return dot<COUNT / 2>(a, b) + dot<COUNT / 2>(a + COUNT / 2, b + COUNT / 2);
  }
}

template <int ROWS, int COLS, typename T>
static void load(const T *from, T to[ROWS][COLS]) {
load_rows:
  for (int row = 0; row < ROWS; row++) {
    for (int col = 0; col < COLS; col++) {
#pragma HLS PIPELINE II = 1
      to[row][col] = from[row * COLS + col];
    }
  }
}

void fp8_gemm(const fp8 *x, const float *xs, const fp8 *w, const float *ws, half *y) {
#pragma HLS INTERFACE m_axi port = x bundle = codes
#pragma HLS INTERFACE m_axi port = w bundle = codes
#pragma HLS INTERFACE m_axi port = xs bundle = scales
#pragma HLS INTERFACE m_axi port = ws bundle = scales
#pragma HLS INTERFACE m_axi port = y bundle = results
#pragma HLS INTERFACE s_axilite port = return

  fp8 x_codes[M][K], w_codes[TILE][K];
#pragma HLS ARRAY_PARTITION variable = x_codes type = cyclic factor = LANES dim = 2
#pragma HLS ARRAY_PARTITION variable = w_codes type = cyclic factor = LANES dim = 2
  float x_scales[M][BLOCKS], w_scales[TILE][BLOCKS], sum[M * TILE];
  int64_t exact[M * TILE];

  load<M, K>(x, x_codes);
  load<M, BLOCKS>(xs, x_scales);
tiles:
  for (int first = 0; first < N; first += TILE) {
    load<TILE, K>(w + first * K, w_codes);
    load<TILE, BLOCKS>(ws + first * BLOCKS, w_scales);
  blocks:
    for (int block = 0; block < BLOCKS; block++) {
    groups:
      for (int group = 0; group < BLOCK; group += LANES) {
        const int col = block * BLOCK + group;
      products:
        for (int n = 0; n < M * TILE; n++) {
#pragma HLS PIPELINE II = 1
          const int64_t products = dot<LANES>(&x_codes[n / TILE][col], &w_codes[n % TILE][col]);
          exact[n] = (group == 0 ? 0 : exact[n]) + products;
        }
      }
    scale:
      for (int n = 0; n < M * TILE; n++) {
#pragma HLS PIPELINE II = 1
        const float scale = x_scales[n / TILE][block] * w_scales[n % TILE][block] * PRODUCT_UNIT;
        sum[n] = (block == 0 ? 0.0f : sum[n]) + float(exact[n]) * scale;
      }
    }
  store_y:
    for (int m = 0; m < M; m++) {
      for (int n = 0; n < TILE; n++) {
#pragma HLS PIPELINE II = 1
        y[m * N + first + n] = half(sum[m * TILE + n]);
      }
    }
  }
}
