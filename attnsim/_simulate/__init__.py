"""Running a kernel: natively (csim), and as RTL (cosim)."""
