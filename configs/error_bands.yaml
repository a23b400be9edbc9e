# Vitis's figure over attnsim's: the 10th and 90th percentiles over the designs of docs/accuracy.md,
# as `attnsim compare --fit` prints them.
version: 1
ratios:
  latency_cycles_max: [0.8, 1.03]
  clock_estimated_ns: [0.98, 1.3]
  dsp: [0.8, 1.3]
  bram_18k: [0.3, 1.3]
  lut: [0.7, 1.6]
  ff: [0.6, 1.5]
