"""`attnsim export --vitis`: a kernel, its script and its testbench, in a folder of their own."""
