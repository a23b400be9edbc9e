"""Where in the output the error lies."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from attnsim._core import Outcome
from attnsim._evaluate.report.model import HeatMap
from attnsim._workloads import Case, Trial, error_scales, read_outputs

_MOST_ROWS, _MOST_COLUMNS = 64, 32
_AXIS_WORDS = {"seq": "token", "dim": "element", "hidden": "element"}


def heat_map(
    trial: Trial,
    case: Case,
    name: str,
    outcomes: Sequence[Outcome],
    stage: Literal["csim", "cosim"],
) -> HeatMap | None:
    """Of the tensor `name`, over the calls of one case."""
    tensor = next(tensor for tensor in trial.workload.tensors() if tensor.name == name)
    axes = tensor.axes
    if len(axes) < 2:
        return None
    pairs = zip(trial.calls([case]), outcomes, strict=True)
    got = np.stack([read_outputs(trial.wiring, *pair)[0][name] for pair in pairs])
    expected = case.expected[name]
    with np.errstate(all="ignore"):
        scales = error_scales(case, tensor, expected).elements
        errors = np.where(got == expected, 0, np.abs(got - expected) / scales)
    errors = np.where(np.isfinite(errors), errors, np.inf).max(0)

    column = axes.index("head") if "head" in axes else len(axes) - 1
    others = [index for index in range(len(axes)) if index != column]
    row = next((index for index in others if axes[index] == "seq"), others[0])
    errors = np.moveaxis(errors, (row, column), (0, 1))
    errors = errors.reshape(*errors.shape[:2], -1).max(2)
    rows, columns = errors.shape
    height, width = math.ceil(rows / _MOST_ROWS), math.ceil(columns / _MOST_COLUMNS)
    cells = np.maximum.reduceat(errors, range(0, rows, height), 0)
    cells = np.maximum.reduceat(cells, range(0, columns, width), 1)
    return HeatMap(
        case=case.name,
        stage=stage,
        tensor=name,
        row_axis=_AXIS_WORDS.get(axes[row], axes[row]),
        column_axis=_AXIS_WORDS.get(axes[column], axes[column]),
        rows_per_cell=height,
        columns_per_cell=width,
        tolerance=case.tolerance.worst,
        errors=[[float(f"{e:.2g}") if math.isfinite(e) else None for e in line] for line in cells],
    )
