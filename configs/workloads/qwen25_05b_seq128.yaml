version: 1
description: The attention layer of Qwen2.5-0.5B on 128 tokens
kind: layer
seq_len: 128
hidden: 896
heads: 14
kv_heads: 2
head_dim: 64
bias: true
rope: half
rope_theta: 1000000
mask: causal
format: float32
input_range: 64
