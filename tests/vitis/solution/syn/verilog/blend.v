// Written by hand in the shape of Vitis's output: out[i] = a[i] + bias[i % 2], for 4 floats.
// `a` lies in two cyclic banks, `bias` in a ROM, and the adder is an encrypted core.
(* CORE_GENERATION_INFO="blend_blend,hls_ip_2023_2,{HLS_INPUT_TYPE=cxx}" *)
module blend (
    ap_clk, ap_rst, ap_start, ap_done, ap_idle, ap_ready,
    a_0_address0, a_0_ce0, a_0_q0, a_1_address0, a_1_ce0, a_1_q0,
    out_r_din, out_r_full_n, out_r_write
);
parameter DATA_WIDTH = 32;
input ap_clk;
input ap_rst;
input ap_start;
output ap_done;
output ap_idle;
output ap_ready;
output [0:0] a_0_address0;
output a_0_ce0;
input [DATA_WIDTH - 1:0] a_0_q0;
output [0:0] a_1_address0;
output a_1_ce0;
input [DATA_WIDTH - 1:0] a_1_q0;
output [DATA_WIDTH - 1:0] out_r_din;
input out_r_full_n;
output out_r_write;

reg [3:0] step;
reg [31:0] bias[0:1];
initial $readmemh("./blend_bias_ROM.dat", bias);

wire run = ap_start & out_r_full_n;
assign {a_0_address0, a_1_address0} = {2{step[1]}};
assign {a_0_ce0, a_1_ce0} = {2{run}};
assign out_r_write = run & (step >= 4);
assign {ap_done, ap_ready} = {2{run & (step == 7)}};
assign ap_idle = ~ap_start;

blend_fadd_ip adder (
    .aclk(ap_clk),
    .aclken(run),
    .s_axis_a_tvalid(1'b1),
    .s_axis_a_tdata(step[0] ? a_0_q0 : a_1_q0),
    .s_axis_b_tvalid(1'b1),
    .s_axis_b_tdata(bias[~step[0]]),
    .m_axis_result_tvalid(),
    .m_axis_result_tdata(out_r_din)
);

always @(posedge ap_clk) begin
    if (run) step <= step + 1;
    if (ap_rst | ap_done) step <= 0;
end

// synthesis translate_off
integer log = $fopen("deadlock.log");
// synthesis translate_on
endmodule
