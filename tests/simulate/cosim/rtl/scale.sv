// Behind s_axilite: y[i] = gain * x[i] for 10 words, and returns their sum.
// x lies in two cyclic ap_memory banks, the second on port 1, and y in a bram.
module scale (
    input  logic        ap_clk,
    input  logic        ap_rst_n,
    input  logic        s_axi_ctl_awvalid,
    output logic        s_axi_ctl_awready,
    input  logic [ 5:0] s_axi_ctl_awaddr,
    input  logic        s_axi_ctl_wvalid,
    output logic        s_axi_ctl_wready,
    input  logic [31:0] s_axi_ctl_wdata,
    output logic        s_axi_ctl_bvalid,
    input  logic        s_axi_ctl_bready,
    input  logic        s_axi_ctl_arvalid,
    output logic        s_axi_ctl_arready,
    input  logic [ 5:0] s_axi_ctl_araddr,
    output logic        s_axi_ctl_rvalid,
    input  logic        s_axi_ctl_rready,
    output logic [31:0] s_axi_ctl_rdata,
`ifndef POLLED
    output logic        interrupt,
`endif
    output logic [ 2:0] x_0_address0,
    output logic        x_0_ce0,
    input  logic [31:0] x_0_q0,
    output logic [ 2:0] x_1_address1,
    output logic        x_1_ce1,
    input  logic [31:0] x_1_q1,
    output logic [31:0] y_Addr_A,
    output logic        y_EN_A,
    output logic [ 3:0] y_WEN_A,
    output logic [31:0] y_Din_A
);
  parameter int WORDS = 10;

  logic start, finished, status, write;
  logic [31:0] gain, sum, step;

  assign write = s_axi_ctl_awvalid && s_axi_ctl_wvalid && !s_axi_ctl_bvalid;
  assign {s_axi_ctl_awready, s_axi_ctl_wready} = {2{write}};
  assign s_axi_ctl_arready = !s_axi_ctl_rvalid;
`ifndef POLLED
  assign interrupt = status;
`endif

  assign {x_0_address0, x_1_address1} = {2{step[3:1]}};
  assign x_0_ce0 = start && step < WORDS && !step[0];
  assign x_1_ce1 = start && step < WORDS && step[0];
  assign y_EN_A = step != 0;
  assign y_WEN_A = {4{y_EN_A}};
  assign y_Addr_A = (step - 1) * 4;
  assign y_Din_A = gain * (step[0] ? x_0_q0 : x_1_q1);

  always @(posedge ap_clk) begin
    s_axi_ctl_bvalid <= write || (s_axi_ctl_bvalid && !s_axi_ctl_bready);
    if (write && s_axi_ctl_awaddr == 'h00 && s_axi_ctl_wdata[0]) {start, sum} <= {1'b1, 32'd0};
    if (write && s_axi_ctl_awaddr == 'h0c) status <= status ^ s_axi_ctl_wdata[0];
    if (write && s_axi_ctl_awaddr == 'h18) gain <= s_axi_ctl_wdata;
    if (s_axi_ctl_rready) s_axi_ctl_rvalid <= 0;
    if (s_axi_ctl_arvalid && s_axi_ctl_arready) begin
      s_axi_ctl_rvalid <= 1;
      s_axi_ctl_rdata  <= s_axi_ctl_araddr == 'h10 ? sum : {finished, start};
      if (s_axi_ctl_araddr == 0) finished <= 0;
    end
`ifdef ANSWERS_LATE  // takes a poll at once, and answers it when the work is done
    if (s_axi_ctl_arvalid && start) {s_axi_ctl_rvalid, s_axi_ctl_rdata} <= {1'b0, 32'd2};
    if (step == WORDS) s_axi_ctl_rvalid <= 1;
`endif
    if (start) step <= step + 1;
    if (y_EN_A) sum <= sum + y_Din_A;
    if (step == WORDS) {start, finished, status, step} <= {3'b011, 32'd0};
    if (!ap_rst_n) {start, finished, status, step, s_axi_ctl_bvalid, s_axi_ctl_rvalid} <= 0;
  end
endmodule
