version: 1
description: ALiBi with a causal window of 128 keys, on 512 tokens
kind: sdpa
seq_len: 512
heads: 12
head_dim: 64
mask: causal
window: 128
alibi: true
format: float32
input_range: 64
