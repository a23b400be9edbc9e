"""Check, cost and co-simulate FPGA attention kernels with open tools."""
