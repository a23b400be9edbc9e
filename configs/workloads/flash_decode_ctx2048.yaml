version: 1
description: One query against 2,048 keys in 32 heads, for kernels that split the keys
kind: sdpa
order: seq_first
seq_len: 1
kv_len: 2048
heads: 32
head_dim: 128
mask: none
format: float32
input_range: 64
tolerances:
  float32: {rms: 1.0e-4, worst: 1.0e-3}
