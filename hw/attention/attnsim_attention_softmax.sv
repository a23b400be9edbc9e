// Turns each sweep's scores into unnormalised softmax weights, one score a cycle for each engine.
//
// Scores are scaled by log2(e) / sqrt(HEAD_DIM), so that the exponential is a power of two, and the
// running maximum is kept as a whole number. When it grows, the sums so far then need only a right
// shift. The usual online softmax multiplies them, in a loop that one short cycle cannot close.
// The largest weight of a sweep lies in [1, 2), however large or negative the scores are.
module attnsim_attention_softmax #(
  parameter int unsigned HEAD_DIM = 32,
  parameter int unsigned ENGINES = 1,
  parameter int unsigned SCORE_WIDTH = 37,
  parameter int unsigned SCORE_FRACTION = 16,
  parameter int unsigned EXP_FRACTION = 19,     // The relative precision of a weight
  parameter int unsigned WEIGHT_FRACTION = 22,  // Its absolute precision; at least EXP_FRACTION
  parameter int unsigned SHIFT_WIDTH = 5,       // Longer shifts are cut to the longest that fits
  localparam int unsigned WeightWidth = WEIGHT_FRACTION + 1
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,

  input  logic                           valid_i,
  input  logic                           last_i,     // The sweep ends with these scores
  input  logic [ENGINES*SCORE_WIDTH-1:0] scores_i,

  output logic                           valid_o,
  output logic                           last_o,
  output logic [ENGINES*WeightWidth-1:0] weights_o,
  output logic [ENGINES*SHIFT_WIDTH-1:0] rescales_o  // Shift the sums by this before adding
);

  localparam int unsigned Latency = 5;
  localparam int unsigned ScaleFraction = EXP_FRACTION + $clog2(HEAD_DIM) / 2;
  localparam int unsigned ScaleWidth = EXP_FRACTION + 3;
  localparam int Scale = $rtoi(2.0 ** ScaleFraction / $ln(2.0) / $sqrt(1.0 * HEAD_DIM) + 0.5);
  localparam int unsigned ScaledFraction = SCORE_FRACTION + ScaleFraction;
  localparam int unsigned ScaledWidth = SCORE_WIDTH + ScaleWidth;
  localparam int unsigned WholeWidth = ScaledWidth - ScaledFraction;

  logic [Latency-1:0] valid_q, last_q;
  logic first_q;  // The next scaled score starts a sweep

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_q <= '0;
      first_q <= 1'b1;
    end else begin
      valid_q <= {valid_q[Latency-2:0], valid_i};
      if (valid_q[0]) first_q <= last_q[0];
    end
    last_q <= {last_q[Latency-2:0], last_i};
  end

  assign valid_o = valid_q[Latency-1];
  assign last_o = last_q[Latency-1];

  // A difference as a shift: none if it is negative, and the longest if it does not fit.
  function automatic logic [SHIFT_WIDTH-1:0] as_shift(input logic signed [WholeWidth:0] gap);
    if (gap < 0) as_shift = '0;
    else if (gap >> SHIFT_WIDTH != '0) as_shift = '1;
    else as_shift = SHIFT_WIDTH'(gap);
  endfunction

  for (genvar engine = 0; engine < ENGINES; engine++) begin : gen_engine
    logic signed [ScaledWidth-1:0] scaled_q;
    logic signed [WholeWidth-1:0] whole, max_q;
    logic signed [WholeWidth:0] excess_q;
    logic [SHIFT_WIDTH-1:0] rescale_q, rescale_q2, rescale_q3, drop_q, drop_q2;
    logic [EXP_FRACTION:0] power;
    logic [WeightWidth-1:0] weight_q;

    assign whole = WholeWidth'(scaled_q >>> ScaledFraction);

    attnsim_attention_exp2 #(
      .BITS(EXP_FRACTION)
    ) u_exp2 (
      .clk_i,
      .x_i    (scaled_q[ScaledFraction-1-:EXP_FRACTION]),
      .power_o(power)
    );

    // One paragraph for each stage.
    always_ff @(posedge clk_i) begin
      scaled_q <= $signed(scores_i[engine*SCORE_WIDTH+:SCORE_WIDTH]) * $signed(ScaleWidth'(Scale));

      if (valid_q[0] && (first_q || whole > max_q)) max_q <= whole;
      if (first_q) excess_q <= '0;
      else excess_q <= whole - max_q;

      rescale_q <= as_shift(excess_q);
      drop_q <= as_shift(-excess_q);

      rescale_q2 <= rescale_q;
      drop_q2 <= drop_q;

      rescale_q3 <= rescale_q2;
      weight_q <= WeightWidth'(power) << (WEIGHT_FRACTION - EXP_FRACTION) >> drop_q2;
    end

    assign weights_o[engine*WeightWidth+:WeightWidth] = weight_q;
    assign rescales_o[engine*SHIFT_WIDTH+:SHIFT_WIDTH] = rescale_q3;
  end

endmodule
