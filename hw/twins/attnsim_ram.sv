// The fast model of hw/memory/attnsim_ram.sv, for Verilator only: same bits, same cycles.
//
// One array holds every lane, an idle port costs one test, and a full row moves as one copy. What
// would start undefined starts as all ones, so that a float read too early is NaN.
module attnsim_ram #(
  parameter int unsigned WIDTH = 32,
  parameter int unsigned DEPTH = 16,
  parameter int unsigned LANES = 1,
  parameter int unsigned ADDRESSES = 1,
  parameter int unsigned PORTS = 2,
  parameter int unsigned WRITERS = 1,
  parameter bit PRELOADED = 1'b0,
  parameter bit ZEROED = 1'b0,
  parameter FILE = "",
  // verilator lint_off UNUSEDPARAM
  parameter int unsigned JOINED = 1,
  parameter STYLE = "auto",
  parameter bit XORED = 1'b0,
  // verilator lint_on UNUSEDPARAM
  localparam int unsigned AddressBits = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
  input  logic                                   clk_i,
  input  logic [PORTS*ADDRESSES-1:0]             read_i,
  input  logic [PORTS*ADDRESSES*AddressBits-1:0] address_i,
  input  logic [WRITERS*LANES-1:0]               write_i,
  input  logic [WRITERS*LANES*WIDTH-1:0]         data_i,
  output logic [PORTS*LANES*WIDTH-1:0]           data_o
);

  localparam int unsigned RowBits = LANES * WIDTH;

  logic [RowBits-1:0] rows[DEPTH];

  // verilator lint_off WIDTHCONCAT
  initial begin
    if (PRELOADED) begin
      $readmemh(FILE, rows);
    end else begin
      /* verilator unroll_disable */
      for (int row = 0; row < DEPTH; row++) rows[row] = ZEROED ? '0 : '1;
    end
  end
  // verilator lint_on WIDTHCONCAT

  `define ATTNSIM_ROW(port, lane) \
    rows[address_i[((port)*ADDRESSES+(ADDRESSES > 1 ? lane : 0))*AddressBits+:AddressBits]]

  // Only this block touches `rows`, so writing at once, after the reads, races with nothing.
  // verilator lint_off BLKSEQ
  always @(posedge clk_i) begin
    for (int port = 0; port < PORTS; port++) begin
      if (read_i[port*ADDRESSES+:ADDRESSES] != '0) begin
        if (ADDRESSES == 1) begin
          data_o[port*RowBits+:RowBits] <= `ATTNSIM_ROW(port, 0);
        end else begin
          /* verilator unroll_disable */
          for (int lane = 0; lane < ADDRESSES; lane++) begin
            if (read_i[port*ADDRESSES+lane]) begin
              data_o[(port*LANES+lane)*WIDTH+:WIDTH] <= `ATTNSIM_ROW(port, lane)[lane*WIDTH+:WIDTH];
            end
          end
        end
      end
    end
    for (int port = 0; port < WRITERS; port++) begin
      if (ADDRESSES == 1 && &write_i[port*LANES+:LANES]) begin
        `ATTNSIM_ROW(port, 0) = data_i[port*RowBits+:RowBits];
      end else if (LANES > 1 && write_i[port*LANES+:LANES] != '0) begin
        /* verilator unroll_disable */
        for (int lane = 0; lane < LANES; lane++) begin
          if (write_i[port*LANES+lane]) begin
            `ATTNSIM_ROW(port, lane)[lane*WIDTH+:WIDTH] = data_i[(port*LANES+lane)*WIDTH+:WIDTH];
          end
        end
      end
    end
  end
  // verilator lint_on BLKSEQ

  `undef ATTNSIM_ROW

endmodule
