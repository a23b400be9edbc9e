"""The `decode` family."""

import math
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from attnsim._workloads.families.attention import dequantised
from attnsim._workloads.families.layer import Layer
from attnsim._workloads.families.softmax import LARGE, NEGATIVE_SCORE
from attnsim._workloads.spec.arrays import Array, Inputs, Tensors, np
from attnsim._workloads.spec.document import BadKey
from attnsim._workloads.spec.draw import Draw
from attnsim._workloads.spec.formats import INT32, Format
from attnsim._workloads.spec.workload import Mistake, Tensor, Work


class Decode(Layer):
    """The layer on one token, at `position`, with a cache of `seq_len` tokens that it updates."""

    #: Calls in each stimulus.
    steps: Annotated[int, Field(ge=1, le=256)] = 3

    @property
    def queries(self) -> int:
        return 1

    def check(self) -> None:
        super().check()
        if self.steps > self.seq_len:
            message = f"`steps` ({self.steps}) is more than the cache's `seq_len` ({self.seq_len})."
            raise BadKey("steps", message)
        if self.mask != "causal":
            raise BadKey("mask", "`mask` must be causal: a decode step has no later keys.")
        kept = self.steps * 2 * self.batch * self.key_heads * self.seq_len * self.head_dim
        if kept > 2**25:
            message = (
                f"`steps` caches of this `seq_len` hold {kept:,} values; the limit is {2**25:,}."
            )
            raise BadKey("steps", message)

    def tensors(self) -> tuple[Tensor, ...]:
        x = self._tensor("x", batch=self.batch, hidden=self.hidden)
        cache = {"head": self.key_heads, "seq": self.seq_len, "dim": self.head_dim}
        return self._with_scales(
            [
                x,
                *self._parameters(),
                Tensor("position", (), (), INT32, holds="index"),
                self._tensor("k_cache", "inout", batch=self.batch, **cache),
                self._tensor("v_cache", "inout", batch=self.batch, **cache),
                replace(x, name="out", role="output", format=self.result_format),
            ]
        )

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        """At the last position."""
        flop, masked = self._core_flop(1, self.seq_len - 1)
        sizes = self._bytes(formats)
        seen = min(self.window or self.seq_len, self.seq_len)
        for name, rows in (("rope_cos", 1), ("rope_sin", 1), ("k_cache", seen), ("v_cache", seen)):
            sizes[name] = sizes.get(name, 0) * rows // self.seq_len
        return Work(flop + self._projection_flop(), sum(sizes.values()), masked)

    def golden(self, inputs: Tensors, mistake: Mistake | None = None) -> dict[str, Array]:
        position = int(inputs["position"])
        slot = slice(position, position + 1)
        q, k, v = self._project(inputs, dequantised(inputs, "x")[..., None, :], slot, mistake)
        keys, values = inputs["k_cache"].astype(np.float64), inputs["v_cache"].astype(np.float64)
        keys[..., slot, :], values[..., slot, :] = k, v
        out = self._join(inputs, self._core(q, keys, values, position, mistake))
        return {"k_cache": keys, "v_cache": values, "out": out[..., 0, :]}

    def stimulus(self, case: str, draw: Draw) -> list[Inputs]:
        """Consecutive tokens. Slots past the position hold stale values, which must not count."""
        tokens = replace(draw, shapes={**draw.shapes, "x": (self.steps, *draw.shapes["x"])})
        inputs = self._inputs(case, tokens, exact=False)
        keys = draw.normal("k_cache", self._spread)
        if case == "large_scores":
            keys *= LARGE
        elif case == "negative_scores":
            keys[..., self._slowest_element] = math.sqrt(NEGATIVE_SCORE / self.score_scale)
        latest = self.seq_len - self.steps
        anywhere = int(draw.rng.integers(latest // 2, latest + 1))
        start = {"typical": latest, "outliers": 0}.get(case, anywhere)
        calls = [
            inputs | {"x": x, "position": np.array(start + n)} for n, x in enumerate(inputs["x"])
        ]
        calls[0] |= {"k_cache": keys, "v_cache": draw.normal("v_cache")}
        return calls

    def index_bounds(self) -> dict[str, tuple[int, int]]:
        return {"position": (0, self.seq_len - 1)}
