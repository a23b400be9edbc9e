// Reads `words` words at `source` in one burst, then writes each plus one to `target` in another.
// A nonzero `fault` makes it break one rule.
module axi_copy (
    input  logic        ap_clk,
    input  logic        ap_rst_n,
    input  logic        ap_start,
    output logic        ap_done,
    input  logic [63:0] source,
    input  logic [63:0] target,
    input  logic [31:0] words,
    input  logic [31:0] skip,  // bytes added to both addresses
    output logic        m_axi_gmem_ARVALID,
    input  logic        m_axi_gmem_ARREADY,
    output logic [63:0] m_axi_gmem_ARADDR,
    output logic [ 7:0] m_axi_gmem_ARLEN,
    output logic [ 1:0] m_axi_gmem_ARLOCK,
    input  logic        m_axi_gmem_RVALID,
    output logic        m_axi_gmem_RREADY,
    input  logic [31:0] m_axi_gmem_RDATA,
    input  logic        m_axi_gmem_RLAST,
    output logic        m_axi_gmem_AWVALID,
    input  logic        m_axi_gmem_AWREADY,
    output logic [63:0] m_axi_gmem_AWADDR,
    output logic [ 7:0] m_axi_gmem_AWLEN,
    output logic        m_axi_gmem_WVALID,
    input  logic        m_axi_gmem_WREADY,
    output logic [31:0] m_axi_gmem_WDATA,
    output logic [ 3:0] m_axi_gmem_WSTRB,
    output logic        m_axi_gmem_WLAST,
    input  logic        m_axi_gmem_BVALID,
    output logic        m_axi_gmem_BREADY,
    input  logic [31:0] fault
);
  localparam int DropValid = 1, MoveAddress = 2, EarlyLast = 3, WriteSource = 4, EarlyDone = 5;
  localparam int Hang = 6, Spin = 7, Finish = 8, Fatal = 9;
  localparam int Idle = 0, Ask = 1, Read = 2, Write = 3, Wait = 4;

  logic [31:0] data[256];
  logic [31:0] state, index, ticks;
  logic address_sent;

  assign m_axi_gmem_ARVALID = state == Ask && !(fault == DropValid && ticks[0]);
  assign m_axi_gmem_ARADDR = source + 64'($signed(skip)) + (fault == MoveAddress ? ticks * 4 : 0);
  assign m_axi_gmem_ARLEN = words - 1;
  assign m_axi_gmem_ARLOCK = 0;
  assign m_axi_gmem_RREADY = 1;
  assign m_axi_gmem_AWVALID = (state == Write || state == Wait) && !address_sent;
  assign m_axi_gmem_AWADDR = (fault == WriteSource ? source : target) + 64'($signed(skip));
  assign m_axi_gmem_AWLEN = words - 1;
  assign m_axi_gmem_WVALID = state == Write;
  assign m_axi_gmem_WDATA = state == Write ? data[index] + 1 : 0;
  assign m_axi_gmem_WSTRB = '1;
  assign m_axi_gmem_WLAST = index == (fault == EarlyLast ? 0 : words - 1);
  assign m_axi_gmem_BREADY = 1;
  assign ap_done = fault == EarlyDone ? state == Write
                 : m_axi_gmem_BVALID && fault != Hang && fault != Spin;

  always @(posedge ap_clk) begin
    if (state != Idle || fault == Spin) ticks <= ticks + 1;
    if (m_axi_gmem_AWVALID && m_axi_gmem_AWREADY) address_sent <= 1;
    case (state)
      Idle: if (ap_start) {state, index, ticks, address_sent} <= {Ask, 64'd0, 1'b0};
      Ask: if (m_axi_gmem_ARVALID && m_axi_gmem_ARREADY) state <= Read;
      Read:
      if (m_axi_gmem_RVALID) begin
        data[index] <= m_axi_gmem_RDATA;
        index <= m_axi_gmem_RLAST ? 0 : index + 1;
        if (m_axi_gmem_RLAST) state <= Write;
        if (fault == Finish) $finish;
        if (fault == Fatal) $fatal(1, "the buffer is too small");
      end
      Write:
      if (m_axi_gmem_WREADY) begin
        index <= index + 1;
        if (index == words - 1) state <= Wait;
      end
      default: if (m_axi_gmem_BVALID) state <= Idle;
    endcase
    if (!ap_rst_n) {state, index, ticks, address_sent} <= {Idle, 64'd0, 1'b0};
  end
endmodule
