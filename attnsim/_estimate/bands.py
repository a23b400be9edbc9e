"""The range around each estimate in which Vitis's figure is likely to lie."""

from collections.abc import Mapping

from attnsim._estimate.figures import Band


def error_bands(figures: Mapping[str, float | None]) -> Mapping[str, Band]:
    """By report key. A figure whose error was never measured gets no band."""
    return {}
