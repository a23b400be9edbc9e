workload: sdpa_tiny
arguments:
  v: {layout: [head, dim, seq]}
  out: {format: "ap_fixed<16,8>", lanes: 4}
