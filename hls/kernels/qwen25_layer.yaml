workload: qwen25_05b_seq128
