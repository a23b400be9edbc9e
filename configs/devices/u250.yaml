version: 1
name: u250
description: Alveo U250
part: xcu250-figd2104-2L-e
costs: alveo
dsp: 12288
bram_18k: 5376
lut: 1728000
ff: 3456000
uram: 1280
memory: {kind: ddr, channels: 4, channel_gbps: 19.2, latency_cycles: 64}
