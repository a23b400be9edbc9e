version: 1
description: ALiBi with a window, small enough for any test
base: alibi_window_seq512
seq_len: 16
heads: 6
kv_heads: 2
head_dim: 16
window: 5
