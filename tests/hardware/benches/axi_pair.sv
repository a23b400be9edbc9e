// A reader and a writer on one bus, with the names and the IDs that cocotbext-axi expects.
module axi_pair #(
  parameter int unsigned DATA_WIDTH = 32,
  parameter int unsigned MAX_BURST = 16
) (
  input logic clk_i,
  input logic rst_ni
);

  logic [63:0] axi_araddr, axi_awaddr, read_addr, write_addr;
  logic [31:0] read_count, write_count;
  logic [7:0] axi_arlen, axi_awlen;
  logic [2:0] axi_arsize, axi_awsize, read_size, write_size;
  logic [1:0] axi_arburst, axi_awburst;
  logic [DATA_WIDTH-1:0] axi_rdata, axi_wdata, loaded, stored;
  logic [DATA_WIDTH/8-1:0] axi_wstrb, strobe;
  logic axi_arvalid, axi_arready, axi_rvalid, axi_rready;
  logic axi_awvalid, axi_awready, axi_wvalid, axi_wready, axi_wlast, axi_bvalid, axi_bready;
  logic read_valid, read_ready, loaded_valid, loaded_ready;
  logic write_valid, write_ready, stored_valid, stored_ready, resp_valid, resp_ready;
  logic axi_arid = 0, axi_awid = 0, axi_rid = 0, axi_bid = 0, axi_rlast = 0;

  attnsim_axi_reader #(.DATA_WIDTH(DATA_WIDTH), .MAX_BURST(MAX_BURST)) u_reader (
    .clk_i, .rst_ni,
    .req_valid_i(read_valid), .req_ready_o(read_ready),
    .req_addr_i(read_addr), .req_count_i(read_count), .req_size_i(read_size),
    .data_valid_o(loaded_valid), .data_ready_i(loaded_ready), .data_o(loaded),
    .m_araddr_o(axi_araddr), .m_arlen_o(axi_arlen), .m_arsize_o(axi_arsize),
    .m_arburst_o(axi_arburst), .m_arvalid_o(axi_arvalid), .m_arready_i(axi_arready),
    .m_rdata_i(axi_rdata), .m_rvalid_i(axi_rvalid), .m_rready_o(axi_rready)
  );

  attnsim_axi_writer #(.DATA_WIDTH(DATA_WIDTH), .MAX_BURST(MAX_BURST)) u_writer (
    .clk_i, .rst_ni,
    .req_valid_i(write_valid), .req_ready_o(write_ready),
    .req_addr_i(write_addr), .req_count_i(write_count), .req_size_i(write_size),
    .data_valid_i(stored_valid), .data_ready_o(stored_ready), .data_i(stored), .strobe_i(strobe),
    .resp_valid_o(resp_valid), .resp_ready_i(resp_ready),
    .m_awaddr_o(axi_awaddr), .m_awlen_o(axi_awlen), .m_awsize_o(axi_awsize),
    .m_awburst_o(axi_awburst), .m_awvalid_o(axi_awvalid), .m_awready_i(axi_awready),
    .m_wdata_o(axi_wdata), .m_wstrb_o(axi_wstrb), .m_wlast_o(axi_wlast),
    .m_wvalid_o(axi_wvalid), .m_wready_i(axi_wready),
    .m_bvalid_i(axi_bvalid), .m_bready_o(axi_bready)
  );

endmodule
