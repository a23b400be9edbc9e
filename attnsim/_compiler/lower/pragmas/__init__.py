"""What each pragma does. Loading this package tells the front end which pragmas there are."""

from attnsim._compiler.lower.pragmas.applier import PragmaApplier
from attnsim._compiler.lower.pragmas.definitions import vitis_names

__all__ = ["PragmaApplier", "vitis_names"]
