version: 1
description: The Qwen2.5 layer, small enough for any test
base: qwen25_05b_seq128
seq_len: 16
hidden: 48
heads: 6
kv_heads: 2
head_dim: 16
