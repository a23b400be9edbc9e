# OpenEvolve's settings for HLS kernels. Add your models under `llm`.
language: cpp
# Its defaults are .py, and 10,000 characters, past which it drops a program.
file_suffix: .cpp
max_code_length: 200000

prompt:
  include_artifacts: true
  system_message: |
    You improve an attention kernel in Vitis HLS C++ for an FPGA. The score is calls per second:
    one over the cycles times the longer of the target and the estimated clock period. A kernel
    that is wrong, or does not fit the device, scores 0. Keep the arguments of the top function.
    The feedback names the loops that take the most cycles, and what limits each one's II.

evaluator:
  # The evaluator runs the cheap stages first by itself.
  cascade_evaluation: false
  # Long enough for a full-size cosim and a wait in the queue.
  timeout: 3600
  parallel_evaluations: 2
