// The attention layer of Qwen3 as a first draft: plain loops, and no pragma but the interface's.
#include <cmath>

constexpr int SEQ = ATTN_SEQ_LEN;
constexpr int HIDDEN = ATTN_HIDDEN;
constexpr int HEADS = ATTN_HEADS;
constexpr int KV_HEADS = ATTN_KV_HEADS;
constexpr int DIM = ATTN_HEAD_DIM;

static void linear(const float* input, const float* weights, float* result, int inputs,
                   int outputs) {
  for (int token = 0; token < SEQ; token++) {
    for (int row = 0; row < outputs; row++) {
      float sum = 0.0f;
      for (int i = 0; i < inputs; i++) sum += input[token * inputs + i] * weights[row * inputs + i];
      result[token * outputs + row] = sum;
    }
  }
}

static void normalise(float* heads, const float* gain, int count) {
  for (int head = 0; head < SEQ * count; head++) {
    float squares = 0.0f;
    for (int d = 0; d < DIM; d++) squares += heads[head * DIM + d] * heads[head * DIM + d];
    const float inverse_rms = 1.0f / std::sqrt(squares / DIM + ATTN_EPS);
    for (int d = 0; d < DIM; d++) heads[head * DIM + d] *= inverse_rms * gain[d];
  }
}

static void rotate(float* heads, const float* cosines, const float* sines, int count) {
  for (int token = 0; token < SEQ; token++) {
    for (int head = 0; head < count; head++) {
      float* row = heads + (token * count + head) * DIM;
      for (int d = 0; d < DIM / 2; d++) {
        const int low = token * DIM + d, high = low + DIM / 2;
        const float first = row[d], second = row[d + DIM / 2];
        row[d] = first * cosines[low] - second * sines[low];
        row[d + DIM / 2] = second * cosines[high] + first * sines[high];
      }
    }
  }
}

extern "C" void qwen3_attention(const float* x, const float* wq, const float* wk, const float* wv,
                                const float* wo, const float* q_norm, const float* k_norm,
                                const float* rope_cos, const float* rope_sin, float* out) {
#pragma HLS INTERFACE mode=m_axi port=x bundle=activations
#pragma HLS INTERFACE mode=m_axi port=out bundle=activations
#pragma HLS INTERFACE mode=m_axi port=wq bundle=weights
#pragma HLS INTERFACE mode=m_axi port=wk bundle=weights
#pragma HLS INTERFACE mode=m_axi port=wv bundle=weights
#pragma HLS INTERFACE mode=m_axi port=wo bundle=weights
#pragma HLS INTERFACE mode=m_axi port=q_norm bundle=tables
#pragma HLS INTERFACE mode=m_axi port=k_norm bundle=tables
#pragma HLS INTERFACE mode=m_axi port=rope_cos bundle=tables
#pragma HLS INTERFACE mode=m_axi port=rope_sin bundle=tables
#pragma HLS INTERFACE mode=s_axilite port=return
  float q[SEQ * HEADS * DIM], k[SEQ * KV_HEADS * DIM], v[SEQ * KV_HEADS * DIM];
  float context[SEQ * HEADS * DIM], scores[SEQ];

  linear(x, wq, q, HIDDEN, HEADS * DIM);
  linear(x, wk, k, HIDDEN, KV_HEADS * DIM);
  linear(x, wv, v, HIDDEN, KV_HEADS * DIM);
  normalise(q, q_norm, HEADS);
  normalise(k, k_norm, KV_HEADS);
  rotate(q, rope_cos, rope_sin, HEADS);
  rotate(k, rope_cos, rope_sin, KV_HEADS);

  for (int head = 0; head < HEADS; head++) {
    const int kv_head = head / (HEADS / KV_HEADS);
    for (int query = 0; query < SEQ; query++) {
      float largest = -INFINITY, total = 0.0f;
      for (int key = 0; key <= query; key++) {
        float dot = 0.0f;
        for (int d = 0; d < DIM; d++) {
          dot += q[(query * HEADS + head) * DIM + d] * k[(key * KV_HEADS + kv_head) * DIM + d];
        }
        scores[key] = dot / std::sqrt(float(DIM));
        largest = std::fmax(largest, scores[key]);
      }
      for (int key = 0; key <= query; key++) {
        scores[key] = std::exp(scores[key] - largest);
        total += scores[key];
      }
      for (int d = 0; d < DIM; d++) {
        float sum = 0.0f;
        for (int key = 0; key <= query; key++) {
          sum += scores[key] * v[(key * KV_HEADS + kv_head) * DIM + d];
        }
        context[(query * HEADS + head) * DIM + d] = sum / total;
      }
    }
  }
  linear(context, wo, out, HEADS * DIM, HIDDEN);
}
