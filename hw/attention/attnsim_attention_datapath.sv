// Attention on streams, with no bus: the words of the rows come in, in the order of
// attnsim_attention_walk, and the words of the output rows leave in the order of their queries.
//
//   words -> rows -> scores -> softmax -> values -> normalise -> words
//                    (K cache)            (V cache)
//
// All the inner widths are chosen here, so that a result is within one unit of the exact one.
module attnsim_attention_datapath #(
  parameter int unsigned SEQ_LEN = 16,
  parameter int unsigned HEADS = 6,
  parameter int unsigned KV_HEADS = 2,
  parameter int unsigned HEAD_DIM = 32,
  parameter int unsigned WIDTH = 16,
  parameter int unsigned FRACTION = 8,
  parameter int unsigned ENGINES = 1,
  parameter int unsigned LANES = 32  // Numbers in a word; divides HEAD_DIM
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   in_valid_i,
  output logic                   in_ready_o,
  input  logic [LANES*WIDTH-1:0] in_word_i,

  output logic                   out_valid_o,
  input  logic                   out_ready_i,
  output logic                   out_first_o,  // The word starts a row
  output logic [LANES*WIDTH-1:0] out_word_o
);

  localparam int unsigned TokenBits = SEQ_LEN > 1 ? $clog2(SEQ_LEN) : 1;
  localparam int unsigned RowWidth = HEAD_DIM * WIDTH;
  localparam int unsigned Words = HEAD_DIM / LANES;
  localparam int unsigned WordBits = $clog2(Words + 1);

  // Scores are exact.
  localparam int unsigned ScoreWidth = 2 * WIDTH + $clog2(HEAD_DIM);
  // A weight's relative error moves the result by that share of the values' spread.
  localparam int unsigned ExpFraction = WIDTH + 3;
  // Every key may lose the last place of its weight, so long sweeps need more places.
  localparam int unsigned WeightFraction = WIDTH + (TokenBits > 1 ? TokenBits : 2) + 2;
  localparam int unsigned WeightWidth = WeightFraction + 1;
  localparam int unsigned TotalWidth = WeightWidth + TokenBits;
  // The longest shift leaves nothing of a total.
  localparam int unsigned ShiftWidth = $clog2(TotalWidth + 1);
  localparam int unsigned SumFraction = 3;
  localparam int unsigned SumWidth = WIDTH + 1 + TokenBits + SumFraction;

  /////////////////////
  // Words into rows //
  /////////////////////

  logic [RowWidth-1:0] row_q;
  logic [WordBits-1:0] word_q;
  logic row_valid_q, row_ready, row_taken, is_key, is_value, query_ready, idle;
  logic [TokenBits-1:0] token;
  logic [$clog2(HEADS*SEQ_LEN+1)-1:0] unused_row;
  logic unused_last;

  // A KV head's first key waits until the head before it is finished with the caches.
  assign row_ready = is_key ? token != '0 || idle : is_value || query_ready;
  assign row_taken = row_valid_q && row_ready;
  assign in_ready_o = !row_valid_q || row_ready;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      word_q <= '0;
      row_valid_q <= 1'b0;
    end else if (in_valid_i && in_ready_o) begin
      word_q <= word_q == WordBits'(Words - 1) ? '0 : word_q + 1'b1;
      row_valid_q <= word_q == WordBits'(Words - 1);
    end else if (row_taken) begin
      row_valid_q <= 1'b0;
    end
    if (in_valid_i && in_ready_o) row_q <= RowWidth'({in_word_i, row_q} >> (LANES * WIDTH));
  end

  attnsim_attention_walk #(
    .SEQ_LEN (SEQ_LEN),
    .HEADS   (HEADS),
    .KV_HEADS(KV_HEADS)
  ) u_walk (
    .clk_i,
    .rst_ni,
    .step_i (row_taken),
    .key_o  (is_key),
    .value_o(is_value),
    .token_o(token),
    .row_o  (unused_row),
    .last_o (unused_last)
  );

  //////////////
  // Pipeline //
  //////////////

  logic scores_valid, scores_last, weights_valid, weights_last, sums_valid, retire;
  logic [ENGINES*ScoreWidth-1:0] scores;
  logic [ENGINES*WeightWidth-1:0] weights;
  logic [ENGINES*ShiftWidth-1:0] rescales;
  logic [ENGINES*HEAD_DIM*SumWidth-1:0] sums;
  logic [ENGINES*TotalWidth-1:0] totals;

  attnsim_attention_scores #(
    .SEQ_LEN (SEQ_LEN),
    .HEAD_DIM(HEAD_DIM),
    .WIDTH   (WIDTH),
    .ENGINES (ENGINES)
  ) u_scores (
    .clk_i,
    .rst_ni,
    .row_i        (row_q),
    .token_i      (token),
    .key_valid_i  (row_taken && is_key),
    .query_valid_i(row_valid_q && !is_key && !is_value),
    .query_ready_o(query_ready),
    .valid_o      (scores_valid),
    .last_o       (scores_last),
    .scores_o     (scores),
    .retire_i     (retire),
    .idle_o       (idle)
  );

  attnsim_attention_softmax #(
    .HEAD_DIM       (HEAD_DIM),
    .ENGINES        (ENGINES),
    .SCORE_WIDTH    (ScoreWidth),
    .SCORE_FRACTION (2 * FRACTION),
    .EXP_FRACTION   (ExpFraction),
    .WEIGHT_FRACTION(WeightFraction),
    .SHIFT_WIDTH    (ShiftWidth)
  ) u_softmax (
    .clk_i,
    .rst_ni,
    .valid_i   (scores_valid),
    .last_i    (scores_last),
    .scores_i  (scores),
    .valid_o   (weights_valid),
    .last_o    (weights_last),
    .weights_o (weights),
    .rescales_o(rescales)
  );

  attnsim_attention_values #(
    .SEQ_LEN        (SEQ_LEN),
    .HEAD_DIM       (HEAD_DIM),
    .WIDTH          (WIDTH),
    .ENGINES        (ENGINES),
    .WEIGHT_FRACTION(WeightFraction),
    .SUM_FRACTION   (SumFraction),
    .SHIFT_WIDTH    (ShiftWidth)
  ) u_values (
    .clk_i,
    .rst_ni,
    .row_i        (row_q),
    .token_i      (token),
    .value_valid_i(row_taken && is_value),
    .valid_i      (weights_valid),
    .last_i       (weights_last),
    .weights_i    (weights),
    .rescales_i   (rescales),
    .valid_o      (sums_valid),
    .sums_o       (sums),
    .totals_o     (totals)
  );

  attnsim_attention_normalise #(
    .HEAD_DIM      (HEAD_DIM),
    .WIDTH         (WIDTH),
    .ENGINES       (ENGINES),
    .LANES         (LANES),
    .SUM_WIDTH     (SumWidth),
    .SUM_FRACTION  (SumFraction),
    .TOTAL_WIDTH   (TotalWidth),
    .TOTAL_FRACTION(WeightFraction)
  ) u_normalise (
    .clk_i,
    .rst_ni,
    .valid_i (sums_valid),
    .sums_i  (sums),
    .totals_i(totals),
    .retire_o(retire),
    .valid_o (out_valid_o),
    .ready_i (out_ready_i),
    .first_o (out_first_o),
    .word_o  (out_word_o)
  );

endmodule
