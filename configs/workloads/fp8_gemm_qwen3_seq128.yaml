version: 1
description: The Q projection of Qwen3-0.6B on 128 tokens, in block-scaled FP8
kind: scaled_gemm
m: 128
n: 2048
k: 1024
block_size: 128
format: float8_e4m3fn
output_format: float16
input_range: 448
# The products are exact, so only the sums and the float16 result are rounded.
tolerance: {rms: 2.0e-3, worst: 1.0e-2}
