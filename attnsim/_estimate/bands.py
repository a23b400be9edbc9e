"""The range around each estimate in which Vitis's figure is likely to lie."""

from collections.abc import Mapping
from functools import cache

from attnsim._core import Band, data_dir, load_yaml


@cache
def _ratios() -> Mapping[str, tuple[float, float]]:
    text = (data_dir("configs") / "error_bands.yaml").read_text(encoding="utf-8")
    ratios = load_yaml(text)["ratios"]
    return {key: (low, high) for key, (low, high) in ratios.items()}


def error_bands(figures: Mapping[str, float | None]) -> Mapping[str, Band]:
    """By report key. A figure that is unknown, or whose error was never measured, gets none."""
    bands = {}
    for key, (low, high) in _ratios().items():
        if (figure := figures.get(key)) is not None:
            digits = 3 if key.endswith("_ns") else None
            bands[key] = Band(round(figure * low, digits), round(figure * high, digits))
    return bands
