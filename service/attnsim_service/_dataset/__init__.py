"""Import and export, in the columns of the public "FPGA HLS Kernel Cost-Model Data" set."""
