"""Check, cost and co-simulate FPGA attention kernels with open tools."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attnsim._core.text import decode_text as decode_text
    from attnsim._evaluate import evaluate as evaluate
    from attnsim._evaluate.catalogue import Catalogue as Catalogue
    from attnsim._evaluate.catalogue import catalogue as catalogue
    from attnsim._evaluate.report.model import Report as Report
    from attnsim._studies.charts import Chart as Chart
    from attnsim._studies.charts import Series as Series
    from attnsim._studies.roofline.study import Roofline as Roofline
    from attnsim._studies.roofline.study import roofline as roofline

_HOMES = {
    "Catalogue": "attnsim._evaluate.catalogue",
    "Chart": "attnsim._studies.charts",
    "Report": "attnsim._evaluate.report.model",
    "Roofline": "attnsim._studies.roofline.study",
    "Series": "attnsim._studies.charts",
    "catalogue": "attnsim._evaluate.catalogue",
    "decode_text": "attnsim._core.text",
    "evaluate": "attnsim._evaluate",
    "roofline": "attnsim._studies.roofline.study",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    # Loaded on first use, so that a command pays only for what it needs.
    if name not in _HOMES:
        raise AttributeError(f"module 'attnsim' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
