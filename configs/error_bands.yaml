# Vitis's figure over attnsim's, at the least and at the most. `widened` is for a design with a
# construct that is hard to predict. `python benchmarks/accuracy.py --bands` writes this file.
version: 2
ratios:
  latency_cycles_max: {usual: [0.83, 1.2], widened: [0.62, 1.6]}
  clock_estimated_ns: {usual: [0.83, 1.2], widened: [0.53, 1.86]}
  dsp: {usual: [0.83, 1.2], widened: [0.51, 1.95]}
  bram_18k: {usual: [0.75, 1.33], widened: [0.61, 1.63]}
  lut: {usual: [0.65, 1.53], widened: [0.62, 1.59]}
  ff: {usual: [0.56, 1.78], widened: [0.54, 1.83]}
  uram: {usual: [0.83, 1.2], widened: [0.83, 1.2]}
