"""Count a design's cycles by running its control, and none of its arithmetic, as a C program."""

from attnsim._estimate.timing.model import Model, Stall, Trace
from attnsim._estimate.timing.program import Totals

__all__ = ["Model", "Stall", "Totals", "Trace"]
