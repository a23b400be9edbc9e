version: 1
name: u50
description: Alveo U50
part: xcu50-fsvh2104-2-e
costs: alveo
dsp: 5952
bram_18k: 2688
lut: 871680
ff: 1743360
uram: 640
memory: {kind: hbm, channels: 32, channel_gbps: 9.875, latency_cycles: 64}
