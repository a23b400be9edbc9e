version: 1
description: MLA decode, small enough for any test
base: mla_decode_ctx1024
batch: 3
heads: 2
head_dim: 24
value_dim: 16
block_size: 8
kv_len: 24
lengths: [24, 5, 17]
