// 2^x for x in [0, 1), by straight lines between the points of a table. Both x and the result have
// BITS fraction bits. The result lies in [1, 2), within 3 units of its last place.
module attnsim_attention_exp2 #(
  parameter int unsigned BITS = 19  // 5 to 29
) (
  input  logic            clk_i,
  input  logic [BITS-1:0] x_i,
  output logic [BITS:0]   power_o  // 3 cycles later
);

  // A chord's error falls fourfold with each bit of the index.
  localparam int unsigned IndexBits = (BITS - 2) / 2;
  localparam int unsigned RestBits = BITS - IndexBits;
  localparam int unsigned Points = 2 ** IndexBits;

  logic [BITS:0] heights[Points];
  logic [RestBits:0] rises[Points];

  for (genvar point = 0; point < Points; point++) begin : gen_point
    localparam int Height = $rtoi(2.0 ** (BITS + 1.0 * point / Points));
    localparam int NextHeight = $rtoi(2.0 ** (BITS + (point + 1.0) / Points));
    assign heights[point] = (BITS + 1)'(Height);
    assign rises[point] = (RestBits + 1)'(NextHeight - Height);
  end

  logic [BITS:0] height_q, height_q2;
  logic [RestBits:0] rise_q;
  logic [RestBits-1:0] rest_q;
  logic [2*RestBits:0] climb_q;

  always_ff @(posedge clk_i) begin
    height_q <= heights[x_i[BITS-1:RestBits]];
    rise_q <= rises[x_i[BITS-1:RestBits]];
    rest_q <= x_i[RestBits-1:0];

    height_q2 <= height_q;
    climb_q <= rise_q * rest_q;

    power_o <= height_q2 + (BITS + 1)'(climb_q >> RestBits);
  end

endmodule
