version: 1
name: vu9p
description: Virtex UltraScale+ VU9P, with the memory of a VCU118
part: xcvu9p-flga2104-2-e
aliases: [vcu118]
costs: alveo
dsp: 6840
bram_18k: 4320
lut: 1182240
ff: 2364480
uram: 960
memory: {kind: ddr, channels: 2, channel_gbps: 19.2, latency_cycles: 64}
