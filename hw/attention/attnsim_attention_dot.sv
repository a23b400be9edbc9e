// The exact dot product of two rows of signed numbers: one multiplier for each element, then a
// tree of adders with a register at every level. Takes a pair of rows every cycle.
module attnsim_attention_dot #(
  parameter int unsigned LENGTH = 32,
  parameter int unsigned WIDTH = 16,
  localparam int unsigned Levels = $clog2(LENGTH)
) (
  input  logic                             clk_i,
  input  logic [LENGTH*WIDTH-1:0]          a_i,
  input  logic [LENGTH*WIDTH-1:0]          b_i,
  output logic signed [2*WIDTH+Levels-1:0] sum_o  // Levels + 1 cycles later
);

  for (genvar level = 0; level <= Levels; level++) begin : gen_level
    localparam int unsigned Bits = 2 * WIDTH + level;

    for (genvar node = 0; node * 2 ** level < LENGTH; node++) begin : gen_node
      logic signed [Bits-1:0] sum;

      if (level == 0) begin : gen_product
        always_ff @(posedge clk_i) begin
          sum <= $signed(a_i[node*WIDTH+:WIDTH]) * $signed(b_i[node*WIDTH+:WIDTH]);
        end
      end else if ((2 * node + 1) * 2 ** (level - 1) >= LENGTH) begin : gen_odd_one_out
        always_ff @(posedge clk_i) begin
          sum <= Bits'(gen_level[level-1].gen_node[2*node].sum);
        end
      end else begin : gen_adder
        always_ff @(posedge clk_i) begin
          sum <= gen_level[level-1].gen_node[2*node].sum +
                 gen_level[level-1].gen_node[2*node+1].sum;
        end
      end
    end
  end

  assign sum_o = gen_level[Levels].gen_node[0].sum;

endmodule
