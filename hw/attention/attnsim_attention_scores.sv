// Holds the keys of one KV head. For each batch of ENGINES queries of one token, it sweeps the keys
// from 0 to that token, one a cycle, and gives their dot products with every query of the batch.
// Masked scores are never computed.
module attnsim_attention_scores #(
  parameter int unsigned SEQ_LEN = 16,
  parameter int unsigned HEAD_DIM = 32,
  parameter int unsigned WIDTH = 16,
  parameter int unsigned ENGINES = 1,
  localparam int unsigned TokenBits = SEQ_LEN > 1 ? $clog2(SEQ_LEN) : 1,
  localparam int unsigned RowWidth = HEAD_DIM * WIDTH,
  localparam int unsigned ScoreWidth = 2 * WIDTH + $clog2(HEAD_DIM)
) (
  input  logic                          clk_i,
  input  logic                          rst_ni,

  input  logic [RowWidth-1:0]           row_i,
  input  logic [TokenBits-1:0]          token_i,        // The token of row_i
  input  logic                          key_valid_i,    // Store row_i as a key
  input  logic                          query_valid_i,  // Add row_i to the next batch
  output logic                          query_ready_o,

  output logic                          valid_o,
  output logic                          last_o,         // The sweep ends with these scores
  output logic [ENGINES*ScoreWidth-1:0] scores_o,

  input  logic                          retire_i,       // The oldest batch's output has left
  output logic                          idle_o          // No batch needs the keys or the values
);

  localparam int unsigned Latency = $clog2(HEAD_DIM) + 2;  // The read, then the dot product
  localparam int unsigned StagedBits = $clog2(ENGINES + 1);

  logic [RowWidth-1:0] keys_q[SEQ_LEN];
  logic [RowWidth-1:0] key_q;
  logic [StagedBits-1:0] staged_q;  // Queries of the next batch that have come
  logic [TokenBits-1:0] staged_token_q, token_q, index_q;
  logic stage, launch, sweeping_q, diagonal, issue, claimed_q;
  logic [Latency-1:0] valid_q, last_q;

  assign query_ready_o = staged_q != StagedBits'(ENGINES);
  assign stage = query_valid_i && query_ready_o;
  assign launch = !query_ready_o && !sweeping_q;
  assign diagonal = index_q == token_q;
  assign idle_o = query_ready_o && !sweeping_q && !claimed_q;

  // The pipeline cannot stall. Instead a sweep holds back its last key until it can claim the
  // normaliser, which is then sure to be free when the sums arrive.
  assign issue = sweeping_q && !(diagonal && claimed_q);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      staged_q <= '0;
      sweeping_q <= 1'b0;
      claimed_q <= 1'b0;
      valid_q <= '0;
    end else begin
      if (stage) staged_q <= staged_q + 1'b1;
      if (launch) begin
        staged_q <= '0;
        sweeping_q <= 1'b1;
      end
      if (issue && diagonal) begin
        sweeping_q <= 1'b0;
        claimed_q <= 1'b1;
      end
      if (retire_i) claimed_q <= 1'b0;
      valid_q <= {valid_q[Latency-2:0], issue};
    end
  end

  always_ff @(posedge clk_i) begin
    if (key_valid_i) keys_q[token_i] <= row_i;
    if (issue) key_q <= keys_q[index_q];
  end

  always_ff @(posedge clk_i) begin
    if (stage) staged_token_q <= token_i;
    if (launch) begin
      token_q <= staged_token_q;
      index_q <= '0;
    end else if (issue) begin
      index_q <= index_q + 1'b1;
    end
    last_q <= {last_q[Latency-2:0], diagonal};
  end

  assign valid_o = valid_q[Latency-1];
  assign last_o = last_q[Latency-1];

  for (genvar engine = 0; engine < ENGINES; engine++) begin : gen_engine
    logic [RowWidth-1:0] next_query_q, query_q;

    always_ff @(posedge clk_i) begin
      if (stage && staged_q == StagedBits'(engine)) next_query_q <= row_i;
      if (launch) query_q <= next_query_q;
    end

    attnsim_attention_dot #(
      .LENGTH(HEAD_DIM),
      .WIDTH (WIDTH)
    ) u_dot (
      .clk_i,
      .a_i  (query_q),
      .b_i  (key_q),
      .sum_o(scores_o[engine*ScoreWidth+:ScoreWidth])
    );
  end

endmodule
