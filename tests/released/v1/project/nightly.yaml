version: 1
workloads: [pairs.yaml]
stages: estimate,csim
suites:
  - kernels: attend.cpp
    seeds: [1, 2]
    device: board.yaml
    clock: 5
