version: 1
name: k26
description: Kria K26, as on the KV260 and KR260
part: xck26-sfvc784-2LV-c
aliases: [kv260, kr260]
costs: zynq
dsp: 1248
bram_18k: 288
lut: 117120
ff: 234240
uram: 64
memory: {kind: ddr, channels: 4, channel_gbps: 4.8, latency_cycles: 64}
