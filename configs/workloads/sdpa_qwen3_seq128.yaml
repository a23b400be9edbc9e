version: 1
description: The causal attention core of Qwen3-0.6B on 128 tokens
kind: sdpa
seq_len: 128
heads: 16
kv_heads: 8
head_dim: 128
mask: causal
scale: auto
format: float32
input_range: 64
