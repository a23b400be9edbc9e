// The fast model of hw/memory/attnsim_multiport_ram.sv, for Verilator only: one array, every port.
module attnsim_multiport_ram #(
  parameter int unsigned WIDTH = 32,
  parameter int unsigned DEPTH = 16,
  parameter int unsigned LANES = 1,
  parameter int unsigned ADDRESSES = 1,
  parameter int unsigned PORTS = 3,
  parameter int unsigned WRITERS = 1,
  parameter bit PRELOADED = 1'b0,
  parameter bit ZEROED = 1'b0,
  parameter FILE = "",
  parameter STYLE = "auto",
  parameter bit XORED = 1'b0,
  // verilator lint_off UNUSEDPARAM
  parameter int unsigned JOINED = 1,
  parameter int unsigned PARTS = 1,
  parameter int unsigned COPIES = 2,
  parameter int unsigned WRITING_SIDES = 1,
  parameter logic [16*PORTS-1:0] SEATS = 48'h0003_0001_0000,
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

  attnsim_ram #(
    .WIDTH(WIDTH), .DEPTH(DEPTH), .LANES(LANES), .ADDRESSES(ADDRESSES), .PORTS(PORTS),
    .WRITERS(WRITERS), .PRELOADED(PRELOADED), .ZEROED(ZEROED), .FILE(FILE), .STYLE(STYLE),
    .XORED(XORED)
  ) u_ram (.*);

endmodule
