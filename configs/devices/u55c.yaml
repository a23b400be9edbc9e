version: 1
name: u55c
description: Alveo U55C
part: xcu55c-fsvh2892-2L-e
costs: alveo
dsp: 9024
bram_18k: 4032
lut: 1303680
ff: 2607360
uram: 960
memory: {kind: hbm, channels: 32, channel_gbps: 14.4, latency_cycles: 64}
