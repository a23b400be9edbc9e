version: 1
name: zu3eg
description: Zynq UltraScale+ ZU3EG, with the memory of an Ultra96
part: xczu3eg-sbva484-1-e
aliases: [ultra96, ultra96v2]
costs: zynq
dsp: 360
bram_18k: 432
lut: 70560
ff: 141120
uram: 0
memory: {kind: ddr, channels: 1, channel_gbps: 4.264, latency_cycles: 64}
