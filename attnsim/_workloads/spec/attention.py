"""The kinds of attention workload, each with its keys and its tensors."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from attnsim._workloads.spec.document import BadKey
from attnsim._workloads.spec.formats import FLOAT32, INT32, Format, FormatName
from attnsim._workloads.spec.workload import Role, Size, Tensor, Work, Workload

MAX_SCORES = 500_000_000

_Scale = Literal["auto", "none"] | Annotated[float, Field(ge=1e-6, le=1e6)]
_Reach = Annotated[int, Field(ge=0, le=2**31 - 1)]
#: The golden models loop over these in Python.
_Few = Annotated[int, Field(ge=1, le=1024)]


class _Softmax(Workload):
    batch: _Few = 1
    heads: _Few
    head_dim: Size
    seq_len: Size
    scale: _Scale = "auto"

    @property
    def score_scale(self) -> float:
        if isinstance(self.scale, float):
            return self.scale
        return 1 / math.sqrt(self.head_dim) if self.scale == "auto" else 1.0

    def macros(self) -> dict[str, str]:
        return super().macros() | {"ATTN_SCALE": f"{self.score_scale!r}f"}

    def _check_scores(self, queries: int, keys: int) -> None:
        if (scores := self.batch * self.heads * queries * keys) > MAX_SCORES:
            message = f"`seq_len` is {self.seq_len}, so a call has {scores:,} scores;"
            raise BadKey("seq_len", f"{message} the limit is {MAX_SCORES:,}.")


class Attention(_Softmax):
    """Softmax attention with grouped heads."""

    #: By default as many as `heads`.
    kv_heads: Size | None = None
    mask: Literal["causal", "none"] = "causal"
    #: Keys seen up to and including a token's own, and keys seen after it.
    window: Size | None = None
    lookahead: _Reach | None = None
    alibi: bool = False
    #: One float32 factor for each quantised input, or for each of its rows. Integers need them.
    scales: Literal["none", "tensor", "row"] | None = None

    @property
    def key_heads(self) -> int:
        return self.kv_heads or self.heads

    @property
    def keys(self) -> int:
        return self.seq_len

    @property
    def diagonal(self) -> int:
        """The key that lines up with query 0."""
        return 0

    @property
    def reach(self) -> tuple[int | None, int | None]:
        """`(left, right)`: query i sees key j when `-left < j - i - diagonal <= right`."""
        return self.window, 0 if self.mask == "causal" else self.lookahead

    @property
    def scaling(self) -> str:
        format = self.data_format
        needed = format.kind == "integer" or (format.kind == "float" and format.bits < 8)
        return self.scales or ("tensor" if needed else "none")

    @property
    def two_sided_alibi(self) -> bool:
        """Whether a query sees keys past `i + kv_len - seq_len`, where its ALiBi bias peaks.

        If none does, `slope * (j - i)` gives the same softmax as `-slope * |distance|`.
        """
        right = self.reach[1]
        sees_past = right is None or self.diagonal + right > self.keys - self.seq_len
        has_choice = min(self.seq_len, self.keys) > 1 and self.reach != (1, 0)
        return self.alibi and sees_past and has_choice

    def revision(self) -> str:
        return "two-sided ALiBi" if self.two_sided_alibi else ""

    def check(self) -> None:
        if self.heads % self.key_heads:
            message = f"`heads` ({self.heads}) is not a multiple of `kv_heads` ({self.key_heads})."
            raise BadKey("kv_heads", message)
        if self.lookahead is not None and self.mask == "causal":
            message = "`lookahead` shows later keys, which `mask: causal` hides."
            raise BadKey("lookahead", message, "Set `mask: none`.")
        self._check_scores(1 if self.kind == "decode" else self.seq_len, self.keys)

    def sizes(self) -> dict[str, int]:
        return {
            "batch": self.batch,
            "seq_len": self.seq_len,
            "kv_len": self.keys,
            "heads": self.heads,
            "kv_heads": self.key_heads,
            "head_dim": self.head_dim,
        }

    def macros(self) -> dict[str, str]:
        return super().macros() | {
            "ATTN_CAUSAL": str(int(self.mask == "causal")),
            "ATTN_WINDOW": str(self.window or 0),
        }

    def _tensor(self, name: str, role: Role = "input", **extents: int) -> Tensor:
        """A tensor of data. It has a `batch` axis only where there are several sequences."""
        if extents.get("batch") == 1:
            del extents["batch"]
        format = {"input": self.data_format, "inout": self.wide_format}.get(role)
        shape = tuple(extents.values())
        return Tensor(name, tuple(extents), shape, format or self.result_format, role)

    def _with_scales(self, tensors: list[Tensor]) -> tuple[Tensor, ...]:
        if self.scaling == "none":
            return tuple(tensors)
        rows = slice(-1 if self.scaling == "row" else 0)
        scales = [
            Tensor(f"{t.name}_scale", t.axes[rows], t.shape[rows], FLOAT32, holds="scale")
            for t in tensors
            if t.role == "input" and t.holds == "data"
        ]
        return (*tensors[:-1], *scales, tensors[-1])

    def _core_flop(self, queries: int, diagonal: int) -> tuple[int, int]:
        """The FLOP of scores and of weighted values, and how many of them are masked."""
        left, right = self.reach

        def pairs_up_to(offset: int) -> int:
            """How many (query i, key j) have j <= i + offset."""
            a, b, c, d = (
                max(n, 0) * (max(n, 0) + 1) // 2
                for n in (
                    offset + queries,
                    offset,
                    offset + queries - self.keys,
                    offset - self.keys,
                )
            )
            return a - b - c + d

        pairs = queries * self.keys
        kept = pairs if right is None else pairs_up_to(diagonal + right)
        kept -= 0 if left is None else pairs_up_to(diagonal - left)
        each = 4 * self.batch * self.heads * self.head_dim
        return each * pairs, each * (pairs - kept)


class Sdpa(Attention):
    """The attention core alone: q, k and v in, the weighted values out."""

    #: By default as many keys as queries.
    kv_len: Size | None = None
    align: Literal["top_left", "bottom_right"] = "top_left"
    order: Literal["head_first", "seq_first"] = "head_first"

    @property
    def keys(self) -> int:
        return self.kv_len or self.seq_len

    @property
    def diagonal(self) -> int:
        return self.keys - self.seq_len if self.align == "bottom_right" else 0

    def tensors(self) -> tuple[Tensor, ...]:
        def tensor(name: str, heads: int, tokens: int, role: Role = "input") -> Tensor:
            if self.order == "seq_first":
                middle = {"seq": tokens, "head": heads}
            else:
                middle = {"head": heads, "seq": tokens}
            return self._tensor(name, role, batch=self.batch, **middle, dim=self.head_dim)

        return self._with_scales(
            [
                tensor("q", self.heads, self.seq_len),
                tensor("k", self.key_heads, self.keys),
                tensor("v", self.key_heads, self.keys),
                tensor("out", self.heads, self.seq_len, "output"),
            ]
        )

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        flop, masked = self._core_flop(self.seq_len, self.diagonal)
        return Work(flop, sum(self._bytes(formats).values()), masked)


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


class Decode(Layer):
    """The layer on one token, at `position`, with a cache of `seq_len` tokens that it updates."""

    #: Calls in each stimulus.
    steps: Annotated[int, Field(ge=1, le=256)] = 3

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


class MlaDecode(_Softmax):
    """Multi-head latent attention over one paged cache head, whose first columns are the values."""

    format: FormatName = "bfloat16"
    seq_len: Size = 1
    head_dim: Size = 576
    value_dim: Size = 512
    block_size: Size = 64
    #: The longest sequence allowed, and the lengths in the timed stimulus (by default all that).
    kv_len: Size
    lengths: tuple[Size, ...] | None = None

    @property
    def max_blocks(self) -> int:
        return -(-self.kv_len // self.block_size)

    @property
    def blocks(self) -> int:
        """One more than the sequences can fill, for the table's unused entries to point at."""
        return self.batch * self.max_blocks + 1

    def check(self) -> None:
        if self.value_dim > self.head_dim:
            message = f"`value_dim` ({self.value_dim}) is more than `head_dim` ({self.head_dim})."
            raise BadKey("value_dim", message)
        if self.seq_len > self.kv_len:
            message = f"`seq_len` ({self.seq_len}) is more than `kv_len` ({self.kv_len})."
            raise BadKey("seq_len", message, "The cache already holds the query tokens.")
        if self.lengths is not None and (
            len(self.lengths) != self.batch
            or not all(self.seq_len <= length <= self.kv_len for length in self.lengths)
        ):
            span = f"from {self.seq_len} (`seq_len`) to {self.kv_len} (`kv_len`)"
            raise BadKey("lengths", f"`lengths` must hold {self.batch} (`batch`) numbers {span}.")
        if self.data_format.kind == "integer":
            raise BadKey("format", f"`format` is {self.format}, but this kind has no scales.")
        self._check_scores(self.seq_len, self.kv_len)

    def sizes(self) -> dict[str, int]:
        keys = ("batch", "seq_len", "kv_len", "heads", "head_dim", "value_dim", "block_size")
        return {key: getattr(self, key) for key in keys}

    def macros(self) -> dict[str, str]:
        return super().macros() | {
            "ATTN_BLOCKS": str(self.blocks),
            "ATTN_MAX_BLOCKS": str(self.max_blocks),
        }

    def tensors(self) -> tuple[Tensor, ...]:
        b, s, h = self.batch, self.seq_len, self.heads
        axes = ("batch", "seq", "head", "dim")
        pages = (self.blocks, self.block_size, self.head_dim)
        return (
            Tensor("q", axes, (b, s, h, self.head_dim), self.data_format),
            Tensor("kv_cache", ("block", "slot", "dim"), pages, self.data_format),
            Tensor("block_table", ("batch", "block"), (b, self.max_blocks), INT32, holds="index"),
            Tensor("lengths", ("batch",), (b,), INT32, holds="index"),
            Tensor("out", axes, (b, s, h, self.value_dim), self.result_format, "output"),
            Tensor("lse", ("batch", "head", "seq"), (b, h, s), FLOAT32, "output", "log"),
        )

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        tokens = sum(self.lengths) if self.lengths else self.batch * self.kv_len
        each = 2 * self.heads * (self.head_dim + self.value_dim)
        sizes = self._bytes(formats)
        cache = sizes["kv_cache"] * tokens // (self.blocks * self.block_size)
        masked = self.batch * self.seq_len * (self.seq_len - 1) // 2
        return Work(each * self.seq_len * tokens, cache + sizes["q"] + sizes["out"], each * masked)
