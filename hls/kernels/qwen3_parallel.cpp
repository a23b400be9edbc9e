// The attention layer of Qwen3, with a lane of hardware for every token.
//
// All tokens meet the same weight, so it is read once and broadcast. Activations are therefore kept
// as [feature][token], and every stage works on a whole row of tokens at once. A product also takes
// WAYS features a cycle through an adder tree: SEQ * WAYS multiply-adds in all. Try -D WAYS=1.
#include <cmath>

// attnsim defines these from the workload. The defaults are Qwen3-0.6B's.
#ifndef ATTN_SEQ_LEN
#define ATTN_SEQ_LEN 128
#define ATTN_HIDDEN 1024
#define ATTN_HEADS 16
#define ATTN_KV_HEADS 8
#define ATTN_HEAD_DIM 128
#define ATTN_EPS 1e-6f
#endif

// Features per cycle in a product: 1, 2, 4, 8 or 16.
#ifndef WAYS
#define WAYS 8
#endif
// Weights per cycle from memory. Sixteen fill a 512-bit beat.
#ifndef BEAT
#define BEAT 16
#endif
// Cycles per row in the norms and the softmax. Eight hide a float add, and share each operator.
#ifndef ROW_II
#define ROW_II 8
#endif

constexpr int SEQ = ATTN_SEQ_LEN;
constexpr int HIDDEN = ATTN_HIDDEN;
constexpr int HEADS = ATTN_HEADS;
constexpr int KV_HEADS = ATTN_KV_HEADS;
constexpr int DIM = ATTN_HEAD_DIM;
constexpr int Q_WIDTH = HEADS * DIM;
constexpr int KV_WIDTH = KV_HEADS * DIM;
// Rows of a product that take turns, so that each sum's float add is done before its next turn.
constexpr int TILE = 16;

static_assert(SEQ % TILE == 0 && HIDDEN % TILE == 0 && DIM % TILE == 0,
              "the sequence length, hidden size and head size must be multiples of TILE");

// TILE rows of result[row][token] = sum over i of factor(row, i) * input[i][token].
template <int DEPTH, typename Factor>
static void multiply(Factor factor, const float input[DEPTH][SEQ], float result[][SEQ], int first) {
#pragma HLS INLINE
  float sums[TILE][SEQ];
#pragma HLS ARRAY_PARTITION variable=sums type=complete dim=2

multiply_depth:
  for (int i = 0; i < DEPTH; i += WAYS) {
  multiply_rows:
    for (int row = 0; row < TILE; row++) {
#pragma HLS PIPELINE II=1
      for (int token = 0; token < SEQ; token++) {
        float terms[WAYS];
        for (int way = 0; way < WAYS; way++) {
          terms[way] = factor(row, i + way) * input[i + way][token];
        }
        for (int gap = 1; gap < WAYS; gap *= 2) {
          for (int way = 0; way < WAYS; way += 2 * gap) terms[way] += terms[way + gap];
        }
        const float sum = (i == 0 ? 0.0f : sums[row][token]) + terms[0];
        sums[row][token] = sum;
        if (i == DEPTH - WAYS) result[first + row][token] = sum;
      }
    }
  }
}

// ROWS rows of weights * input, where `weights` points at the first of those rows.
template <int ROWS, int DEPTH>
static void project(const float weights[][DEPTH], const float input[DEPTH][SEQ],
                    float result[ROWS][SEQ]) {
#pragma HLS INLINE
  float tile[TILE][DEPTH];
#pragma HLS ARRAY_PARTITION variable=tile type=cyclic factor=16 dim=2

project_tiles:
  for (int first = 0; first < ROWS; first += TILE) {
    for (int row = 0; row < TILE; row++) {
    load_weights:
      for (int i = 0; i < DEPTH; i++) {
#pragma HLS PIPELINE II=1
#pragma HLS UNROLL factor=BEAT
        tile[row][i] = weights[first + row][i];
      }
    }
    multiply<DEPTH>([&](int row, int i) { return tile[row][i]; }, input, result, first);
  }
}

template <int WIDTH, int PER_CYCLE>
static void load_transposed(const float from[SEQ][WIDTH], float to[WIDTH][SEQ]) {
  for (int token = 0; token < SEQ; token++) {
  load_features:
    for (int i = 0; i < WIDTH; i++) {
#pragma HLS PIPELINE II=1
#pragma HLS UNROLL factor=PER_CYCLE
      to[i][token] = from[token][i];
    }
  }
}

// RMSNorm and then RoPE, on one head.
static void normalise_and_rotate(const float head[DIM][SEQ], const float gain[DIM],
                                 const float cosines[DIM][SEQ], const float sines[DIM][SEQ],
                                 float result[DIM][SEQ]) {
#pragma HLS INLINE
  float scale[SEQ] = {};
#pragma HLS ARRAY_PARTITION variable=scale type=complete

sum_squares:
  for (int d = 0; d < DIM; d++) {
#pragma HLS PIPELINE II=ROW_II
    for (int token = 0; token < SEQ; token++) scale[token] += head[d][token] * head[d][token];
  }
inverse_rms:
  for (int token = 0; token < SEQ; token++) {
#pragma HLS PIPELINE II=1
    scale[token] = 1.0f / std::sqrt(scale[token] / DIM + ATTN_EPS);
  }
rotate:
  for (int d = 0; d < DIM; d++) {
#pragma HLS PIPELINE II=ROW_II
    const int partner = (d + DIM / 2) % DIM;
    const float partner_gain = d < DIM / 2 ? -gain[partner] : gain[partner];
    for (int token = 0; token < SEQ; token++) {
      const float straight = head[d][token] * gain[d] * cosines[d][token];
      const float turned = head[partner][token] * partner_gain * sines[d][token];
      result[d][token] = (straight + turned) * scale[token];
    }
  }
}

// From scores[key][query] to the causal softmax of each query.
static void softmax(float scores[SEQ][SEQ], float weights[SEQ][SEQ]) {
#pragma HLS INLINE
  const float scale = 1.0f / std::sqrt(float(DIM));
  float largest[SEQ], total[SEQ] = {};
#pragma HLS ARRAY_PARTITION variable=largest type=complete
#pragma HLS ARRAY_PARTITION variable=total type=complete

find_largest:
  for (int key = 0; key < SEQ; key++) {
#pragma HLS PIPELINE II=ROW_II
    for (int query = 0; query < SEQ; query++) {
      const float score = scores[key][query];
      if (key == 0 || (key <= query && score > largest[query])) largest[query] = score;
    }
  }
exponentiate:
  for (int key = 0; key < SEQ; key++) {
#pragma HLS PIPELINE II=ROW_II
    for (int query = 0; query < SEQ; query++) {
      const float power = std::exp((scores[key][query] - largest[query]) * scale);
      scores[key][query] = key <= query ? power : 0.0f;
      total[query] += scores[key][query];
    }
  }
invert:
  for (int query = 0; query < SEQ; query++) {
#pragma HLS PIPELINE II=1
    total[query] = 1.0f / total[query];
  }
divide:
  for (int key = 0; key < SEQ; key++) {
#pragma HLS PIPELINE II=ROW_II
    for (int query = 0; query < SEQ; query++) weights[key][query] = scores[key][query] * total[query];
  }
}

// A lane for each token, and for what a product reads, a bank for each way too.
#define PRAGMA(text) _Pragma(#text)
#define BY_TOKEN(array) PRAGMA(HLS ARRAY_PARTITION variable=array type=complete dim=2)
#define BY_TOKEN_AND_WAY(array) \
  BY_TOKEN(array) PRAGMA(HLS ARRAY_PARTITION variable=array type=cyclic factor=WAYS dim=1)

extern "C" void qwen3_attention(const float x[SEQ][HIDDEN], const float wq[Q_WIDTH][HIDDEN],
                                const float wk[KV_WIDTH][HIDDEN], const float wv[KV_WIDTH][HIDDEN],
                                const float wo[HIDDEN][Q_WIDTH], const float q_norm[DIM],
                                const float k_norm[DIM], const float rope_cos[SEQ][DIM],
                                const float rope_sin[SEQ][DIM], float out[SEQ][HIDDEN]) {
#pragma HLS INTERFACE mode=s_axilite port=return

  float tokens[HIDDEN][SEQ], queries[DIM][SEQ], keys[DIM][SEQ], weights[SEQ][SEQ];
  float context[Q_WIDTH][SEQ];
  BY_TOKEN_AND_WAY(tokens) BY_TOKEN_AND_WAY(queries) BY_TOKEN_AND_WAY(keys)
  BY_TOKEN_AND_WAY(weights) BY_TOKEN_AND_WAY(context)
  float cosines[DIM][SEQ], sines[DIM][SEQ], head[DIM][SEQ], values[DIM][SEQ], scores[SEQ][SEQ];
  float result[HIDDEN][SEQ];
  BY_TOKEN(cosines) BY_TOKEN(sines) BY_TOKEN(head) BY_TOKEN(values) BY_TOKEN(scores) BY_TOKEN(result)
  float q_gain[DIM], k_gain[DIM];

  for (int d = 0; d < DIM; d++) q_gain[d] = q_norm[d];
  for (int d = 0; d < DIM; d++) k_gain[d] = k_norm[d];
  load_transposed<HIDDEN, WAYS>(x, tokens);
  load_transposed<DIM, 1>(rope_cos, cosines);
  load_transposed<DIM, 1>(rope_sin, sines);

heads:
  for (int h = 0; h < HEADS; h++) {
    if (h % (HEADS / KV_HEADS) == 0) {
      const int kv_head = h / (HEADS / KV_HEADS);
      project<DIM>(wv + kv_head * DIM, tokens, values);
      project<DIM>(wk + kv_head * DIM, tokens, head);
      normalise_and_rotate(head, k_gain, cosines, sines, keys);
    }
    project<DIM>(wq + h * DIM, tokens, head);
    normalise_and_rotate(head, q_gain, cosines, sines, queries);

  score_tiles:
    for (int first = 0; first < SEQ; first += TILE) {
      multiply<DIM>([&](int key, int d) { return keys[d][first + key]; }, queries, scores, first);
    }
    softmax(scores, weights);
  value_tiles:
    for (int first = 0; first < DIM; first += TILE) {
      multiply<SEQ>([&](int d, int key) { return values[first + d][key]; }, weights, context,
                    h * DIM + first);
    }
  }

  project<HIDDEN>(wo, context, result);
  for (int token = 0; token < SEQ; token++) {
  store_result:
    for (int i = 0; i < HIDDEN; i++) {
#pragma HLS PIPELINE II=1
      out[token][i] = result[i][token];
    }
  }
}
