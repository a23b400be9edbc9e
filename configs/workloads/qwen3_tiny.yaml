version: 1
description: The Qwen3 layer, small enough for any test
base: full_attention_qwen306b_p2_seq128
seq_len: 16
hidden: 64
heads: 6
kv_heads: 2
head_dim: 32
