# Vitis's figure over attnsim's: the 10th and 90th percentiles over the designs of docs/accuracy.md,
# as `attnsim compare --fit` prints them.
version: 1
ratios:
  latency_cycles_max: [0.85, 1.06]
  clock_estimated_ns: [0.96, 1.62]
  dsp: [0.72, 2.0]
  bram_18k: [0.0, 1.0]
  lut: [0.59, 1.68]
  ff: [0.67, 1.72]
  uram: [0.6, 1.0]
