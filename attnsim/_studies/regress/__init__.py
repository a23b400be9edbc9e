"""Regressions: kernels x workloads x seeds x stalls, each an ordinary `attnsim run`."""
