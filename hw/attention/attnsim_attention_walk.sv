// Counts through the rows of the tensors in the order in which the core wants them:
//
//   for each KV head, for each token: its key, its value, then its query in each head of the group
//
// A causal query needs only the keys up to its own token, so in this order loading overlaps
// computing and every row is read once. After the last row the walk starts again.
module attnsim_attention_walk #(
  parameter int unsigned SEQ_LEN = 16,
  parameter int unsigned HEADS = 6,
  parameter int unsigned KV_HEADS = 2,
  parameter bit QUERIES_ONLY = 1'b0,  // Skip keys and values, to give the order of the output
  localparam int unsigned TokenBits = SEQ_LEN > 1 ? $clog2(SEQ_LEN) : 1,
  localparam int unsigned RowBits = $clog2(HEADS * SEQ_LEN + 1)
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 step_i,   // Move to the next row
  output logic                 key_o,    // The row is a key
  output logic                 value_o,  // The row is a value; with neither, it is a query
  output logic [TokenBits-1:0] token_o,
  output logic [RowBits-1:0]   row_o,    // Its index in its tensor: head * SEQ_LEN + token
  output logic                 last_o    // It ends the call
);

  localparam int unsigned Group = HEADS / KV_HEADS;
  localparam int unsigned MemberBits = $clog2(Group + 1);

  logic [MemberBits-1:0] member_q;
  logic [RowBits-1:0] kv_row_q, group_row_q, query_row_q;
  logic query, last_member, last_token;
  logic [RowBits-1:0] next_group_row;

  assign query = !key_o && !value_o;
  assign row_o = query ? query_row_q : kv_row_q;
  assign last_member = member_q == MemberBits'(Group - 1);
  assign last_token = token_o == TokenBits'(SEQ_LEN - 1);
  assign last_o = query && query_row_q == RowBits'(HEADS * SEQ_LEN - 1);
  assign next_group_row = (last_token ? query_row_q : group_row_q) + 1'b1;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (step_i && last_o)) begin
      key_o <= !QUERIES_ONLY;
      value_o <= 1'b0;
      token_o <= '0;
      member_q <= '0;
      kv_row_q <= '0;
      group_row_q <= '0;
      query_row_q <= '0;
    end else if (step_i) begin
      if (!query) begin
        key_o <= 1'b0;
        value_o <= key_o;
      end else if (!last_member) begin
        member_q <= member_q + 1'b1;
        query_row_q <= query_row_q + RowBits'(SEQ_LEN);
      end else begin
        key_o <= !QUERIES_ONLY;
        token_o <= last_token ? '0 : token_o + 1'b1;
        member_q <= '0;
        kv_row_q <= kv_row_q + 1'b1;
        group_row_q <= next_group_row;
        query_row_q <= next_group_row;
      end
    end
  end

endmodule
