// An attnsim_ram of more ports than a block has, built from attnsim_rams of two.
//
// The words are cut into PARTS equal runs, such as the halves of a ping-pong buffer, and each part
// is held COPIES times. A port reads from its seat, which is one side of one copy, and writes
// through that side of every copy. The user sees to it that no two ports need one side of a block
// in the same cycle. A word that was read shows until the next read from that seat.
module attnsim_multiport_ram #(
  parameter int unsigned WIDTH = 32,            // These twelve are as in attnsim_ram
  parameter int unsigned DEPTH = 16,
  parameter int unsigned LANES = 1,
  parameter int unsigned ADDRESSES = 1,
  parameter int unsigned JOINED = 1,
  parameter int unsigned PORTS = 3,
  parameter int unsigned WRITERS = 1,
  parameter bit PRELOADED = 1'b0,               // Only with one part
  parameter bit ZEROED = 1'b0,
  parameter FILE = "",
  parameter STYLE = "auto",
  parameter bit XORED = 1'b0,
  parameter int unsigned PARTS = 1,             // Divides DEPTH
  parameter int unsigned COPIES = 2,
  parameter int unsigned WRITING_SIDES = 1,     // 1 if every writer sits on side 0, or else 2
  parameter logic [16*PORTS-1:0] SEATS = 48'h0003_0001_0000,  // By port, 2 * copy + side
  localparam int unsigned AddressBits = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
  input  logic                                   clk_i,
  input  logic [PORTS*ADDRESSES-1:0]             read_i,
  input  logic [PORTS*ADDRESSES*AddressBits-1:0] address_i,
  input  logic [WRITERS*LANES-1:0]               write_i,
  input  logic [WRITERS*LANES*WIDTH-1:0]         data_i,
  output logic [PORTS*LANES*WIDTH-1:0]           data_o
);

  localparam int unsigned PartDepth = DEPTH / PARTS;
  localparam int unsigned PartAddressBits = PartDepth > 1 ? $clog2(PartDepth) : 1;
  localparam int unsigned RowBits = LANES * WIDTH;
  // A group is the lanes that share an address.
  localparam int unsigned GroupLanes = LANES / ADDRESSES;
  localparam int unsigned GroupBits = GroupLanes * WIDTH;

  // A slot is one group of one port. This is the slot of a block that it uses.
  function automatic int inner(input int slot);
    inner = (SEATS[slot/ADDRESSES*16] ? ADDRESSES : 0) + slot % ADDRESSES;
  endfunction

  // By slot and part: whether the address lies in that part, and where.
  logic [PORTS*ADDRESSES*PARTS-1:0] hits;
  logic [PORTS*ADDRESSES*PARTS*PartAddressBits-1:0] offsets;
  // By part and seat. A seat that no port has is never read.
  // verilator lint_off UNUSEDSIGNAL
  logic [PARTS*COPIES*2*RowBits-1:0] rows;
  // verilator lint_on UNUSEDSIGNAL

  for (genvar slot = 0; slot < PORTS * ADDRESSES; slot++) begin : g_slot
    localparam int unsigned Seat = 32'(SEATS[slot/ADDRESSES*16+:16]);
    localparam int unsigned First = Seat * RowBits + slot % ADDRESSES * GroupBits;

    // verilator lint_off UNUSEDSIGNAL
    logic [PARTS-1:0] hits_q;
    // verilator lint_on UNUSEDSIGNAL
    logic [GroupBits-1:0] word;

    for (genvar part = 0; part < PARTS; part++) begin : g_part
      logic [AddressBits-1:0] offset;
      assign offset = address_i[slot*AddressBits+:AddressBits] - AddressBits'(part * PartDepth);
      assign hits[slot*PARTS+part] = PARTS == 1 || 32'(offset) < PartDepth;
      assign offsets[(slot*PARTS+part)*PartAddressBits+:PartAddressBits] = PartAddressBits'(offset);
    end

    always @(posedge clk_i) if (read_i[slot]) hits_q <= hits[slot*PARTS+:PARTS];

    always @* begin
      word = rows[First+:GroupBits];
      for (int part = 1; part < PARTS; part++) begin
        if (hits_q[part]) word = rows[part*COPIES*2*RowBits+First+:GroupBits];
      end
    end
    assign data_o[slot*GroupBits+:GroupBits] = word;
  end

  for (genvar block = 0; block < PARTS * COPIES; block++) begin : g_block
    localparam int unsigned Part = block / COPIES;

    logic [2*ADDRESSES-1:0] read;
    logic [2*ADDRESSES*PartAddressBits-1:0] address;
    logic [WRITING_SIDES*LANES-1:0] write;
    logic [WRITING_SIDES*RowBits-1:0] data;

    always @* begin
      read = '0;
      write = '0;
      address = 'x;
      data = 'x;
      for (int slot = 0; slot < PORTS * ADDRESSES; slot++) begin
        if (32'(SEATS[slot/ADDRESSES*16+1+:15]) == block % COPIES && read_i[slot]
            && hits[slot*PARTS+Part]) begin
          read[inner(slot)] = 1'b1;
          address[inner(slot)*PartAddressBits+:PartAddressBits] =
              offsets[(slot*PARTS+Part)*PartAddressBits+:PartAddressBits];
        end
      end
      for (int slot = 0; slot < WRITERS * ADDRESSES; slot++) begin
        if (write_i[slot*GroupLanes+:GroupLanes] != '0 && hits[slot*PARTS+Part]) begin
          address[inner(slot)*PartAddressBits+:PartAddressBits] =
              offsets[(slot*PARTS+Part)*PartAddressBits+:PartAddressBits];
          write[inner(slot)*GroupLanes+:GroupLanes] = write_i[slot*GroupLanes+:GroupLanes];
          data[inner(slot)*GroupBits+:GroupBits] = data_i[slot*GroupBits+:GroupBits];
        end
      end
    end

    attnsim_ram #(
      .WIDTH(WIDTH), .DEPTH(PartDepth), .LANES(LANES), .ADDRESSES(ADDRESSES), .PORTS(2),
      .WRITERS(WRITING_SIDES), .PRELOADED(PRELOADED), .ZEROED(ZEROED), .FILE(FILE), .STYLE(STYLE),
      .XORED(XORED), .JOINED(JOINED)
    ) u_ram (
      .clk_i, .read_i(read), .address_i(address), .write_i(write), .data_i(data),
      .data_o(rows[block*2*RowBits+:2*RowBits])
    );
  end

endmodule
