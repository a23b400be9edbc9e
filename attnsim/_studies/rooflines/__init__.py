"""Rooflines: designs, sweeps and GPU measurements, set against a device's bound."""
