"""The binding file: what a kernel's signature cannot say about itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from attnsim._core import Diagnostic
from attnsim._workloads.spec.catalogue import DEFAULT_WORKLOAD, from_document, load_workload
from attnsim._workloads.spec.document import (
    BadKey,
    Document,
    Schema,
    Version,
    exists,
    read_document,
)
from attnsim._workloads.spec.formats import FormatName
from attnsim._workloads.spec.workload import Workload

MAX_BUFFER_BYTES = 2**30


def _hexadecimal(value: Any) -> Any:
    return int(value, 16) if re.fullmatch(r"0[xX][0-9a-fA-F]+", str(value)) else value


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _entries(value: Any) -> Any:
    return [{"tensor": each} if isinstance(each, str) else each for each in _listed(value)]


def _truth(value: Any) -> Any:
    return {"true": 1, "false": 0}.get(str(value).lower(), _hexadecimal(value))


def _defines(value: Any) -> Any:
    if isinstance(value, list):
        parts = (str(each).partition("=") for each in value)
        value = {name: text if equals else "1" for name, equals, text in parts}
    if isinstance(value, Mapping):
        return {name: "1" if text is None else str(text) for name, text in value.items()}
    return {} if value is None else value


_Count = Annotated[int, Field(ge=0, le=MAX_BUFFER_BYTES), BeforeValidator(_hexadecimal)]
_Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Entry(Schema):
    """One thing in an argument: a tensor, a constant, or scratch memory."""

    tensor: str | None = None
    value: Annotated[int | float | None, BeforeValidator(_truth)] = None
    scratch_bytes: _Count | None = None
    format: FormatName | None = None
    #: The tensor's axes in memory order, outermost first.
    layout: tuple[str, ...] | None = None
    #: The part of the tensor that is here, as `axis: [start, stop]`.
    slice: dict[str, tuple[_Count, _Count]] = Field(default_factory=dict)
    #: Extents in memory that exceed the tensor's, as `axis: extent`. An input's padding is zeros.
    pad: dict[str, _Count] = Field(default_factory=dict)
    #: Numbers packed in one word, lane 0 in the low bits.
    lanes: Annotated[int, Field(ge=1, le=4096)] | None = None
    #: In numbers from the start of the argument. By default, just after the entry before.
    offset: _Count | None = None
    #: TLAST is high on the last word of each run along this axis.
    last: str | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        given = [key for key in ("value", "scratch_bytes") if getattr(self, key) is not None]
        if given:
            allowed = {given[0], "format"} if given[0] == "value" else {given[0]}
            if extra := sorted(self.model_fields_set - allowed):
                raise BadKey(extra[0], f"`{extra[0]}` does not go with `{given[0]}`.")
        return self


class _File(Schema):
    version: Version = 1
    sources: _Names = ()
    include_dirs: _Names = ()
    defines: Annotated[dict[str, str], BeforeValidator(_defines)] = Field(default_factory=dict)
    top: str | None = None
    workload: str | dict[str, Any] | None = None
    arguments: dict[str, Annotated[tuple[Entry, ...], BeforeValidator(_entries)]] | None = None
    #: Checked by attnsim._simulate.rtl, since only Verilog designs have it.
    rtl: dict[str, Any] | None = None


@dataclass(frozen=True)
class Binding:
    """A binding file's contents, with its paths resolved. The default binds by name alone."""

    sources: tuple[Path, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    top: str | None = None
    arguments: Mapping[str, tuple[Entry, ...]] = field(default_factory=dict)
    document: Document = field(default_factory=lambda: Document({}))

    def workload(
        self, requested: str | Path | Mapping[str, Any] | None = None, *, root: Path | None = None
    ) -> tuple[Workload, tuple[Diagnostic, ...]]:
        """The workload to run, given the one that the caller asked for, if any.

        The file's changes apply to the workload that it names as `base`, or to any if it names
        none. A request for another workload wins, with a warning.
        """
        stated = self.document.data.get("workload")
        if stated is None:
            return load_workload(requested or DEFAULT_WORKLOAD, root=root), ()
        section = self.document.section("workload")
        keys = {"base": stated} if isinstance(stated, str) else dict(stated)
        if not keys.keys() & {"base", "kind"} and not isinstance(requested, Mapping):
            base = Path(requested or DEFAULT_WORKLOAD)
            keys["base"] = str((root or Path.cwd()) / base if base.suffix else base)
            requested = None
        if requested is None or str(requested).lower() == str(keys.get("base")).lower():
            return from_document(Document(keys, section.file, section.places), root), ()
        workload = load_workload(requested, root=root)
        if isinstance(stated, str):
            return workload, ()
        message = f"this `workload` is ignored, since {workload.name} was asked for."
        return workload, (Diagnostic("warning", "settings", message, *section.place(())),)


def load_binding(binding: str | Path | Mapping[str, Any], *, root: Path | None = None) -> Binding:
    """From a YAML file or a mapping of its keys. With `root`, every path must lie in it."""
    if isinstance(binding, Mapping):
        document = Document(binding)
    else:
        document = read_document(Document({}).path(("bind",), str(binding), root))
        if document.file and _is_workload(document):
            document = Document({"workload": document.file.name}, document.file)
    file = document.parse(_File)

    def paths(key: str, names: tuple[str, ...]) -> tuple[Path, ...]:
        return tuple(document.path((key, index), name, root) for index, name in enumerate(names))

    return Binding(
        paths("sources", file.sources),
        paths("include_dirs", file.include_dirs),
        file.defines,
        file.top,
        file.arguments or {},
        document,
    )


def _is_workload(document: Document) -> bool:
    """A workload's own file may have the kernel's name, and then stands for its binding."""
    keys = document.data.keys() - {"version"}
    return bool(keys & {"base", "kind"}) and not keys & _File.model_fields.keys()


def binding_beside(kernel: Path) -> Path | None:
    """The binding file that has the kernel's name, if there is one."""
    beside = (kernel.parent / f"{kernel.stem}{suffix}" for suffix in (".yaml", ".yml"))
    return next(filter(exists, beside), None)
