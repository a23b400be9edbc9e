"""Evaluating on an `attnsim serve`, which this side knows only by its HTTP routes."""
