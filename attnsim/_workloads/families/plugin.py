"""The `plugin` family, which calls the user's Python file and checks what it returns."""

import functools
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from attnsim._core import UsageError
from attnsim._workloads.spec.arrays import Array, Inputs, Tensors, np
from attnsim._workloads.spec.document import BadKey, Schema, suggest
from attnsim._workloads.spec.draw import Draw
from attnsim._workloads.spec.formats import Format, FormatName, parse_format
from attnsim._workloads.spec.workload import Mistake, Role, Size, Tensor, Work, Workload

_Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class PluginTensor(Schema):
    """One entry of a plug-in's `signature`."""

    axes: Annotated[tuple[str, ...], Field(max_length=8)] = ()
    role: Role = "input"
    format: FormatName | None = None


class Plugin(Workload):
    """Any other computation, whose golden model is a function in the user's Python file."""

    runs_python: ClassVar = True
    integer_outputs: ClassVar = True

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

    def golden(self, inputs: Tensors, mistake: Mistake | None = None) -> dict[str, Array]:
        function = self._function("golden")
        if function is None:
            raise self._error("the plug-in defines no function `golden(inputs)`.")
        copies = {
            tensor.name: inputs[tensor.name].astype(int if tensor.holds == "index" else np.float64)
            for tensor in self.tensors()
            if tensor.role != "output"
        }
        with _users_code(self.plugin):
            returned = function(copies)
        return self._checked(returned, "golden", without="input")

    def stimuli(self, draw: Draw) -> dict[str, Callable[[], list[Inputs]]]:
        function = self._function("stimuli")
        if function is None:
            return super().stimuli(draw)
        with _users_code(self.plugin):
            cases = function(draw.stream(0).rng)
        if not isinstance(cases, Mapping) or not cases:
            raise self._error("`stimuli` must return a dict from a case's name to its inputs.")
        return {
            str(name): [self._checked(inputs, "stimuli", without="output")].copy
            for name, inputs in cases.items()
        }

    def _checked(self, returned: Any, function: str, without: str) -> dict[str, Array]:
        arrays = {}
        for tensor in self.tensors():
            if tensor.role == without:
                continue
            if not isinstance(returned, Mapping) or tensor.name not in returned:
                raise self._error(f"`{function}` must give a dict that holds `{tensor.name}`.")
            with _users_code(self.plugin):
                array = np.asarray(returned[tensor.name], np.float64)
            if array.shape != tensor.shape:
                message = (
                    f"`{function}` gives `{tensor.name}` the shape {array.shape}, not {tensor}."
                )
                raise self._error(message)
            if not np.isfinite(array).all():
                raise self._error(f"`{function}` gives a NaN or an infinity in `{tensor.name}`.")
            arrays[tensor.name] = array
        return arrays

    def _function(self, name: str) -> Callable[[Any], Any] | None:
        return _run(self.plugin, self.plugin.read_bytes()).get(name)

    def _error(self, message: str) -> UsageError:
        return UsageError("settings", message, file=str(self.plugin))


@functools.lru_cache(maxsize=8)
def _run(path: Path, _source: bytes) -> dict[str, Any]:
    with _users_code(path):
        return runpy.run_path(str(path))


@contextmanager
def _users_code(path: Path) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # standard output may be a JSON report
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        message = f"the plug-in raised {type(error).__name__}: {error}"
        raise UsageError("settings", message, file=str(path), line=line) from None
