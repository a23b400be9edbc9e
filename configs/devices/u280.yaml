version: 1
name: u280
description: Alveo U280
part: xcu280-fsvh2892-2L-e
costs: alveo
dsp: 9024
bram_18k: 4032
lut: 1303680
ff: 2607360
uram: 960
memory: {kind: hbm, channels: 32, channel_gbps: 14.4, latency_cycles: 64}
