"""Reading users' Verilog: a compiled folder, a Vitis solution, or hand-written RTL."""
