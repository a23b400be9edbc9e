// A first-word fall-through queue of exactly DEPTH words.
//
// Timing. With n words held at the start of a cycle, count_o = n, ready_o = (n < DEPTH) and
// valid_o = (n > 0). So a word pushed in cycle t can be popped in t+1, a slot freed in t can be
// filled in t+1, and DEPTH = 1 passes a word every other cycle. A push without ready_o and a pop
// without valid_o do nothing.
module attnsim_fifo #(
  parameter int unsigned WIDTH = 32,
  parameter int unsigned DEPTH = 2  // At least 1
) (
  input  logic             clk_i,
  input  logic             rst_ni,   // Synchronous, active low
  input  logic             push_i,   // Append data_i
  input  logic [WIDTH-1:0] data_i,
  output logic             ready_o,  // There is room for a word
  input  logic             pop_i,    // Drop the oldest word
  output logic [WIDTH-1:0] data_o,   // The oldest word
  output logic             valid_o,  // There is a word
  output logic [31:0]      count_o   // Words held
);

  localparam int unsigned SlotBits = DEPTH > 1 ? $clog2(DEPTH) : 1;
  localparam int unsigned CountBits = $clog2(DEPTH + 1);

  logic [WIDTH-1:0] slots_q[DEPTH];
  logic [SlotBits-1:0] head_q, tail_q;
  logic [CountBits-1:0] count_q;
  logic push, pop;

  assign ready_o = count_q != CountBits'(DEPTH);
  assign valid_o = count_q != '0;
  assign count_o = 32'(count_q);
  assign push = push_i && ready_o;
  assign pop = pop_i && valid_o;

  function automatic logic [SlotBits-1:0] after(input logic [SlotBits-1:0] slot);
    after = slot == SlotBits'(DEPTH - 1) ? '0 : slot + 1'b1;
  endfunction

  // data_o is a write-first read port, so a deep queue maps to block RAM, and a simulator moves no
  // data while the queue is at rest.
  always_ff @(posedge clk_i) begin
    if (push || pop) begin : move
      logic [SlotBits-1:0] head;
      head = pop ? after(head_q) : head_q;
      if (push && tail_q == head) data_o <= data_i;
      else data_o <= slots_q[head];
      if (push) begin
        slots_q[tail_q] <= data_i;
        tail_q <= after(tail_q);
      end
      head_q <= head;
      count_q <= count_q + CountBits'(push) - CountBits'(pop);
    end
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
      count_q <= '0;
    end
  end

endmodule
