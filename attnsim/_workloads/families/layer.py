"""The `layer` family."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from attnsim._workloads.families.attention import Attention, dequantised
from attnsim._workloads.families.maths import rms_norm, rope_pairs, rope_tables, rotate
from attnsim._workloads.families.softmax import LARGE, NEGATIVE_SCORE
from attnsim._workloads.spec.arrays import Array, Inputs, Tensors, np
from attnsim._workloads.spec.document import BadKey
from attnsim._workloads.spec.draw import Draw
from attnsim._workloads.spec.formats import Format
from attnsim._workloads.spec.workload import Mistake, Size, Tensor, Work


class LayerMistake(Mistake):
    """A mistake in RoPE, the norm or the biases."""

    NO_ROPE = "RoPE is left out"
    OTHER_PAIRING = "RoPE uses the other pairing (i with i + D/2, against adjacent elements)"
    OTHER_PAIRING_AND_TABLE = "RoPE uses the other pairing, for the elements and for the tables"
    ROPE_SIGN = "RoPE turns the wrong way: its sine has the wrong sign"
    NO_NORM = "the RMSNorm of Q and K is left out"
    NO_GAIN = "the gains of the RMSNorm are left out"
    SWAPPED_GAINS = "q_norm and k_norm are swapped"
    NORM_AFTER_ROPE = "the RMSNorm comes after RoPE, not before it"
    NO_BIAS = "the biases of the projections are left out"


class Layer(Attention):
    """Projections, Q/K norm, RoPE, attention and the output projection, on a whole sequence."""

    hidden: Size
    #: On the Q, K and V projections.
    bias: bool = False
    qk_norm: bool = False
    eps: Annotated[float, Field(ge=1e-30, le=1)] = 1e-6
    #: Pair element i with i + D/2, or with its neighbour.
    rope: Literal["half", "adjacent", "none"] = "half"
    rope_theta: Annotated[float, Field(gt=1, le=1e30)] = 10_000.0

    def check(self) -> None:
        super().check()
        if self.rope != "none" and self.head_dim % 2:
            message = f"`head_dim` is {self.head_dim}, but RoPE turns elements in pairs."
            raise BadKey("head_dim", message, "Make it even, or set `rope: none`.")

    def sizes(self) -> dict[str, int]:
        return super().sizes() | {"hidden": self.hidden}

    def macros(self) -> dict[str, str]:
        return super().macros() | {
            "ATTN_EPS": f"{self.eps!r}f",
            "ATTN_ROPE_THETA": f"{self.rope_theta!r}f",
        }

    def tensors(self) -> tuple[Tensor, ...]:
        x = self._tensor("x", batch=self.batch, seq=self.seq_len, hidden=self.hidden)
        out = replace(x, name="out", role="output", format=self.result_format)
        return self._with_scales([x, *self._parameters(), out])

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        flop, masked = self._core_flop(self.seq_len, 0)
        flop += self.seq_len * self._projection_flop()
        return Work(flop, sum(self._bytes(formats).values()), masked)

    def _projection_flop(self) -> int:
        return 4 * self.batch * self.hidden * (self.heads + self.key_heads) * self.head_dim

    def _parameters(self) -> list[Tensor]:
        dim, wide = self.head_dim, self.wide_format
        widths = {"q": self.heads * dim, "k": self.key_heads * dim, "v": self.key_heads * dim}
        tensors = [self._tensor(f"w{n}", row=rows, col=self.hidden) for n, rows in widths.items()]
        tensors.append(self._tensor("wo", row=self.hidden, col=widths["q"]))
        if self.bias:
            for name, rows in widths.items():
                tensors.append(Tensor(f"b{name}", ("row",), (rows,), wide, holds="parameter"))
        if self.qk_norm:
            for name in ("q_norm", "k_norm"):
                tensors.append(Tensor(name, ("dim",), (dim,), wide, holds="parameter"))
        if self.rope != "none":
            for name in ("rope_cos", "rope_sin"):
                tensors.append(Tensor(name, ("seq", "dim"), (self.keys, dim), wide, holds="table"))
        return tensors

    def golden(self, inputs: Tensors, mistake: Mistake | None = None) -> dict[str, Array]:
        q, k, v = self._project(inputs, dequantised(inputs, "x"), slice(None), mistake)
        return {"out": self._join(inputs, self._core(q, k, v, 0, mistake))}

    def mistakes(self) -> Iterator[Mistake]:
        yield from super().mistakes()
        if self.rope != "none":
            yield from (LayerMistake.OTHER_PAIRING, LayerMistake.OTHER_PAIRING_AND_TABLE)
            yield from (LayerMistake.ROPE_SIGN, LayerMistake.NO_ROPE)
        if self.qk_norm:
            yield from (
                LayerMistake.NO_NORM,
                LayerMistake.NO_GAIN,
                LayerMistake.SWAPPED_GAINS,
                LayerMistake.NORM_AFTER_ROPE,
            )
        if self.bias:
            yield LayerMistake.NO_BIAS

    def usual_cause(self, case: str, *, nan: bool) -> str | None:
        # The scores are made equal by queries of zeros, which a norm without eps turns to NaN.
        if self.qk_norm and (case == "zero_token" or (case == "equal_scores" and nan)):
            return (
                "A token of zeros, or nearly so, goes wrong: check that eps has the workload's "
                "value and is added under the RMSNorm's square root."
            )
        return super().usual_cause(case, nan=nan)

    def stimulus(self, case: str, draw: Draw) -> list[Inputs]:
        return [self._inputs(case, draw, exact=draw.formats["x"].family == "float32")]

    def _project(
        self, inputs: Tensors, x: Array, positions: slice, mistake: Mistake | None
    ) -> tuple[Array, Array, Array]:
        """q, k and v as `[..., heads, tokens, D]`, with the norm and RoPE applied."""

        def heads(name: str) -> Array:
            u = _linear(x, dequantised(inputs, f"w{name}"))
            if self.bias and mistake is not LayerMistake.NO_BIAS:
                u += inputs[f"b{name}"]
            return u.reshape(*u.shape[:-1], -1, self.head_dim).swapaxes(-2, -3)

        def norm(u: Array, name: str) -> Array:
            if not self.qk_norm or mistake is LayerMistake.NO_NORM:
                return u
            if mistake is LayerMistake.SWAPPED_GAINS:
                name = "k" if name == "q" else "q"
            return rms_norm(
                u, 1.0 if mistake is LayerMistake.NO_GAIN else inputs[f"{name}_norm"], self.eps
            )

        def rope(u: Array) -> Array:
            if self.rope == "none" or mistake is LayerMistake.NO_ROPE:
                return u
            other = "adjacent" if self.rope == "half" else "half"
            table = other if mistake is LayerMistake.OTHER_PAIRING_AND_TABLE else self.rope
            pairing = other if mistake is LayerMistake.OTHER_PAIRING else table
            columns, _ = rope_pairs(self.head_dim, table)
            cos, sin = (inputs[name][positions, columns] for name in ("rope_cos", "rope_sin"))
            return rotate(u, cos, -sin if mistake is LayerMistake.ROPE_SIGN else sin, pairing)

        if mistake is LayerMistake.NORM_AFTER_ROPE:
            return norm(rope(heads("q")), "q"), norm(rope(heads("k")), "k"), heads("v")
        return rope(norm(heads("q"), "q")), rope(norm(heads("k"), "k")), heads("v")

    def _join(self, inputs: Tensors, heads: Array) -> Array:
        tokens = heads.swapaxes(-2, -3)
        return _linear(tokens.reshape(*tokens.shape[:-2], -1), dequantised(inputs, "wo"))

    @property
    def _projected_spread(self) -> float:
        """Of q and k as they leave the projections. It is not 1, so that a missing norm shows."""
        return 1.7 if self.qk_norm else self._spread

    @property
    def _slowest_element(self) -> int:
        """The element of a head that RoPE turns least."""
        if self.rope == "none":
            return self.head_dim - 1
        return range(self.head_dim)[rope_pairs(self.head_dim, self.rope)[0]][-1]

    def _weights(self, draw: Draw) -> Inputs:
        unit = self.hidden**-0.5
        weights = {
            "wq": draw.normal("wq", unit * self._projected_spread),
            "wk": draw.normal("wk", unit * self._projected_spread),
            "wv": draw.normal("wv", unit),
            "wo": draw.normal("wo", (self.heads * self.head_dim) ** -0.5),
        }
        if self.rope != "none":
            tables = rope_tables(self.keys, self.head_dim, self.rope_theta, self.rope)
            weights["rope_cos"], weights["rope_sin"] = tables
        return weights

    def _inputs(self, case: str, draw: Draw, *, exact: bool) -> Inputs:
        # Drawing weights is the slow part. Two sets still catch a kernel that keeps the first.
        weights = draw.shared(100 + (case == "typical"), self._weights)
        x = draw.normal("x")
        inputs = {"x": x, **weights}
        if self.bias:
            inputs |= {name: draw.normal(name, 0.5) for name in ("bq", "bk", "bv")}
        if self.qk_norm:
            gain = self._spread
            inputs |= {
                name: draw.uniform(name, gain / 2, gain * 1.5) for name in ("q_norm", "k_norm")
            }
        match case:
            case "large_scores":
                for name in ("q_norm", "k_norm") if self.qk_norm else ("x",):
                    inputs[name] *= LARGE
            case "negative_scores":
                self._steer_apart(inputs)
            case "equal_scores":
                inputs |= {
                    name: np.zeros_like(inputs[name]) for name in ("wq", "bq") if name in inputs
                }
            case "zero_token":
                tokens = x.reshape(-1, self.hidden)
                if self.qk_norm and exact:
                    # A token so faint that the value of eps matters.
                    tokens[len(tokens) // 4] *= math.sqrt(self.eps)
                tokens[len(tokens) // 2] = 0
            case "outliers":
                draw.spike(x)
        return inputs

    def _steer_apart(self, inputs: Inputs) -> None:
        """Make one channel of x drive one element of every query and key, in opposite ways."""
        dim, element, drive = self.head_dim, self._slowest_element, 8.0
        pull = math.sqrt(NEGATIVE_SCORE / self.score_scale)
        if self.qk_norm:
            # With half of its head's energy, the element leaves the norm as sqrt(D / 2).
            for name in ("q_norm", "k_norm"):
                inputs[name][element] = pull / math.sqrt(dim / 2)
            pull = self._projected_spread * math.sqrt(dim)
        inputs["x"][..., 0] = drive
        for name, sign in (("wq", -1), ("wk", 1)):
            weights = inputs[name] = inputs[name].copy()
            weights[:, 0] = 0
            weights[element::dim] = 0
            weights[element::dim, 0] = sign * pull / drive


def _linear(x: Array, weights: Array) -> Array:
    return np.asarray(x, np.float64) @ np.asarray(weights, np.float64).T
