# attnsim run hw/attention/attnsim_attention.yaml [--workload sdpa_tiny] [-D ENGINES=1]
version: 1
top: attnsim_attention
sources:
  - ../memory/attnsim_fifo.sv
  - ../axi/attnsim_axi_bursts.sv
  - ../axi/attnsim_axi_cursor.sv
  - ../axi/attnsim_axi_reader.sv
  - ../axi/attnsim_axi_writer.sv
  - ../axi/attnsim_axil_regs.sv
  - attnsim_attention_walk.sv
  - attnsim_attention_dot.sv
  - attnsim_attention_scores.sv
  - attnsim_attention_exp2.sv
  - attnsim_attention_softmax.sv
  - attnsim_attention_values.sv
  - attnsim_attention_normalise.sv
  - attnsim_attention_datapath.sv
  - attnsim_attention.sv
workload: sdpa_qwen3_seq128

rtl:
  # A value may be a macro, such as the workload's shapes. `-D NAME=VALUE` overrides any of them.
  parameters:
    SEQ_LEN: ATTN_SEQ_LEN
    HEADS: ATTN_HEADS
    KV_HEADS: ATTN_KV_HEADS
    HEAD_DIM: ATTN_HEAD_DIM
    WIDTH: 16
    FRACTION: 8
    ENGINES: 0
    AXI_WIDTH: 512
  # The pins have Vitis's names, so only the registers need stating.
  registers: {control: 0x00, q: 0x10, k: 0x1c, v: 0x28, out: 0x34}

# WIDTH bits, of which FRACTION follow the point: enough for the workloads' inputs, which reach 64.
arguments:
  q: {format: "ap_fixed<16,8>"}
  k: {format: "ap_fixed<16,8>"}
  v: {format: "ap_fixed<16,8>"}
  out: {format: "ap_fixed<16,8>"}
