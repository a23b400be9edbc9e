"""Rooflines: `bound` gives a report its figures, and `chart` draws them beside others."""
