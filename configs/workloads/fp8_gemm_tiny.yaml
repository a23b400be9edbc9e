version: 1
description: The block-scaled FP8 product, small enough for any test
base: fp8_gemm_qwen3_seq128
m: 6
n: 16
k: 256
