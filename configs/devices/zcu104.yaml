version: 1
name: zcu104
description: Zynq UltraScale+ ZU7EV on a ZCU104
part: xczu7ev-ffvc1156-2-e
costs: zynq
dsp: 1728
bram_18k: 624
lut: 230400
ff: 460800
uram: 96
memory: {kind: ddr, channels: 4, channel_gbps: 4.264, latency_cycles: 64}
