version: 1
workload:
  kind: sdpa
  name: pairs
  input_range: 8.0
  tolerance: {rms: 0.001, worst: 0.01}
  heads: 1
  head_dim: 2
  seq_len: 2
  scale: 0.5
  mask: none
arguments:
  queries: q
  keys:
    tensor: k
    layout: [head, dim, seq]
  values: v
  result: out
  first: {value: '0'}
