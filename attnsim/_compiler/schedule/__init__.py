"""When each operation runs, and on what. The estimate and the Verilog both read the result."""
