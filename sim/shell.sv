// The fixed top that cocotb drives. It is built once and serves every design.
//
// The design is a separate Verilated model in a shared library (see harness/harness.cpp). Each
// change of `request_i` steps it by a batch of cycles, so Python never wakes per cycle.
module attnsim_shell (
    input  logic [31:0] request_i,  // a new value asks for one more batch
    input  logic [31:0] cycles_i,   // the most cycles that the batch may take
    output logic [31:0] served_o,   // takes the value of `request_i` once the batch has run
    output logic [31:0] state_o     // a `State` of harness/harness.h
);
  import "DPI-C" function int unsigned attnsim_shell_advance(input int unsigned cycles);

  always @(request_i) begin
    if (request_i != served_o) begin
      state_o  <= attnsim_shell_advance(cycles_i);
      served_o <= request_i;
    end
  end
endmodule
