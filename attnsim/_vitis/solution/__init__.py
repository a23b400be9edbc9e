"""A Vitis solution: its Verilog, its encrypted cores and the vectors of its own cosim."""
