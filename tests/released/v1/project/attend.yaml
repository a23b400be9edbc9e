version: 1
sources: [attend.cpp]
top: attend
workload: pairs.yaml
defines: {TOKENS: 2}
arguments:
  queries: q
  keys: {tensor: k, layout: [head, dim, seq]}
  values: v
  result: out
  first: {value: 0}
