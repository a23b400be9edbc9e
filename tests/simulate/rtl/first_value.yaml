sources: [first_value.sv, word_pkg.sv]
workload: {base: sdpa_tiny, seq_len: 1, heads: 1, kv_heads: 1, head_dim: 8}
rtl:
  parameters: {WORDS: ATTN_HEAD_DIM, OFFSET: 0}
  pins: {ap_start: go_i, "k_T*": "key_*"}
  tie: {mode_i: 2}
arguments:
  q: {format: "ap_fixed<16,8>"}
  k: {format: "ap_fixed<16,8>"}
  v: {format: "ap_fixed<16,8>"}
  out: {format: "ap_fixed<16,8>"}
