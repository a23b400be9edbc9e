"""Workloads: their specs, golden models, stimuli and judging, and their place in a call."""
