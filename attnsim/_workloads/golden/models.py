"""The golden model of each kind of workload: one call's inputs to its outputs, in float64.

A model can also make one deliberate `Slip`, so that a wrong kernel's output can be recognised.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from functools import singledispatch

import numpy as np

from attnsim._workloads.golden import plugin
from attnsim._workloads.golden.attention import (
    Mask,
    alibi_slopes,
    attend,
    rms_norm,
    rope_pairs,
    rotate,
)
from attnsim._workloads.spec.attention import Attention, Decode, Layer, MlaDecode, Sdpa
from attnsim._workloads.spec.codec import Array
from attnsim._workloads.spec.family import Plugin, ScaledGemm
from attnsim._workloads.spec.workload import Workload

Tensors = Mapping[str, Array]


class Slip(Enum):
    """A usual mistake, as it completes "The output is what comes out when ..."."""

    NO_MASK = "no mask is applied"
    CAUSAL_MASK = "a causal mask is applied, though the workload has none"
    ONE_KEY_AHEAD = "the mask is off by one, and shows each query one key too late"
    ONE_KEY_SHORT = "the mask is off by one, and hides each query's last key"
    OTHER_ALIGNMENT = "the mask is aligned to the other corner of the scores"
    NO_WINDOW = "the window is ignored"
    WIDE_WINDOW = "the window holds one key too many"
    NARROW_WINDOW = "the window holds one key too few"
    NO_SCALE = "the scores are not scaled"
    SQUARED_SCALE = "the scores are scaled twice, as by 1/D for 1/sqrt(D)"
    VALUE_SCALE = "the scores are scaled by the width of the values, not of the keys"
    KV_MODULO = "query head h reads the wrong KV head, h % KV instead of h / (H / KV)"
    KV_FIRST = "every query head reads the wrong KV head, the first"
    NO_ALIBI = "the ALiBi bias is left out"
    ALIBI_SIGN = "the ALiBi bias has the wrong sign"
    ALIBI_SLOPES = "the ALiBi slopes are 2^(-8(h+1)/H), which holds only if H is a power of two"
    ALIBI_SIGNED = (
        "the ALiBi bias is slope * (j - i), which rewards later keys, not -slope * |i - j|"
    )
    ALIBI_TOP_LEFT = "ALiBi's distance is from key i, not from key i + kv_len - seq_len"
    NO_ROPE = "RoPE is left out"
    OTHER_PAIRING = "RoPE uses the other pairing (i with i + D/2, against adjacent elements)"
    OTHER_PAIRING_AND_TABLE = "RoPE uses the other pairing, for the elements and for the tables"
    ROPE_SIGN = "RoPE turns the wrong way: its sine has the wrong sign"
    NO_NORM = "the RMSNorm of Q and K is left out"
    NO_GAIN = "the gains of the RMSNorm are left out"
    SWAPPED_GAINS = "q_norm and k_norm are swapped"
    NORM_AFTER_ROPE = "the RMSNorm comes after RoPE, not before it"
    NO_BIAS = "the biases of the projections are left out"
    UNPAGED = "the block table is ignored"
    LSE_BASE_2 = "log-sum-exp is in base 2, not e"
    FIRST_SCALE = "the first block's scales serve the whole row"
    NO_X_SCALE = "the scales of x are left out"
    NO_W_SCALE = "the scales of w are left out"
    COPY_OF_V = "V is copied, with no attention at all"
    MEAN_OF_V = "V is averaged over the keys that the mask keeps, whatever the scores"
    MEAN_OF_ALL_V = "V is averaged over all keys, whatever the scores"


@singledispatch
def golden(workload: Workload, inputs: Tensors, slip: Slip | None = None) -> dict[str, Array]:
    """Every output and in-out tensor after one call."""
    raise TypeError(type(workload))


@golden.register
def _sdpa(workload: Sdpa, inputs: Tensors, slip: Slip | None = None) -> dict[str, Array]:
    head_axis = -2 if workload.order == "seq_first" else -3
    q, k, v = (_dequantised(inputs, name).swapaxes(head_axis, -3) for name in "qkv")
    return {"out": _core(workload, q, k, v, workload.diagonal, slip).swapaxes(head_axis, -3)}


@golden.register
def _layer(workload: Layer, inputs: Tensors, slip: Slip | None = None) -> dict[str, Array]:
    q, k, v = _project(workload, inputs, _dequantised(inputs, "x"), slice(None), slip)
    return {"out": _join(inputs, _core(workload, q, k, v, 0, slip))}


@golden.register
def _decode(workload: Decode, inputs: Tensors, slip: Slip | None = None) -> dict[str, Array]:
    position = int(inputs["position"])
    slot = slice(position, position + 1)
    q, k, v = _project(workload, inputs, _dequantised(inputs, "x")[..., None, :], slot, slip)
    keys, values = inputs["k_cache"].astype(np.float64), inputs["v_cache"].astype(np.float64)
    keys[..., slot, :], values[..., slot, :] = k, v
    out = _join(inputs, _core(workload, q, keys, values, position, slip))
    return {"k_cache": keys, "v_cache": values, "out": out[..., 0, :]}


@golden.register
def _mla_decode(workload: MlaDecode, inputs: Tensors, slip: Slip | None = None) -> dict[str, Array]:
    scale = {Slip.VALUE_SCALE: workload.value_dim**-0.5, Slip.NO_SCALE: 1.0}
    one_head = np.zeros(workload.heads, int)
    outs, lses = [], []
    for sequence, length in enumerate(inputs["lengths"].astype(int)):
        pages = inputs["block_table"][sequence].astype(int)
        if slip is Slip.UNPAGED:
            pages = sequence * workload.max_blocks + np.arange(workload.max_blocks)
        k = inputs["kv_cache"][pages].reshape(1, -1, workload.head_dim)[:, :length]
        k = k.astype(np.float64)
        q, v = inputs["q"][sequence].swapaxes(0, 1), k[..., : workload.value_dim]
        q, mask = _slipped(q, Mask(None, 0, length - workload.seq_len), length, slip)
        factor = scale.get(slip, workload.score_scale) if slip else workload.score_scale
        out, lse = attend(q, k, v, scale=factor, mask=mask, kv_head=one_head)
        outs.append(out.swapaxes(0, 1))
        lses.append(lse / np.log(2) if slip is Slip.LSE_BASE_2 else lse)
    return {"out": np.stack(outs), "lse": np.stack(lses)}


@golden.register
def _scaled_gemm(
    workload: ScaledGemm, inputs: Tensors, slip: Slip | None = None
) -> dict[str, Array]:
    def scaled(name: str, forgotten: Slip) -> Array:
        scales = inputs[f"{name}s"].astype(np.float64)
        if slip is forgotten:
            scales[:] = 1
        elif slip is Slip.FIRST_SCALE:
            scales[:] = scales[:, :1]
        return np.asarray(inputs[name] * scales.repeat(workload.block_size, axis=1))

    return {"y": scaled("x", Slip.NO_X_SCALE) @ scaled("w", Slip.NO_W_SCALE).T}


@golden.register
def _plugin(workload: Plugin, inputs: Tensors, slip: Slip | None = None) -> dict[str, Array]:
    return plugin.golden(workload, inputs)


def _dequantised(inputs: Tensors, name: str) -> Array:
    scale = inputs.get(f"{name}_scale")
    return inputs[name] if scale is None else inputs[name] * scale.astype(np.float64)[..., None]


def _linear(x: Array, weights: Array) -> Array:
    return np.asarray(x, np.float64) @ np.asarray(weights, np.float64).T


def _project(
    workload: Layer, inputs: Tensors, x: Array, positions: slice, slip: Slip | None
) -> tuple[Array, Array, Array]:
    """q, k and v as `[..., heads, tokens, D]`, with the norm and RoPE applied."""

    def heads(name: str) -> Array:
        u = _linear(x, _dequantised(inputs, f"w{name}"))
        if workload.bias and slip is not Slip.NO_BIAS:
            u += inputs[f"b{name}"]
        return u.reshape(*u.shape[:-1], -1, workload.head_dim).swapaxes(-2, -3)

    def norm(u: Array, name: str) -> Array:
        if not workload.qk_norm or slip is Slip.NO_NORM:
            return u
        if slip is Slip.SWAPPED_GAINS:
            name = "k" if name == "q" else "q"
        return rms_norm(u, 1.0 if slip is Slip.NO_GAIN else inputs[f"{name}_norm"], workload.eps)

    def rope(u: Array) -> Array:
        if workload.rope == "none" or slip is Slip.NO_ROPE:
            return u
        other = "adjacent" if workload.rope == "half" else "half"
        table = other if slip is Slip.OTHER_PAIRING_AND_TABLE else workload.rope
        pairing = other if slip is Slip.OTHER_PAIRING else table
        columns, _ = rope_pairs(workload.head_dim, table)
        cos, sin = (inputs[name][positions, columns] for name in ("rope_cos", "rope_sin"))
        return rotate(u, cos, -sin if slip is Slip.ROPE_SIGN else sin, pairing)

    if slip is Slip.NORM_AFTER_ROPE:
        return norm(rope(heads("q")), "q"), norm(rope(heads("k")), "k"), heads("v")
    return rope(norm(heads("q"), "q")), rope(norm(heads("k"), "k")), heads("v")


def _join(inputs: Tensors, heads: Array) -> Array:
    tokens = heads.swapaxes(-2, -3)
    return _linear(tokens.reshape(*tokens.shape[:-2], -1), _dequantised(inputs, "wo"))


def _core(
    workload: Attention, q: Array, k: Array, v: Array, diagonal: int, slip: Slip | None
) -> Array:
    head = np.arange(workload.heads)
    kv_head = head // (workload.heads // workload.key_heads)
    scale = workload.score_scale
    slopes = alibi_slopes(workload.heads) if workload.alibi else None
    match slip:
        case Slip.KV_MODULO:
            kv_head = head % workload.key_heads
        case Slip.KV_FIRST:
            kv_head = head * 0
        case Slip.NO_SCALE:
            scale = 1.0
        case Slip.SQUARED_SCALE:
            scale *= scale
        case Slip.NO_ALIBI | Slip.COPY_OF_V | Slip.MEAN_OF_V | Slip.MEAN_OF_ALL_V:
            slopes = None
        case Slip.ALIBI_SIGN if slopes is not None:
            slopes = -slopes
        case Slip.ALIBI_SLOPES if slopes is not None:
            slopes = 2.0 ** (-8 * (head + 1) / workload.heads)
    q, mask = _slipped(q, Mask(*workload.reach, diagonal), k.shape[-2], slip)

    def bias(head: int, distances: Array) -> Array:
        assert slopes is not None
        if slip is Slip.ALIBI_TOP_LEFT:
            distances = -np.abs(distances + mask.diagonal)
        elif workload.two_sided_alibi and slip is not Slip.ALIBI_SIGNED:
            distances = -np.abs(distances + mask.diagonal - (workload.keys - workload.seq_len))
        return np.asarray(slopes[head] * distances)

    alibi = None if slopes is None else bias
    return attend(q, k, v, scale=scale, mask=mask, kv_head=kv_head, bias=alibi)[0]


def _slipped(q: Array, mask: Mask, keys: int, slip: Slip | None) -> tuple[Array, Mask]:
    """The queries and the mask under a slip. Zero queries weigh every key alike."""
    left, right, diagonal = mask.left, mask.right, mask.diagonal
    match slip:
        case Slip.NO_MASK | Slip.MEAN_OF_ALL_V:
            left = right = None
        case Slip.CAUSAL_MASK:
            right = 0
        case Slip.ONE_KEY_AHEAD if right is not None:
            right += 1
        case Slip.ONE_KEY_SHORT if right is not None:
            right -= 1
        case Slip.OTHER_ALIGNMENT:
            diagonal = 0 if diagonal else keys - q.shape[-2]
        case Slip.NO_WINDOW:
            left = None
        case Slip.WIDE_WINDOW if left is not None:
            left += 1
        case Slip.NARROW_WINDOW if left is not None:
            left -= 1
        case Slip.COPY_OF_V:
            left, right = 1, 0
    if slip in (Slip.MEAN_OF_V, Slip.MEAN_OF_ALL_V):
        q = np.zeros_like(q)
    return q, Mask(left, right, diagonal)
