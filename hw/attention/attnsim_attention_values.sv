// Holds the values of one KV head. Over each sweep it adds up, for every engine, the weighted
// values and the weights themselves, shifting both sums down whenever the running maximum grows.
module attnsim_attention_values #(
  parameter int unsigned SEQ_LEN = 16,
  parameter int unsigned HEAD_DIM = 32,
  parameter int unsigned WIDTH = 16,
  parameter int unsigned ENGINES = 1,
  parameter int unsigned WEIGHT_FRACTION = 22,
  parameter int unsigned SUM_FRACTION = 3,  // Bits of sums_o below a value's last place
  parameter int unsigned SHIFT_WIDTH = 5,
  localparam int unsigned TokenBits = SEQ_LEN > 1 ? $clog2(SEQ_LEN) : 1,
  localparam int unsigned WeightWidth = WEIGHT_FRACTION + 1,
  localparam int unsigned TotalWidth = WeightWidth + TokenBits,
  localparam int unsigned SumWidth = WIDTH + 1 + TokenBits + SUM_FRACTION
) (
  input  logic                                 clk_i,
  input  logic                                 rst_ni,

  input  logic [HEAD_DIM*WIDTH-1:0]            row_i,
  input  logic [TokenBits-1:0]                 token_i,        // The token of row_i
  input  logic                                 value_valid_i,  // Store row_i as a value

  input  logic                                 valid_i,
  input  logic                                 last_i,         // The sweep ends with these weights
  input  logic [ENGINES*WeightWidth-1:0]       weights_i,
  input  logic [ENGINES*SHIFT_WIDTH-1:0]       rescales_i,

  output logic                                 valid_o,        // For one cycle after each sweep
  output logic [ENGINES*HEAD_DIM*SumWidth-1:0] sums_o,
  output logic [ENGINES*TotalWidth-1:0]        totals_o        // The sums of the weights
);

  localparam int unsigned AccWidth = WIDTH + TotalWidth;

  logic [HEAD_DIM*WIDTH-1:0] values_q[SEQ_LEN];
  logic [HEAD_DIM*WIDTH-1:0] value_q;
  logic [TokenBits-1:0] index_q;
  // Bit 0 goes with the value that was read, and bit 1 with its products.
  logic [1:0] valid_q, first_q, last_q;

  always_ff @(posedge clk_i) begin
    if (value_valid_i) values_q[token_i] <= row_i;
    if (valid_i) value_q <= values_q[index_q];
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      index_q <= '0;
      valid_q <= '0;
      valid_o <= 1'b0;
    end else begin
      if (valid_i) index_q <= last_i ? '0 : index_q + 1'b1;
      valid_q <= {valid_q[0], valid_i};
      valid_o <= valid_q[1] && last_q[1];
    end
    first_q <= {first_q[0], index_q == '0};
    last_q <= {last_q[0], last_i};
  end

  for (genvar engine = 0; engine < ENGINES; engine++) begin : gen_engine
    logic [WeightWidth-1:0] weight_q, weight_q2;
    logic [SHIFT_WIDTH-1:0] rescale_q, rescale_q2;
    logic [TotalWidth-1:0] total_q;

    always_ff @(posedge clk_i) begin
      weight_q <= weights_i[engine*WeightWidth+:WeightWidth];
      weight_q2 <= weight_q;
      rescale_q <= rescales_i[engine*SHIFT_WIDTH+:SHIFT_WIDTH];
      rescale_q2 <= rescale_q;
      if (valid_q[1]) total_q <= (first_q[1] ? '0 : total_q >> rescale_q2) + TotalWidth'(weight_q2);
    end

    assign totals_o[engine*TotalWidth+:TotalWidth] = total_q;

    for (genvar element = 0; element < HEAD_DIM; element++) begin : gen_element
      logic signed [WIDTH+WeightWidth-1:0] product_q;
      logic signed [AccWidth-1:0] acc_q, kept;

      assign kept = acc_q >>> rescale_q2;

      always_ff @(posedge clk_i) begin
        product_q <= $signed({1'b0, weight_q}) * $signed(value_q[element*WIDTH+:WIDTH]);
        if (valid_q[1]) acc_q <= (first_q[1] ? '0 : kept) + AccWidth'(product_q);
      end

      assign sums_o[(engine*HEAD_DIM+element)*SumWidth+:SumWidth] = acc_q[AccWidth-1-:SumWidth];
    end
  end

endmodule
