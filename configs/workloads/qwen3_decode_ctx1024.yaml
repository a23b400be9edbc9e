version: 1
description: One decode step of Qwen3-0.6B, with a cache of 1,024 tokens
base: full_attention_qwen306b_p2_seq128
kind: decode
seq_len: 1024
steps: 3
