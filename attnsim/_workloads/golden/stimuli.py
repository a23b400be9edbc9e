"""The inputs that a kernel is tried on, before they are rounded to its formats.

Each stimulus is there to expose a kind of bug. The first is the one that is timed, so its amount
of work never depends on the seed.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from attnsim._core.diagnostics import KernelError
from attnsim._workloads.golden import plugin
from attnsim._workloads.golden.attention import rope_pairs, rope_tables
from attnsim._workloads.spec.attention import Attention, Decode, Layer, MlaDecode, Sdpa
from attnsim._workloads.spec.codec import Array, decode
from attnsim._workloads.spec.family import Plugin, ScaledGemm
from attnsim._workloads.spec.formats import Format
from attnsim._workloads.spec.workload import Workload

Inputs = dict[str, Array]

#: The spread of typical scores, at which a softmax is far from uniform and far from one-hot.
_TYPICAL_SCORE = 2.0
#: Queries and keys grow by this much each, so that many scores pass 88, where expf overflows.
_LARGE = 5.0
#: Far below -104, where expf underflows to zero.
_NEGATIVE_SCORE = 150.0
_OUTLIER = 48.0
#: Draws are clipped here, so whether a stimulus is within range does not depend on the seed.
_SIGMAS = 4.5

_ATTENTION_CASES = (
    "typical",
    "large_scores",
    "negative_scores",
    "equal_scores",
    "zero_token",
    "outliers",
)
HUGE_SCORES = ("large_scores", "negative_scores", "outliers")


@dataclass(frozen=True)
class Draw:
    """Random tensors that keep within each input's range."""

    rng: np.random.Generator
    shapes: Mapping[str, tuple[int, ...]]
    #: The lesser of the workload's `input_range` and what the tensor's format holds.
    ranges: Mapping[str, float]
    input_range: float

    def normal(self, name: str, spread: float = 1.0) -> Array:
        shape, limit = self.shapes[name], self._limit(name, spread)
        if _SIGMAS * spread > limit:
            bound = min(limit, spread * math.sqrt(3))
            return self.uniform(name, -bound, bound)
        values = np.asarray(self.rng.standard_normal(shape, np.float32))
        values.clip(-_SIGMAS, _SIGMAS, out=values)
        values *= spread
        return values

    def uniform(self, name: str, low: float, high: float) -> Array:
        shrink = min(1.0, self._limit(name, (high - low) / 2) / high)
        unit = self.rng.random(self.shapes[name], np.float32)
        return np.asarray(shrink * low + shrink * (high - low) * unit, np.float32)

    def _limit(self, name: str, spread: float) -> float:
        """Tiny queries and keys make every softmax flat, so a format may not shrink them far."""
        limit, wanted = self.ranges[name], min(spread, self.input_range)
        if limit < wanted / 2:
            message = (
                f"a format that ends at {limit:.3g} cannot hold `{name}`, of RMS {wanted:.3g}."
            )
            hint = "Give it more whole bits, or state the workload's `input_range`."
            raise KernelError("format", message, hint=hint)
        return limit

    def spike(self, values: Array) -> None:
        """Plant a few outliers, as trained models have."""
        count = min(8, -(-values.size // 256))
        spots = np.unravel_index(self.rng.choice(values.size, count), values.shape)
        values[spots] = self.rng.choice([-1, 1], count) * self.rng.uniform(0.3, 1, count) * _OUTLIER


def stimuli(
    workload: Workload, formats: Mapping[str, Format], ranges: Mapping[str, float], seed: int
) -> dict[str, Callable[[], list[Inputs]]]:
    """By name, a function that makes the inputs of each call in the stimulus.

    A stimulus is the same whether or not the others are made.
    """
    shapes = {tensor.name: tensor.shape for tensor in workload.tensors()}

    def draw(stream: int) -> Draw:
        return Draw(np.random.default_rng([seed, stream]), shapes, ranges, workload.input_range)

    @functools.cache
    def weights(typical: bool) -> Inputs:
        # Drawing weights is the slow part. Two sets still catch a kernel that keeps the first.
        assert isinstance(workload, Layer)
        return _weights(workload, draw(100 + typical))

    def make(name: str, index: int) -> list[Inputs]:
        match workload:
            case Sdpa():
                return [_sdpa(workload, name, draw(index))]
            case Decode():
                return _decode(workload, name, draw(index), weights(index == 0))
            case Layer():
                exact = formats["x"].family == "float32"
                return [_layer(workload, name, draw(index), weights(index == 0), exact)]
            case MlaDecode():
                return [_mla_decode(workload, name, draw(index))]
            case ScaledGemm():
                return [_scaled_gemm(workload, name, draw(index), formats)]
        return [own[name] if own else _any_inputs(workload, draw(index))]

    own = plugin.stimuli(workload, draw(0).rng) if isinstance(workload, Plugin) else None
    names: tuple[str, ...] = _ATTENTION_CASES
    if isinstance(workload, ScaledGemm):
        names = ("typical", "every_code", "small_codes", "zero_token", "outliers")
    elif isinstance(workload, Plugin):
        names = tuple(own or ("typical", "second", "third"))
    return {name: functools.partial(make, name, index) for index, name in enumerate(names)}


def _spread(workload: Attention | MlaDecode) -> float:
    """Of the elements of q and k, for typical scores."""
    return math.sqrt(_TYPICAL_SCORE / (workload.score_scale * math.sqrt(workload.head_dim)))


def _stress(case: str, q: Array, k: Array, scale: float, draw: Draw) -> None:
    """Turn typical queries and keys, each `[..., tokens, D]`, into those of a case."""
    steered = min(4, -(-q.shape[-1] // 2))
    match case:
        case "large_scores":
            q *= _LARGE
            k *= _LARGE
        case "negative_scores":
            pull = math.sqrt(_NEGATIVE_SCORE / scale / steered)
            k[..., -steered:] = pull
            q[..., -steered:] = 0
            q[..., ::-2, -steered:] = -pull
        case "equal_scores":
            k[...] = k[..., :1, :]
        case "zero_token":
            q[..., q.shape[-2] // 2, :] = 0
            k[..., k.shape[-2] // 2, :] = 0
        case "outliers":
            draw.spike(q)
            draw.spike(k)
            # One score that overflows even a double's exp.
            q[..., 0, -steered:] = k[..., 0, -steered:] = _OUTLIER


def _sdpa(workload: Sdpa, case: str, draw: Draw) -> Inputs:
    spread = _spread(workload)
    inputs = {"q": draw.normal("q", spread), "k": draw.normal("k", spread), "v": draw.normal("v")}
    token_axis = -3 if workload.order == "seq_first" else -2
    q, k, v = (inputs[name].swapaxes(token_axis, -2) for name in "qkv")
    _stress(case, q, k, workload.score_scale, draw)
    if case == "zero_token":
        v[..., workload.keys // 2, :] = 0
    elif case == "outliers":
        draw.spike(v)
    return inputs


def _projected_spread(workload: Layer) -> float:
    """Of q and k as they leave the projections. It is not 1, so that a missing norm shows."""
    return 1.7 if workload.qk_norm else _spread(workload)


def _weights(workload: Layer, draw: Draw) -> Inputs:
    unit = workload.hidden**-0.5
    weights = {
        "wq": draw.normal("wq", unit * _projected_spread(workload)),
        "wk": draw.normal("wk", unit * _projected_spread(workload)),
        "wv": draw.normal("wv", unit),
        "wo": draw.normal("wo", (workload.heads * workload.head_dim) ** -0.5),
    }
    if workload.rope != "none":
        tables = rope_tables(workload.keys, workload.head_dim, workload.rope_theta, workload.rope)
        weights["rope_cos"], weights["rope_sin"] = tables
    return weights


def _layer(workload: Layer, case: str, draw: Draw, weights: Inputs, exact: bool) -> Inputs:
    x = draw.normal("x")
    inputs = {"x": x, **weights}
    if workload.bias:
        inputs |= {name: draw.normal(name, 0.5) for name in ("bq", "bk", "bv")}
    if workload.qk_norm:
        gain = _spread(workload)
        inputs |= {name: draw.uniform(name, gain / 2, gain * 1.5) for name in ("q_norm", "k_norm")}
    match case:
        case "large_scores":
            for name in ("q_norm", "k_norm") if workload.qk_norm else ("x",):
                inputs[name] *= _LARGE
        case "negative_scores":
            _steer_apart(workload, inputs)
        case "equal_scores":
            inputs |= {name: np.zeros_like(inputs[name]) for name in ("wq", "bq") if name in inputs}
        case "zero_token":
            tokens = x.reshape(-1, workload.hidden)
            if workload.qk_norm and exact:
                # A token so faint that the value of eps matters.
                tokens[len(tokens) // 4] *= math.sqrt(workload.eps)
            tokens[len(tokens) // 2] = 0
        case "outliers":
            draw.spike(x)
    return inputs


def _slowest_element(workload: Layer) -> int:
    """The element of a head that RoPE turns least."""
    if workload.rope == "none":
        return workload.head_dim - 1
    return range(workload.head_dim)[rope_pairs(workload.head_dim, workload.rope)[0]][-1]


def _steer_apart(workload: Layer, inputs: Inputs) -> None:
    """Make one channel of x drive one element of every query and key, in opposite directions."""
    dim, element, drive = workload.head_dim, _slowest_element(workload), 8.0
    pull = math.sqrt(_NEGATIVE_SCORE / workload.score_scale)
    if workload.qk_norm:
        # With half of its head's energy, the element leaves the norm as sqrt(D / 2).
        for name in ("q_norm", "k_norm"):
            inputs[name][element] = pull / math.sqrt(dim / 2)
        pull = _projected_spread(workload) * math.sqrt(dim)
    inputs["x"][..., 0] = drive
    for name, sign in (("wq", -1), ("wk", 1)):
        weights = inputs[name] = inputs[name].copy()
        weights[:, 0] = 0
        weights[element::dim] = 0
        weights[element::dim, 0] = sign * pull / drive


def _decode(workload: Decode, case: str, draw: Draw, weights: Inputs) -> list[Inputs]:
    """Consecutive tokens. Slots past the position hold stale values, which must not count."""
    tokens = replace(draw, shapes={**draw.shapes, "x": (workload.steps, *draw.shapes["x"])})
    inputs = _layer(workload, case, tokens, weights, exact=False)
    keys = draw.normal("k_cache", _spread(workload))
    if case == "large_scores":
        keys *= _LARGE
    elif case == "negative_scores":
        keys[..., _slowest_element(workload)] = math.sqrt(_NEGATIVE_SCORE / workload.score_scale)
    latest = workload.seq_len - workload.steps
    anywhere = int(draw.rng.integers(latest // 2, latest + 1))
    start = {"typical": latest, "outliers": 0}.get(case, anywhere)
    calls = [inputs | {"x": x, "position": np.array(start + n)} for n, x in enumerate(inputs["x"])]
    calls[0] |= {"k_cache": keys, "v_cache": draw.normal("v_cache")}
    return calls


def _mla_decode(workload: MlaDecode, case: str, draw: Draw) -> Inputs:
    batch, block, blocks = workload.batch, workload.block_size, workload.blocks
    q, pages = draw.normal("q", _spread(workload)), draw.normal("kv_cache", _spread(workload))
    keys = pages[:-1].reshape(batch, -1, workload.head_dim)
    _stress(case, q.reshape(batch, -1, workload.head_dim), keys, workload.score_scale, draw)

    lengths = draw.rng.integers(workload.seq_len, workload.kv_len + 1, batch)
    if case == "typical":
        lengths[:] = workload.lengths or workload.kv_len
    else:
        edges = (workload.kv_len, block + 1, block, block - 1, workload.seq_len)
        edge = edges[_ATTENTION_CASES.index(case) - 1]
        lengths[draw.rng.integers(batch)] = np.clip(edge, workload.seq_len, workload.kv_len)
    keys[np.arange(keys.shape[1]) >= lengths[:, None]] = np.nan
    pages[-1] = np.nan

    places = draw.rng.permutation(blocks)
    cache = np.empty_like(pages)
    cache[places] = pages
    used = np.arange(workload.max_blocks) * block < lengths[:, None]
    table = np.where(used, places[:-1].reshape(batch, -1), places[-1])
    return {"q": q, "kv_cache": cache, "block_table": table, "lengths": lengths}


def _scaled_gemm(
    workload: ScaledGemm, case: str, draw: Draw, formats: Mapping[str, Format]
) -> Inputs:
    inputs: Inputs = {}
    for name in "xw":
        format, limit = formats[name], min(draw.ranges[name], 448.0)
        values = draw.normal(name, limit / _SIGMAS)
        if case in ("every_code", "small_codes") and (format.bits == 8 or format.family == "fp8"):
            numbers = decode(np.arange(2**format.bits, dtype=np.uint8), format)
            numbers = numbers[np.abs(numbers) <= limit]
            if case == "small_codes":  # in FP8, the subnormals and their neighbours
                numbers = numbers[np.argsort(np.abs(numbers))[:20]]
            values = draw.rng.choice(numbers, values.shape)
        # Scales that leave y near 1, well inside float16.
        unit = 1 / (float(np.sqrt(np.mean(np.square(values)))) * workload.k**0.25)
        scales = draw.uniform(f"{name}s", unit / 4, unit * 2)
        if case == "outliers":
            scales.flat[draw.rng.integers(scales.size)] *= 16
        elif case == "zero_token":
            values[len(values) // 2] = 0
        inputs |= {name: values, f"{name}s": scales}
    return inputs


def _any_inputs(workload: Workload, draw: Draw) -> Inputs:
    inputs = {}
    for tensor in workload.tensors():
        if tensor.role != "output":
            whole = tensor.format.kind == "integer"
            values = draw.normal(tensor.name, min(16.0, tensor.format.largest) if whole else 1.0)
            inputs[tensor.name] = values if tensor.format.signed else np.abs(values)
    return inputs
