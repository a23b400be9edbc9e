"""How far a kernel's outputs are from the golden model's."""

import math
from dataclasses import dataclass

import numpy as np

from attnsim._workloads.golden.cases import Case
from attnsim._workloads.spec.arrays import Array, Tensors
from attnsim._workloads.spec.workload import Tensor, Tolerance


@dataclass(frozen=True)
class Comparison:
    """One output against its golden values. A NaN or an infinity makes both errors infinite."""

    tensor: str
    tolerance: Tolerance
    #: The RMS of the errors over the RMS of the golden values.
    rms_error: float
    #: The largest error of an element, over that RMS or its own golden value if that is larger.
    worst_error: float
    #: The worst element's place. The axes start with `step` where a case has several calls.
    axes: tuple[str, ...]
    index: tuple[int, ...]
    got: float
    expected: float
    #: Of the angle between output and golden values, for each head if the tensor has heads.
    cosines: tuple[float, ...]

    @property
    def snr_db(self) -> float:
        return -20 * math.log10(self.rms_error) if self.rms_error else math.inf

    @property
    def excess(self) -> float:
        """The share of the tolerance that is used: above 1 fails."""
        shares = (self.rms_error / self.tolerance.rms, self.worst_error / self.tolerance.worst)
        return max(shares) if all(map(math.isfinite, shares)) else math.inf


def compare(case: Case, outputs: Tensors, expected: Tensors | None = None) -> Comparison:
    """The comparison of the output that fails worst, or of the main one if all pass.

    Outputs have the shapes of `case.expected`, for which `expected` may stand in.
    """
    expected = case.expected if expected is None else expected
    tensors = [tensor for tensor in case.workload.tensors() if tensor.name in expected]
    tensors.sort(key=lambda tensor: tensor.role != "output")
    with np.errstate(all="ignore"):
        results = [_compare(case, t, outputs[t.name], expected[t.name]) for t in tensors]
    return max(results, key=lambda result: max(1.0, result.excess))


@dataclass(frozen=True)
class Scales:
    """What an output's errors are divided by, before they are set against a tolerance."""

    overall: float
    #: The number of elements over which the RMS error is taken.
    count: int
    elements: Array


def error_scales(case: Case, tensor: Tensor, expected: Array) -> Scales:
    """The scales of one output in a case, given its golden values."""
    signal = expected
    if tensor.role == "inout":
        # Entries that stay as they were would hide the errors of the few that change.
        changed = expected != case.steps[0][tensor.name]
        signal = expected[changed] if changed.any() else expected
    # A logarithm's absolute error is its sum's relative one, and an index must be exact.
    overall = 1.0 if tensor.holds == "log" else _rms(signal, signal.size)
    if tensor.holds in ("log", "index"):
        return Scales(overall, signal.size, np.full(expected.shape, float(tensor.holds == "log")))
    return Scales(overall, signal.size, np.maximum(np.abs(expected), overall))


def _compare(case: Case, tensor: Tensor, got: Array, expected: Array) -> Comparison:
    got = np.asarray(got, np.float64)
    errors = np.abs(got - expected)
    errors[~np.isfinite(errors)] = np.inf

    scales = error_scales(case, tensor, expected)
    shares = np.where(errors > 0, errors / scales.elements, 0.0)
    scale, noise = scales.overall, _rms(errors, scales.count)

    place = tuple(map(int, np.unravel_index(shares.argmax(), shares.shape)))
    shown = slice(0 if len(expected) > 1 else 1, None)
    return Comparison(
        tensor.name,
        case.tolerance,
        rms_error=noise / scale if scale else math.inf if noise else 0.0,
        worst_error=float(shares[place]),
        axes=("step", *tensor.axes)[shown],
        index=place[shown],
        got=float(got[place]),
        expected=float(expected[place]),
        cosines=_cosines(tensor, got, expected),
    )


def _rms(values: Array, count: int) -> float:
    return math.sqrt(float(np.square(values).sum()) / count)


def _cosines(tensor: Tensor, got: Array, expected: Array) -> tuple[float, ...]:
    others = tuple(n for n, axis in enumerate(("step", *tensor.axes)) if axis != "head")
    lengths = np.sqrt(np.square(got).sum(others) * np.square(expected).sum(others))
    return tuple(map(float, np.atleast_1d((got * expected).sum(others) / lengths)))
