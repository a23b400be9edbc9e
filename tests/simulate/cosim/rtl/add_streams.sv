// Free-running: adds an axis stream to an ap_fifo stream, through one register.
module add_streams (
    input  logic        ap_clk,
    input  logic        ap_rst,
    input  logic [15:0] a_TDATA,
    input  logic        a_TLAST,
    input  logic        a_TVALID,
    output logic        a_TREADY,
    input  logic [15:0] b_dout,
    input  logic        b_empty_n,
    output logic        b_read,
    output logic [15:0] y_TDATA,
    output logic        y_TLAST,
    output logic        y_TVALID,
    input  logic        y_TREADY
);
  parameter bit IGNORES_READY = 0;

  assign b_read = a_TVALID && b_empty_n && (y_TREADY || !y_TVALID || IGNORES_READY);
  assign a_TREADY = b_read || (!a_TVALID && b_empty_n);

  always @(posedge ap_clk) begin
    if (y_TREADY || IGNORES_READY) y_TVALID <= 0;
    if (b_read) {y_TVALID, y_TLAST, y_TDATA} <= {1'b1, a_TLAST, a_TDATA + b_dout};
    if (ap_rst) y_TVALID <= 0;
  end
endmodule
