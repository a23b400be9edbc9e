"""The floating-point operators: their definitions, their Verilog and their bit-exact C models."""
