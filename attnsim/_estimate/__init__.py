"""Cycles, clock and resources, from the schedule that also becomes the Verilog."""
