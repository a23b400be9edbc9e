version: 1
name: u200
description: Alveo U200
part: xcu200-fsgd2104-2-e
costs: alveo
dsp: 6840
bram_18k: 4320
lut: 1182240
ff: 2364480
uram: 960
memory: {kind: ddr, channels: 4, channel_gbps: 19.2, latency_cycles: 64}
