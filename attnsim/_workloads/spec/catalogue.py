"""Finding a workload by name or file, and following its `base`."""

import functools
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attnsim._core import data_dir, valid_utf8
from attnsim._workloads.families import FAMILIES
from attnsim._workloads.spec.document import Document, Key, read_document, suggest
from attnsim._workloads.spec.workload import Workload

DEFAULT_WORKLOAD = "full_attention_qwen306b_p2_seq128"
_MAX_BASES = 8


def workload_names() -> list[str]:
    """The names of the shipped workloads."""
    return sorted(path.stem for path in (data_dir("configs") / "workloads").glob("*.yaml"))


def load_workload(
    workload: str | Path | Mapping[str, Any] = DEFAULT_WORKLOAD, *, root: Path | None = None
) -> Workload:
    """A shipped workload by name, or the user's from a YAML file or a mapping of its keys.

    With `root`, every path must lie in that folder and plug-ins are refused.
    """
    if isinstance(workload, Mapping):
        return from_document(Document(workload), root)
    return _parse(_named(Document({}), ("workload",), str(workload), root, 0))


def from_document(document: Document, root: Path | None) -> Workload:
    """The workload whose keys a document holds."""
    return _parse(_flatten(document, root, 0))


@functools.cache
def _shipped_by_digest() -> dict[str, str]:
    return {load_workload(name).digest(formats=False): name for name in workload_names()}


def board_name(workload: Workload) -> str:
    """A shipped workload's name if this poses the same problem, or else a name of its own."""
    digest = workload.digest(formats=False)
    namesake = workload.name in workload_names() and load_workload(workload.name)
    if namesake and namesake.digest(formats=False) == digest:  # spares reading every file
        return workload.name
    return _shipped_by_digest().get(digest) or f"{workload.name}~{digest[:12]}"


def _named(referrer: Document, key: Key, name: str, root: Path | None, depth: int) -> Document:
    if depth > _MAX_BASES:
        raise referrer.error(key, f"`base` loops, or goes more than {_MAX_BASES} files deep.")
    name = name.strip()
    if name.lower() in workload_names():
        path = data_dir("configs") / "workloads" / f"{name.lower()}.yaml"
    elif name.lower().endswith((".yaml", ".yml", ".json")):
        path = referrer.path(key, name, root)
    else:
        hint = f"{suggest(name, workload_names())} A YAML file will do too."
        raise referrer.error(key, f"unknown workload `{name}`.", hint)
    document = read_document(path)
    named = Document({"name": valid_utf8(path.stem), **document.data}, path, document.places)
    return _flatten(named, root, depth + 1)


def _flatten(document: Document, root: Path | None, depth: int) -> Document:
    """The document with its paths resolved and its base's keys filled in."""
    data = dict(document.data)
    if isinstance(data.get("kind"), str):
        data["kind"] = data["kind"].lower()
    kind = str(data.get("kind"))
    if root is not None and ("plugin" in data or (kind in FAMILIES and _family(kind).runs_python)):
        message = "a `plugin` runs Python outside the sandbox, so an upload may not have one."
        raise document.error(("plugin",), message, "Run this workload with `attnsim run`.")
    for key in ("data", "plugin"):
        if data.get(key) is not None:
            path = document.path((key,), str(data[key]), root)
            if not path.is_file():
                raise document.error((key,), f"`{key}` names {data[key]}, which is not a file.")
            data[key] = path.resolve()
    if (name := data.pop("base", None)) is None:
        return Document({"name": "custom", **data}, document.file, document.places)
    base = _named(document, ("base",), str(name), root, depth)
    # An inherited key that contradicts the user's is blamed on the user's file.
    return Document({**base.data, "description": "", **data}, document.file, document.places)


def _parse(document: Document) -> Workload:
    kind = document.data.get("kind")
    if not isinstance(kind, str) or kind not in FAMILIES:
        if kind is None:
            hint = (
                f"Start from a shipped one, as in `base: sdpa_tiny`. Kinds: {', '.join(FAMILIES)}."
            )
            found = ", ".join(f"`{key}`" for key in document.data if key != "name") or "no keys"
            raise document.error((), f"a workload needs `base` or `kind`; this has {found}.", hint)
        raise document.error(("kind",), f"unknown `kind` {kind}.", suggest(str(kind), FAMILIES))
    return document.parse(_family(kind), keys=["base"])


def _family(kind: str) -> type[Workload]:
    family: type[Workload] = pkgutil.resolve_name(
        f"attnsim._workloads.families.{kind}:{FAMILIES[kind]}"
    )
    return family
