// Divides each engine's weighted sums by its total weight, and streams the rows out, LANES numbers
// to a word. It finds one reciprocal for each row, two bits a cycle, and multiplies by it.
//
// A result is a mean of values, and the errors before rounding stay well under half a unit, so it
// cannot overflow WIDTH bits.
module attnsim_attention_normalise #(
  parameter int unsigned HEAD_DIM = 32,
  parameter int unsigned WIDTH = 16,
  parameter int unsigned ENGINES = 1,
  parameter int unsigned LANES = 32,  // Divides HEAD_DIM
  parameter int unsigned SUM_WIDTH = 24,
  parameter int unsigned SUM_FRACTION = 3,
  parameter int unsigned TOTAL_WIDTH = 27,
  parameter int unsigned TOTAL_FRACTION = 22
) (
  input  logic                                  clk_i,
  input  logic                                  rst_ni,

  input  logic                                  valid_i,   // Not again until after retire_o
  input  logic [ENGINES*HEAD_DIM*SUM_WIDTH-1:0] sums_i,
  input  logic [ENGINES*TOTAL_WIDTH-1:0]        totals_i,  // Each is at least 1
  output logic                                  retire_o,  // The last sums have been read

  output logic                                  valid_o,
  input  logic                                  ready_i,
  output logic                                  first_o,   // The word starts a row
  output logic [LANES*WIDTH-1:0]                word_o
);

  localparam int unsigned Steps = (SUM_WIDTH + 1) / 2;
  localparam int unsigned InverseWidth = 2 * Steps;  // All are fraction bits
  localparam int unsigned ProductWidth = WIDTH + SUM_FRACTION + InverseWidth;
  localparam int unsigned Words = HEAD_DIM / LANES;
  localparam int unsigned StepBits = $clog2(Steps + 1);
  localparam int unsigned WordBits = $clog2(Words + 1);
  localparam int unsigned RowBits = $clog2(ENGINES + 1);

  logic [StepBits-1:0] steps_q;  // Steps of the division left
  logic [RowBits-1:0] rows_q;    // Rows left to read
  logic [WordBits-1:0] word_q;
  logic advance, take, row_end, product_valid_q, product_first_q;

  assign advance = !valid_o || ready_i;
  assign take = rows_q != '0 && steps_q == '0 && advance;
  assign row_end = take && word_q == WordBits'(Words - 1);
  assign retire_o = row_end && rows_q == RowBits'(1);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      steps_q <= '0;
      rows_q <= '0;
      word_q <= '0;
      product_valid_q <= 1'b0;
      valid_o <= 1'b0;
    end else begin
      if (steps_q != '0) steps_q <= steps_q - 1'b1;
      if (take) word_q <= row_end ? '0 : word_q + 1'b1;
      if (row_end) rows_q <= rows_q - 1'b1;
      if (valid_i) begin
        steps_q <= StepBits'(Steps);
        rows_q <= RowBits'(ENGINES);
      end
      if (advance) begin
        product_valid_q <= take;
        product_first_q <= word_q == '0;
        valid_o <= product_valid_q;
        first_o <= product_first_q;
      end
    end
  end

  // Both the sums and the reciprocals shift towards bit 0 as they are used.
  logic [ENGINES*HEAD_DIM*SUM_WIDTH-1:0] sums_q;
  logic [ENGINES*TOTAL_WIDTH-1:0] totals_q, remainders_q;
  logic [ENGINES*InverseWidth-1:0] inverses_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) sums_q <= sums_i;
    else if (take) sums_q <= sums_q >> (LANES * SUM_WIDTH);
  end

  // One step of long division: the quotient's next bit, above the new remainder. The dividend is
  // 0.111..., just under 1, so that the reciprocal of 1 still fits.
  function automatic logic [TOTAL_WIDTH:0] divide(input logic [TOTAL_WIDTH-1:0] remainder,
                                                  input logic [TOTAL_WIDTH-1:0] total);
    logic [TOTAL_WIDTH:0] extended;
    extended = {remainder, 1'b1};
    if (extended >= {1'b0, total}) divide = {1'b1, extended[TOTAL_WIDTH-1:0] - total};
    else divide = extended;
  endfunction

  logic [ENGINES*TOTAL_WIDTH-1:0] remainders_d;
  logic [ENGINES*InverseWidth-1:0] inverses_d;

  for (genvar engine = 0; engine < ENGINES; engine++) begin : gen_engine
    logic [TOTAL_WIDTH-1:0] total;
    logic [TOTAL_WIDTH:0] high, low;

    assign total = totals_q[engine*TOTAL_WIDTH+:TOTAL_WIDTH];
    assign high = divide(remainders_q[engine*TOTAL_WIDTH+:TOTAL_WIDTH], total);
    assign low = divide(high[TOTAL_WIDTH-1:0], total);
    assign remainders_d[engine*TOTAL_WIDTH+:TOTAL_WIDTH] = low[TOTAL_WIDTH-1:0];
    assign inverses_d[engine*InverseWidth+:InverseWidth] =
        {inverses_q[engine*InverseWidth+:InverseWidth-2], high[TOTAL_WIDTH], low[TOTAL_WIDTH]};
  end

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      totals_q <= totals_i;
      remainders_q <= {ENGINES{TOTAL_WIDTH'({TOTAL_FRACTION{1'b1}})}};
    end else if (steps_q != '0) begin
      remainders_q <= remainders_d;
      inverses_q <= inverses_d;
    end else if (row_end) begin
      inverses_q <= inverses_q >> InverseWidth;
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    logic signed [ProductWidth-1:0] product;
    logic [WIDTH:0] halves_q;  // The result with one fraction bit
    logic [WIDTH-1:0] rounded_q;

    assign product = $signed(sums_q[lane*SUM_WIDTH+:SUM_WIDTH]) *
                     $signed({1'b0, inverses_q[InverseWidth-1:0]});

    always_ff @(posedge clk_i) begin
      if (advance) begin
        halves_q <= (WIDTH + 1)'(product >> (ProductWidth - WIDTH - 1));
        rounded_q <= halves_q[WIDTH:1] + WIDTH'(halves_q[0]);
      end
    end

    assign word_o[lane*WIDTH+:WIDTH] = rounded_q;
  end

endmodule
