# What the evaluators beside this file hold each program to. Paths are relative to this file.
# Any option of `attnsim run` may be set; docs/evolve.md lists the rest.
version: 1
workload: full_attention_qwen306b_p2_seq128
device: u280
clock: 4
# A cosim of this layer takes minutes. Without it a search goes faster, and proves only the C++.
stages: [estimate, csim, cosim]
# bind: kernel.yaml
# include_dirs: [include]

# To go through a service, and watch the search on its dashboard:
# url: http://127.0.0.1:8000
# run: my-search
