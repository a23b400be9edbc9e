// LANES copies of one operator, behind a delay line with a clock enable.
//
// y_o shows OP(a_i, b_i) after LATENCY rising edges with en_i high; with LATENCY 0 it is
// combinational. The registers all follow the logic, for synthesis to retime.
module attnsim_op_bank #(
    // The name of a function in attnsim_fp_pkg, as a string literal.
    parameter logic [8*16-1:0] OP = "f32_add",
    parameter int A_WIDTH = 32,
    parameter int B_WIDTH = 32,  // 1 for a unary operator
    parameter int Y_WIDTH = 32,
    parameter int LANES = 1,
    parameter int LATENCY = 1
) (
    // verilator lint_off UNUSEDSIGNAL
    input  logic                     clk_i,    // Unused when LATENCY is 0
    input  logic                     en_i,     // Takes the operands and advances the delay line
    // verilator lint_on UNUSEDSIGNAL
    input  logic [             31:0] lanes_i,  // Lanes from this one up need no result
    input  logic [LANES*A_WIDTH-1:0] a_i,      // Lane 0 is in the low bits
    input  logic [LANES*B_WIDTH-1:0] b_i,      // Ignored by a unary operator
    output logic [LANES*Y_WIDTH-1:0] y_o
);

  localparam int RowWidth = LANES * Y_WIDTH;
  // Only a simulator gains by leaving idle operators alone.
`ifdef SYNTHESIS
  localparam bit SkipsIdleLanes = 1'b0;
`else
  localparam bit SkipsIdleLanes = 1'b1;
`endif

  // OP is a constant, so each tool drops the other branches before it expands their functions.
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic [63:0] operate(input logic [63:0] a, input logic [63:0] b);
    case (OP)
      "f16_add": operate = 64'(attnsim_fp_pkg::f16_add(a[15:0], b[15:0]));
      "f16_mul": operate = 64'(attnsim_fp_pkg::f16_mul(a[15:0], b[15:0]));
      "f16_div": operate = 64'(attnsim_fp_pkg::f16_div(a[15:0], b[15:0]));
      "f16_sqrt": operate = 64'(attnsim_fp_pkg::f16_sqrt(a[15:0]));
      "f16_cmp": operate = 64'(attnsim_fp_pkg::f16_cmp(a[15:0], b[15:0]));
      "f16_from_i64": operate = 64'(attnsim_fp_pkg::f16_from_i64(a));
      "f16_from_u64": operate = 64'(attnsim_fp_pkg::f16_from_u64(a));
      "f16_to_i64": operate = attnsim_fp_pkg::f16_to_i64(a[15:0]);
      "f16_to_f32": operate = 64'(attnsim_fp_pkg::f16_to_f32(a[15:0]));
      "f16_to_f64": operate = attnsim_fp_pkg::f16_to_f64(a[15:0]);
      "f32_add": operate = 64'(attnsim_fp_pkg::f32_add(a[31:0], b[31:0]));
      "f32_mul": operate = 64'(attnsim_fp_pkg::f32_mul(a[31:0], b[31:0]));
      "f32_div": operate = 64'(attnsim_fp_pkg::f32_div(a[31:0], b[31:0]));
      "f32_sqrt": operate = 64'(attnsim_fp_pkg::f32_sqrt(a[31:0]));
      "f32_cmp": operate = 64'(attnsim_fp_pkg::f32_cmp(a[31:0], b[31:0]));
      "f32_from_i64": operate = 64'(attnsim_fp_pkg::f32_from_i64(a));
      "f32_from_u64": operate = 64'(attnsim_fp_pkg::f32_from_u64(a));
      "f32_to_i64": operate = attnsim_fp_pkg::f32_to_i64(a[31:0]);
      "f32_to_f16": operate = 64'(attnsim_fp_pkg::f32_to_f16(a[31:0]));
      "f32_to_f64": operate = attnsim_fp_pkg::f32_to_f64(a[31:0]);
      "f32_exp": operate = 64'(attnsim_fp_pkg::f32_exp(a[31:0]));
      "f32_log": operate = 64'(attnsim_fp_pkg::f32_log(a[31:0]));
      "f32_pow": operate = 64'(attnsim_fp_pkg::f32_pow(a[31:0], b[31:0]));
      "f32_sin": operate = 64'(attnsim_fp_pkg::f32_sin(a[31:0]));
      "f32_cos": operate = 64'(attnsim_fp_pkg::f32_cos(a[31:0]));
      "f64_add": operate = attnsim_fp_pkg::f64_add(a, b);
      "f64_mul": operate = attnsim_fp_pkg::f64_mul(a, b);
      "f64_div": operate = attnsim_fp_pkg::f64_div(a, b);
      "f64_sqrt": operate = attnsim_fp_pkg::f64_sqrt(a);
      "f64_cmp": operate = 64'(attnsim_fp_pkg::f64_cmp(a, b));
      "f64_from_i64": operate = attnsim_fp_pkg::f64_from_i64(a);
      "f64_from_u64": operate = attnsim_fp_pkg::f64_from_u64(a);
      "f64_to_i64": operate = attnsim_fp_pkg::f64_to_i64(a);
      "f64_to_f16": operate = 64'(attnsim_fp_pkg::f64_to_f16(a));
      "f64_to_f32": operate = 64'(attnsim_fp_pkg::f64_to_f32(a));
      "f64_exp": operate = attnsim_fp_pkg::f64_exp(a);
      "f64_log": operate = attnsim_fp_pkg::f64_log(a);
      "f64_pow": operate = attnsim_fp_pkg::f64_pow(a, b);
      "f64_sin": operate = attnsim_fp_pkg::f64_sin(a);
      "f64_cos": operate = attnsim_fp_pkg::f64_cos(a);
      default: operate = 'x;
    endcase
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  function automatic logic [RowWidth-1:0] operate_row(input logic [31:0] lanes,
                                                      input logic [LANES*A_WIDTH-1:0] a,
                                                      input logic [LANES*B_WIDTH-1:0] b);
    logic [Y_WIDTH-1:0] y;
    /*verilator unroll_disable*/
    for (int lane = 0; lane < LANES; lane++) begin
      y = '0;
      if (!SkipsIdleLanes || lane < lanes) begin
        y = Y_WIDTH'(operate(64'(a[lane*A_WIDTH+:A_WIDTH]), 64'(b[lane*B_WIDTH+:B_WIDTH])));
      end
      operate_row[lane*Y_WIDTH+:Y_WIDTH] = y;
    end
  endfunction

  // Yosys would expand the function anew for each lane of the loop, but builds a module only once.
`ifdef YOSYS
  if (LANES > 1) begin : g_split
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      attnsim_op_bank #(
          .OP(OP),
          .A_WIDTH(A_WIDTH),
          .B_WIDTH(B_WIDTH),
          .Y_WIDTH(Y_WIDTH),
          .LANES(1),
          .LATENCY(LATENCY)
      ) u_lane (
          .clk_i,
          .en_i,
          .lanes_i(32'd1),
          .a_i(a_i[lane*A_WIDTH+:A_WIDTH]),
          .b_i(b_i[lane*B_WIDTH+:B_WIDTH]),
          .y_o(y_o[lane*Y_WIDTH+:Y_WIDTH])
      );
    end
  end else
`endif
  if (LATENCY == 0) begin : g_combinational
    assign y_o = operate_row(lanes_i, a_i, b_i);
  end else begin : g_delayed
    localparam int LineWidth = LATENCY * RowWidth;
    logic [LineWidth-1:0] line_q;

    always_ff @(posedge clk_i) begin
      if (en_i) line_q <= LineWidth'({line_q, operate_row(lanes_i, a_i, b_i)});
    end
    assign y_o = line_q[LineWidth-1-:RowWidth];
  end

endmodule
