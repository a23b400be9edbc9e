"""Why an output is wrong, and whether a tolerance would accept a trivial one."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from attnsim._workloads.golden.cases import Case
from attnsim._workloads.golden.judge import Comparison, compare
from attnsim._workloads.golden.models import Slip, Tensors
from attnsim._workloads.spec.attention import Attention, Layer, MlaDecode
from attnsim._workloads.spec.family import ScaledGemm
from attnsim._workloads.spec.workload import Workload

_TRIVIAL = {
    Slip.COPY_OF_V: "a copy of V",
    Slip.MEAN_OF_V: "the mean of V",
    Slip.MEAN_OF_ALL_V: "the mean of V",
}
#: Each slip tried costs one run of the golden model, so the largest workloads try only a few.
_FLOP_TO_SPEND = 10**11

#: What it suggests when a kernel is right on typical inputs, and wrong on these.
_BY_CASE = {
    "large_scores": "exp overflows on large scores: subtract each row's maximum first, and start "
    "that maximum at minus infinity.",
    "negative_scores": "Every score in a row can be far below zero: start the running maximum "
    "at minus infinity or at the first score, and mask with minus infinity.",
    "zero_token": "A token of zeros, or nearly so, goes wrong: check that eps has the workload's "
    "value and is added under the RMSNorm's square root.",
    "outliers": "A few inputs are far above the rest, and can overflow even a double's exp: "
    "subtract each row's maximum first.",
    "small_codes": "The smallest codes go wrong: check how subnormal numbers are decoded.",
}


def explain(case: Case, outputs: Tensors, found: Comparison, passed_before: int) -> str | None:
    """The likely cause of a mismatch, given how many cases the kernel passed before it."""
    got = outputs[found.tensor]
    if not got.any():
        return f"`{found.tensor}` is all zeros."
    if found.tensor in case.steps[0] and (got == case.steps[0][found.tensor]).all():
        return f"`{found.tensor}` is never updated."
    # A slip would have shown on the first stimulus too.
    wrong_throughout = not passed_before and np.isfinite(got).all()
    if wrong_throughout and (slip := _matching_slip(case, outputs, found)):
        return f"The output is what comes out when {slip.value}."
    if _unwritten(case, found.tensor, outputs):
        return (
            f"`{found.tensor}` still holds the poison that it started with there: the element is "
            "never written, or is computed from memory that is read before it is written."
        )
    if not passed_before:
        return None
    kept_state = "check for a static or uninitialised variable that survives from call to call"
    kept_state += f": `--case {case.name}` runs this stimulus alone."
    if hint := _usual_cause(case, nan=bool(np.isnan(got).any())):
        return f"{hint} Failing that, {kept_state}"
    return f"Earlier calls were right, so {kept_state}"


def trivial_answer(case: Case) -> str | None:
    """An answer that takes no real work, and yet passes this case."""
    zeros = {name: np.zeros_like(values) for name, values in case.expected.items()}
    if compare(case, zeros).excess <= 1:
        return "all zeros"
    if isinstance(case.workload, Attention | MlaDecode):
        for slip, name in _TRIVIAL.items():
            if compare(case, case.outputs(slip)).excess <= 1:
                return name
    return None


def _matching_slip(case: Case, outputs: Tensors, found: Comparison) -> Slip | None:
    tries = _FLOP_TO_SPEND // max(1, case.workload.work().flop * len(case.steps))
    best, best_excess = None, min(1.0, found.excess / 2)
    for slip in list(_slips(case.workload))[:tries]:
        excess = compare(case, outputs, case.outputs(slip)).excess
        if excess < best_excess:
            best, best_excess = slip, excess
            if found.excess > 100 * excess:
                break
    return best


def _slips(workload: Workload) -> Iterator[Slip]:
    """The slips that change this workload's output, the most usual first."""
    if isinstance(workload, ScaledGemm):
        yield from (Slip.FIRST_SCALE, Slip.NO_X_SCALE, Slip.NO_W_SCALE)
    if not isinstance(workload, Attention | MlaDecode):
        return
    if isinstance(workload, MlaDecode) or workload.reach[1] is not None:
        yield from (Slip.NO_MASK, Slip.ONE_KEY_AHEAD, Slip.ONE_KEY_SHORT)
        if isinstance(workload, MlaDecode) or workload.keys != workload.seq_len:
            yield Slip.OTHER_ALIGNMENT
    else:
        yield Slip.CAUSAL_MASK
    yield Slip.NO_SCALE
    if isinstance(workload, MlaDecode):
        yield from (Slip.VALUE_SCALE, Slip.UNPAGED, Slip.LSE_BASE_2)
    else:
        if workload.key_heads > 1:
            yield from (Slip.KV_MODULO, Slip.KV_FIRST)
        if workload.window:
            yield from (Slip.WIDE_WINDOW, Slip.NARROW_WINDOW, Slip.NO_WINDOW)
        if workload.alibi:
            yield from (Slip.ALIBI_SLOPES, Slip.ALIBI_SIGN, Slip.NO_ALIBI)
            if workload.two_sided_alibi:
                yield Slip.ALIBI_SIGNED
            if workload.keys != workload.seq_len:
                yield Slip.ALIBI_TOP_LEFT
        yield Slip.SQUARED_SCALE
    if isinstance(workload, Layer):
        if workload.rope != "none":
            yield from (Slip.OTHER_PAIRING, Slip.OTHER_PAIRING_AND_TABLE)
            yield from (Slip.ROPE_SIGN, Slip.NO_ROPE)
        if workload.qk_norm:
            yield from (Slip.NO_NORM, Slip.NO_GAIN, Slip.SWAPPED_GAINS, Slip.NORM_AFTER_ROPE)
        if workload.bias:
            yield Slip.NO_BIAS
    yield from _TRIVIAL


def _usual_cause(case: Case, *, nan: bool) -> str | None:
    """The case's hint, if the workload has the step that it is about."""
    workload, name = case.workload, case.name
    # A layer's scores are made equal by queries of zeros, which a norm without eps turns to NaN.
    if name == "zero_token" or (name == "equal_scores" and nan):
        return _BY_CASE["zero_token"] if isinstance(workload, Layer) and workload.qk_norm else None
    kinds = ScaledGemm if name == "small_codes" else Attention | MlaDecode
    return _BY_CASE.get(name) if isinstance(workload, kinds) else None


def _unwritten(case: Case, name: str, outputs: Tensors) -> bool:
    """Whether some element holds the poison, and not the NaN that arithmetic on numbers gives."""
    format, got = case.formats[name], outputs[name]
    if format.nan_code is None:
        return bool((got == format.largest).any())
    if format.bits == 8:  # no kernel's arithmetic is in this format
        return bool(np.isnan(got).any())
    # Widening keeps a NaN's leading bits, which in the poison are all ones.
    return bool((got[np.isnan(got)].astype(np.float32).view(np.uint32) >> 16 == 0xFFFF).any())
