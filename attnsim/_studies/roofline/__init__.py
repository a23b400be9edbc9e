"""Rooflines: `bound` gives a report its figures, and `study` sets them beside others."""
