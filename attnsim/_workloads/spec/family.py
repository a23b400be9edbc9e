"""Every kind of workload by name, and the two that are not attention."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from attnsim._workloads.spec.attention import Decode, Layer, MlaDecode, Sdpa
from attnsim._workloads.spec.document import BadKey, Schema, suggest
from attnsim._workloads.spec.formats import FLOAT32, Format, FormatName, parse_format
from attnsim._workloads.spec.workload import Role, Size, Tensor, Work, Workload

_Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class ScaledGemm(Workload):
    """`y = x w^T`, where each block of a row of x or w has a float32 scale of its own."""

    format: FormatName = "float8_e4m3fn"
    output_format: FormatName | None = "float16"
    m: Size
    n: Size
    k: Size
    block_size: Size = 128

    def check(self) -> None:
        if self.k % self.block_size:
            message = f"`k` ({self.k}) is not a multiple of `block_size` ({self.block_size})."
            raise BadKey("k", message)

    def sizes(self) -> dict[str, int]:
        return {"m": self.m, "n": self.n, "k": self.k, "block_size": self.block_size}

    def tensors(self) -> tuple[Tensor, ...]:
        blocks = self.k // self.block_size
        return (
            Tensor("x", ("m", "k"), (self.m, self.k), self.data_format),
            Tensor("xs", ("m", "block"), (self.m, blocks), FLOAT32, holds="scale"),
            Tensor("w", ("n", "k"), (self.n, self.k), self.data_format),
            Tensor("ws", ("n", "block"), (self.n, blocks), FLOAT32, holds="scale"),
            Tensor("y", ("m", "n"), (self.m, self.n), self.result_format, "output"),
        )

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        return Work(2 * self.m * self.n * self.k, sum(self._bytes(formats).values()))


class PluginTensor(Schema):
    axes: Annotated[tuple[str, ...], Field(max_length=8)] = ()
    role: Role = "input"
    format: FormatName | None = None


class Plugin(Workload):
    """Any other computation, whose golden model is a function in the user's Python file."""

    plugin: Path
    axes: dict[_Identifier, Size] = Field(default_factory=dict)
    signature: dict[_Identifier, PluginTensor]
    flop: Annotated[int, Field(ge=0)] = 0

    def check(self) -> None:
        for name, tensor in self.signature.items():
            for axis in tensor.axes:
                if axis not in self.axes:
                    message = f"`signature.{name}` has the axis `{axis}`, which `axes` lacks."
                    raise BadKey("signature", message, suggest(axis, self.axes))
            if len(set(tensor.axes)) < len(tensor.axes):
                raise BadKey("signature", f"`signature.{name}` names an axis twice.")
        if len({name.lower() for name in self.signature}) < len(self.signature):
            raise BadKey("signature", "names in `signature` must differ by more than letter case.")
        if all(tensor.role == "input" for tensor in self.signature.values()):
            raise BadKey("signature", "`signature` has no tensor with `role: output` or `inout`.")

    def sizes(self) -> dict[str, int]:
        return self.axes

    def tensors(self) -> tuple[Tensor, ...]:
        tensors = []
        for name, tensor in self.signature.items():
            default = self.result_format if tensor.role == "output" else self.data_format
            format = parse_format(tensor.format) if tensor.format else default
            shape = tuple(self.axes[axis] for axis in tensor.axes)
            exact = tensor.format is not None and format.kind == "integer"
            holds: Literal["index", "data"] = "index" if exact else "data"
            tensors.append(Tensor(name, tensor.axes, shape, format, tensor.role, holds))
        return tuple(tensors)

    def work(self, formats: dict[str, Format] | None = None) -> Work:
        return Work(self.flop, sum(self._bytes(formats).values()))


KINDS: dict[str, type[Workload]] = {
    "sdpa": Sdpa,
    "layer": Layer,
    "decode": Decode,
    "mla_decode": MlaDecode,
    "scaled_gemm": ScaledGemm,
    "plugin": Plugin,
}
