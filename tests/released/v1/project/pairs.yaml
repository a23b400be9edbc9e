version: 1
name: pairs
description: Two tokens of one narrow head
kind: sdpa
seq_len: 2
heads: 1
head_dim: 2
mask: none
scale: 0.5
input_range: 8
tolerance: {rms: 1e-3, worst: 0.01}
