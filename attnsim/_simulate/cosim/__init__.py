"""Co-simulation: calling a design's RTL from cocotb, and counting its cycles."""
