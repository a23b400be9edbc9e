workload: sdpa_qwen3_seq128
