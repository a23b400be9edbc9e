"""Vitis's habits, as passes over the IR. `design.py` lists them in order."""
