"""The side of co-simulation that runs inside the simulator, under cocotb."""
