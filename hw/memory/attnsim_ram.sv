// The banks of one array: LANES RAMs of DEPTH words, each with PORTS synchronous ports.
//
// A read shows its word from the next cycle until that port reads again, and gives the old word if
// the same cycle writes it. The first WRITERS ports can also write. Every vector below is packed by
// port, then by lane, with the first in the low bits.
// A block of the device has two ports, so for more use attnsim_multiport_ram.
module attnsim_ram #(
  parameter int unsigned WIDTH = 32,
  parameter int unsigned DEPTH = 16,
  parameter int unsigned LANES = 1,
  parameter int unsigned ADDRESSES = 1,  // Per port: 1 for all lanes, or LANES for one each
  parameter int unsigned PORTS = 2,
  parameter int unsigned WRITERS = 1,    // At least 1
  parameter bit PRELOADED = 1'b0,        // Starts with the contents of FILE
  parameter bit ZEROED = 1'b0,           // Starts as zeros; with neither, it starts undefined
  parameter FILE = "",                   // For $readmemh: a line for each address, all lanes wide
  // verilator lint_off UNUSEDPARAM
  parameter STYLE = "auto",              // Vivado's ram_style: block, ultra or distributed
  // verilator lint_on UNUSEDPARAM
  parameter bit XORED = 1'b0,            // Lets two writers share LUTs, which take one write each
  localparam int unsigned AddressBits = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
  input  logic                                   clk_i,
  input  logic [PORTS*ADDRESSES-1:0]             read_i,
  input  logic [PORTS*ADDRESSES*AddressBits-1:0] address_i,
  input  logic [WRITERS*LANES-1:0]               write_i,
  input  logic [WRITERS*LANES*WIDTH-1:0]         data_i,
  output logic [PORTS*LANES*WIDTH-1:0]           data_o
);

  localparam int unsigned GroupLanes = LANES / ADDRESSES;
  localparam int unsigned GroupBits = GroupLanes * WIDTH;
  // A file fills whole rows, so a preloaded group keeps them, and synthesis trims the other lanes.
  localparam int unsigned RowBits = PRELOADED ? LANES * WIDTH : GroupBits;

  for (genvar group = 0; group < ADDRESSES; group++) begin : g_group
    localparam int unsigned First = PRELOADED ? group * GroupBits : 0;

    (* ram_style = STYLE *) logic [RowBits-1:0] rows[DEPTH];

    if (PRELOADED) begin : g_preloaded
      initial $readmemh(FILE, rows);
    end else if (ZEROED || XORED) begin : g_zeroed
      initial for (int row = 0; row < DEPTH; row++) rows[row] = '0;
    end

    if (XORED) begin : g_xored
      // Each writer has an array to itself, and a word is the XOR of the two.
      (* ram_style = STYLE *) logic [GroupBits-1:0] others[DEPTH];
      logic [AddressBits-1:0] first, second;

      initial for (int row = 0; row < DEPTH; row++) others[row] = '0;
      assign first = address_i[group*AddressBits+:AddressBits];
      assign second = address_i[(ADDRESSES+group)*AddressBits+:AddressBits];

      always @(posedge clk_i) begin
        for (int port = 0; port < PORTS; port++) begin
          if (read_i[port*ADDRESSES+group]) begin
            data_o[(port*ADDRESSES+group)*GroupBits+:GroupBits] <=
                rows[address_i[(port*ADDRESSES+group)*AddressBits+:AddressBits]][First+:GroupBits]
                ^ others[address_i[(port*ADDRESSES+group)*AddressBits+:AddressBits]];
          end
        end
        for (int lane = 0; lane < GroupLanes; lane++) begin
          if (write_i[group*GroupLanes+lane]
              && !(write_i[LANES+group*GroupLanes+lane] && first == second)) begin
            rows[first][First+lane*WIDTH+:WIDTH] <=
                data_i[(group*GroupLanes+lane)*WIDTH+:WIDTH] ^ others[first][lane*WIDTH+:WIDTH];
          end
          if (write_i[LANES+group*GroupLanes+lane]) begin
            others[second][lane*WIDTH+:WIDTH] <= data_i[(LANES+group*GroupLanes+lane)*WIDTH+:WIDTH]
                ^ rows[second][First+lane*WIDTH+:WIDTH];
          end
        end
      end
    end else begin : g_plain
      always @(posedge clk_i) begin
        for (int port = 0; port < PORTS; port++) begin
          if (read_i[port*ADDRESSES+group]) begin
            data_o[(port*ADDRESSES+group)*GroupBits+:GroupBits] <=
                rows[address_i[(port*ADDRESSES+group)*AddressBits+:AddressBits]][First+:GroupBits];
          end
        end
        for (int port = 0; port < WRITERS; port++) begin
          for (int lane = 0; lane < GroupLanes; lane++) begin
            if (write_i[port*LANES+group*GroupLanes+lane]) begin
              rows[address_i[(port*ADDRESSES+group)*AddressBits+:AddressBits]][First+lane*WIDTH+:WIDTH]
                  <= data_i[(port*LANES+group*GroupLanes+lane)*WIDTH+:WIDTH];
            end
          end
        end
      end
    end
  end

endmodule
