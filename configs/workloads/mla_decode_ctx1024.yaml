version: 1
description: MLA decode with a paged cache, four sequences of up to 1,024 tokens
kind: mla_decode
batch: 4
seq_len: 2
heads: 16
head_dim: 576
value_dim: 512
block_size: 64
kv_len: 1024
lengths: [1024, 333, 640, 51]
format: bfloat16
input_range: 128
