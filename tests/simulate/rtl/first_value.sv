// Attention over a single token, whose output is its value: streams v through to out.
module first_value #(
    parameter int WORDS = 4,
    parameter logic [15:0] OFFSET = 0
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        go_i,
    input  logic [ 1:0] mode_i,
    output logic        done_o,
    output logic        busy_o,
    input  logic [15:0] s_axis_q_tdata,
    input  logic        s_axis_q_tvalid,
    output logic        s_axis_q_tready,
    input  logic [15:0] key_data,
    input  logic        key_valid,
    output logic        key_ready,
    input  word_pkg::word_t s_axis_v_tdata,
    input  logic        s_axis_v_tvalid,
    output logic        s_axis_v_tready,
    output logic [15:0] m_axis_out_tdata,
    output logic        m_axis_out_tvalid,
    input  logic        m_axis_out_tready
);
  int sent_q;

  assign m_axis_out_tdata = mode_i == 2 ? s_axis_v_tdata + OFFSET : '0;
  assign m_axis_out_tvalid = busy_o && s_axis_q_tvalid && key_valid && s_axis_v_tvalid;
  assign {s_axis_q_tready, key_ready, s_axis_v_tready} =
      {3{m_axis_out_tvalid && m_axis_out_tready}};
  assign done_o = sent_q == WORDS;  // a level, which stands until the next start

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) {busy_o, sent_q} <= '0;
    else if (go_i) {busy_o, sent_q} <= {1'b1, 32'd0};
    else if (key_ready) {busy_o, sent_q} <= {sent_q != WORDS - 1, sent_q + 32'd1};
  end
endmodule
