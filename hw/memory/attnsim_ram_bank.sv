// One RAM of attnsim_ram, which describes its timing. A word has LANES parts, each with its own
// write enable. Like banks are instances of one module, so synthesis maps them once.
module attnsim_ram_bank #(
  parameter int unsigned WIDTH = 32,
  parameter int unsigned DEPTH = 16,
  parameter int unsigned LANES = 1,
  parameter int unsigned PORTS = 2,
  parameter int unsigned WRITERS = 1,
  parameter bit PRELOADED = 1'b0,
  parameter bit ZEROED = 1'b0,
  parameter FILE = "",
  parameter int unsigned ROW_BITS = LANES * WIDTH,  // Of a line of FILE. Synthesis trims the rest
  parameter int unsigned FIRST_BIT = 0,             // Where this bank's word starts in that line
  // verilator lint_off UNUSEDPARAM
  parameter STYLE = "auto",
  // verilator lint_on UNUSEDPARAM
  parameter bit XORED = 1'b0,
  localparam int unsigned AddressBits = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
  input  logic                           clk_i,
  input  logic [PORTS-1:0]               read_i,
  input  logic [PORTS*AddressBits-1:0]   address_i,
  input  logic [WRITERS*LANES-1:0]       write_i,
  input  logic [WRITERS*LANES*WIDTH-1:0] data_i,
  output logic [PORTS*LANES*WIDTH-1:0]   data_o
);

  localparam int unsigned WordBits = LANES * WIDTH;

  (* ram_style = STYLE *) logic [ROW_BITS-1:0] rows[DEPTH];

  if (PRELOADED) begin : g_preloaded
    initial $readmemh(FILE, rows);
  end else if (ZEROED || XORED) begin : g_zeroed
    initial for (int row = 0; row < DEPTH; row++) rows[row] = ROW_BITS'(0);
  end

  if (XORED) begin : g_xored
    // Each writer has an array to itself, and a word is the XOR of the two.
    (* ram_style = STYLE *) logic [WordBits-1:0] others[DEPTH];
    logic [AddressBits-1:0] first, second;

    initial for (int row = 0; row < DEPTH; row++) others[row] = '0;
    assign first = address_i[0+:AddressBits];
    assign second = address_i[AddressBits+:AddressBits];

    always @(posedge clk_i) begin
      for (int port = 0; port < PORTS; port++) begin
        if (read_i[port]) begin
          data_o[port*WordBits+:WordBits] <=
              rows[address_i[port*AddressBits+:AddressBits]][FIRST_BIT+:WordBits]
              ^ others[address_i[port*AddressBits+:AddressBits]];
        end
      end
      for (int lane = 0; lane < LANES; lane++) begin
        if (write_i[lane] && !(write_i[LANES+lane] && first == second)) begin
          rows[first][FIRST_BIT+lane*WIDTH+:WIDTH] <=
              data_i[lane*WIDTH+:WIDTH] ^ others[first][lane*WIDTH+:WIDTH];
        end
        if (write_i[LANES+lane]) begin
          others[second][lane*WIDTH+:WIDTH] <=
              data_i[(LANES+lane)*WIDTH+:WIDTH] ^ rows[second][FIRST_BIT+lane*WIDTH+:WIDTH];
        end
      end
    end
  end else begin : g_plain
    always @(posedge clk_i) begin
      for (int port = 0; port < PORTS; port++) begin
        if (read_i[port]) begin
          data_o[port*WordBits+:WordBits] <=
              rows[address_i[port*AddressBits+:AddressBits]][FIRST_BIT+:WordBits];
        end
      end
      for (int port = 0; port < WRITERS; port++) begin
        for (int lane = 0; lane < LANES; lane++) begin
          if (write_i[port*LANES+lane]) begin
            rows[address_i[port*AddressBits+:AddressBits]][FIRST_BIT+lane*WIDTH+:WIDTH] <=
                data_i[(port*LANES+lane)*WIDTH+:WIDTH];
          end
        end
      end
    end
  end

endmodule
