"""Searching a kernel's knobs for the fastest design within a budget."""
