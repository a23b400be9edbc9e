// The fast model of hw/operators/attnsim_op_bank.sv, for Verilator only: same bits, same cycles.
//
// One call to the C models computes a row's active lanes straight into a ring. Only one bit per
// stage shifts, and nothing wide is touched in a cycle in which no row enters or leaves.
module attnsim_op_bank #(
    parameter logic [8*16-1:0] OP = "f32_add",
    parameter int A_WIDTH = 32,
    parameter int B_WIDTH = 32,
    parameter int Y_WIDTH = 32,
    parameter int LANES = 1,
    parameter int LATENCY = 1
) (
    // verilator lint_off UNUSEDSIGNAL
    input  logic                     clk_i,
    input  logic                     en_i,
    // verilator lint_on UNUSEDSIGNAL
    input  logic [             31:0] lanes_i,
    input  logic [LANES*A_WIDTH-1:0] a_i,
    input  logic [LANES*B_WIDTH-1:0] b_i,
    output logic [LANES*Y_WIDTH-1:0] y_o
);

  import "DPI-C" function chandle attnsim_bank_operator(input string name);

  localparam int SlotBits = LATENCY < 2 ? 1 : $clog2(LATENCY + 1);
  typedef logic [SlotBits-1:0] slot_t;

  chandle op = attnsim_bank_operator(string'(OP));
  initial if (op == null) $fatal(1, "attnsim_op_bank: there is no operator named %0s", OP);

  // verilator lint_off UNDRIVEN
  logic [LANES*Y_WIDTH-1:0] ring[2**SlotBits];
  // verilator lint_on UNDRIVEN

  // The C++ type of a row.
`define ATTNSIM_ROW(bits) \
    "const std::conditional_t<(", bits, "<= 64), QData, VlWide<", (bits + 31) / 32, ">>& "

  // Fills ring[slot] and gives `slot`. A DPI argument is copied and has one fixed width, so $c
  // passes addresses. That write is hidden from Verilator: reads must be ordered after it.
`define ATTNSIM_COMPUTE(slot) slot_t'($c32( \
    "[&](", `ATTNSIM_ROW(LANES * A_WIDTH), "a,", `ATTNSIM_ROW(LANES * B_WIDTH), "b) {", \
    "  void attnsim_run(const void*, int, const void*, int, const void*, int, void*, int)", \
    "      asm(\"attnsim_bank_run\");", \
    "  attnsim_run((void*)", op, ",", lanes_i < LANES ? lanes_i : LANES, \
    ", &a,", A_WIDTH, ", &b,", B_WIDTH, ", &", ring, "[", slot, "],", Y_WIDTH, ");", \
    "  return ", slot, ";", \
    "}(", a_i, ",", b_i, ")"))

  if (LATENCY == 0) begin : g_combinational
    slot_t filled;
    always_latch
      if (lanes_i != 0) begin
        filled = `ATTNSIM_COMPUTE(1'b0);
        y_o = ring[filled];
      end
  end else begin : g_delayed
    // verilator lint_off PROCASSINIT
    logic [LATENCY-1:0] in_flight_q = '0;
    slot_t newest_q = '0, shown_q = '0;
    logic arrived_q = 1'b0;
    // verilator lint_on PROCASSINIT

    always_ff @(posedge clk_i) begin
      arrived_q <= 1'b0;
      if (en_i && (lanes_i != 0 || in_flight_q != '0)) begin
        automatic logic [LATENCY-1:0] in_flight_d = LATENCY'({in_flight_q, lanes_i != 0});
        in_flight_q <= in_flight_d;
        if (lanes_i != 0) newest_q <= `ATTNSIM_COMPUTE(slot_t'(newest_q + 1'b1));
        if (in_flight_d[LATENCY-1]) begin
          shown_q <= shown_q + 1'b1;
          arrived_q <= 1'b1;
        end
      end
    end

    // With one stage the two slots are the same, but only newest_q orders this after the write.
    always_latch if (arrived_q) y_o = ring[LATENCY == 1 ? newest_q : shown_q];
  end

`undef ATTNSIM_ROW
`undef ATTNSIM_COMPUTE

endmodule
