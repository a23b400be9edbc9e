version: 1
description: Flash decoding, small enough for any test
base: flash_decode_ctx2048
seq_len: 2
kv_len: 70
heads: 3
head_dim: 16
