version: 1
description: The attention layer of Qwen3-0.6B on 128 tokens
kind: layer
seq_len: 128
hidden: 1024
heads: 16
kv_heads: 8
head_dim: 128
qk_norm: true
eps: 1.0e-6
rope: half
rope_theta: 1000000
mask: causal
format: float32
input_range: 64
