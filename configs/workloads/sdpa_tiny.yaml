version: 1
description: The causal attention core, small enough for any test
base: sdpa_qwen3_seq128
seq_len: 16
heads: 6
kv_heads: 2
head_dim: 32
