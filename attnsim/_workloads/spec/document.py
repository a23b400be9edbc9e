"""Settings files: YAML that remembers its lines, checked against a schema."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import ErrorDetails

from attnsim._core import AttnsimError, UsageError, read_text

MAX_FILE_BYTES = 256 * 1024
#: Aliases can expand a small file without bound.
MAX_VALUES = 50_000
MAX_DEPTH = 16

Key = tuple[str | int, ...]
Place = tuple[str | None, int | None]


class Schema(BaseModel):
    """Settings that cannot change, refuse unknown keys, and take a choice in any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _choice_in_any_case(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            if not isinstance(value, str) or value == value.lower():
                raise
            return validate(value.lower())


S = TypeVar("S", bound=Schema)


def _readable(version: int) -> int:
    if version > 1:
        raise ValueError("only a later attnsim can read that")
    return version


Version = Annotated[int, Field(ge=1), AfterValidator(_readable)]


class BadKey(ValueError):
    """Raised by a schema's validator to blame one of its keys."""

    def __init__(self, key: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.key, self.hint = key, hint


@dataclass(frozen=True)
class Document:
    """A mapping, and where each key in it was written.

    Scalars stay strings until a schema gives them a type. So `1e-6` is a number and `010` is ten,
    whatever YAML 1.1 says, and `no` is false only where a truth value is wanted.
    """

    data: Mapping[str, Any]
    file: Path | None = None
    places: Mapping[Key, Place] = field(default_factory=dict)

    def place(self, key: Key) -> Place:
        """Where the key is, or else the nearest key that encloses it."""
        while key and key not in self.places:
            key = key[:-1]
        return self.places.get(key, (str(self.file) if self.file else None, None))

    def error(
        self,
        key: Key,
        message: str,
        hint: str | None = None,
        *,
        code: str = "settings",
        kind: type[AttnsimError] = UsageError,
    ) -> AttnsimError:
        file, line = self.place(key)
        return kind(code, message, file=file, line=line, hint=hint)

    def section(self, name: str) -> Document:
        places = {key[1:]: place for key, place in self.places.items() if key[:1] == (name,)}
        return Document(self.data[name], self.file, places)

    def path(self, key: Key, name: str, root: Path | None) -> Path:
        """A path written in this file, which must lie under `root` if there is one."""
        if "\0" in name:
            raise self.error(key, f"`{key[0]}` holds a NUL character.")
        folder = self.file.parent if self.file else root or Path()
        path = folder / name.replace("\\", "/")
        if root is not None and not path.resolve().is_relative_to(root.resolve()):
            raise self.error(
                key, f"`{key[0]}` names {name}, which is not among the uploaded files."
            )
        if not exists(path):
            raise self.error(key, f"`{key[0]}` names {name}, which does not exist.")
        return path

    def parse(self, schema: type[S], *, keys: Iterable[str] = ()) -> S:
        """Validate against `schema`. `keys` are further names to suggest for a misspelt one."""
        try:
            return schema.model_validate(self.data)
        except ValidationError as failure:
            # A misspelt key is also a missing one, and the spelling is the cause.
            problems = sorted(failure.errors(), key=lambda p: p["type"] != "extra_forbidden")
            raise self._explain(problems, schema, keys) from None

    def _explain(
        self, problems: list[ErrorDetails], schema: type[Schema], keys: Iterable[str]
    ) -> AttnsimError:
        problem = problems[0]
        key = self._written_part(problem["loc"])
        name = ".".join(map(str, key))
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, BadKey):
            return self.error((*key, cause.key), str(cause), cause.hint)
        if problem["type"] == "missing":
            missing = ".".join(map(str, (*key, problem["loc"][-1])))
            return self.error(key, f"`{missing}` is missing.")
        if problem["type"] == "extra_forbidden":
            allowed = _keys_beside(schema, problem["loc"]) + ([*keys] if len(key) == 1 else [])
            return self.error(key, f"unknown key `{name}`.", suggest(str(key[-1]), allowed))
        wanted = dict.fromkeys(
            _requirement(each) for each in problems if self._written_part(each["loc"]) == key
        )
        value = "empty" if problem["input"] is None else f"{problem['input']!s:.60}"
        return self.error(key, f"`{name}` is {value}, but {', or '.join(wanted)}.")

    def _written_part(self, location: Key) -> Key:
        """Drop the parts of pydantic's location that name a union's member, not a key."""
        key: list[str | int] = []
        value: Any = self.data
        for part in location:
            listed = isinstance(value, list) and isinstance(part, int) and part < len(value)
            if listed or (isinstance(value, Mapping) and part in value):
                key.append(part)
                value = value[part]
        return tuple(key)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the closest choice, and then all of them."""
    names = list(dict.fromkeys(choices))
    close = difflib.get_close_matches(word.lower(), names, n=1)
    return (f"Did you mean `{close[0]}`? " if close else "") + f"Choose from: {', '.join(names)}."


def exists(path: Path) -> bool:
    """As `Path.exists`, but for any name that a user may type."""
    try:
        return path.exists()
    except OSError:  # a name too long for the file system
        return False


def read_document(path: Path) -> Document:
    """Read a YAML file of `key: value` lines, or raise UsageError with the line at fault."""
    name = str(path)
    places: dict[Key, Place] = {}
    lines = read_text(path, MAX_FILE_BYTES).replace("\xa0", " ").split("\n")
    # Editors leave tabs at the ends of lines, where YAML refuses them.
    text = "\n".join(line.rstrip(" \t") for line in lines)
    try:
        nodes = [node for node in yaml.compose_all(text, yaml.SafeLoader) if node.value != ""]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        tab = "\\t" in str(error.problem)
        raise UsageError(
            "settings",
            f"not valid YAML: {error.problem}.",
            file=name,
            line=mark.line + 1 if mark else None,
            hint="YAML takes spaces, not tabs." if tab else None,
        ) from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise UsageError("settings", "not a YAML file.", file=name) from None
    if len(nodes) != 1 or not isinstance(nodes[0], yaml.MappingNode):
        found = "is empty" if not nodes else "holds something else"
        raise UsageError("settings", f"expected `key: value` lines; the file {found}.", file=name)
    return Document(_plain(nodes[0], (), name, places), path, places)


def _plain(node: yaml.Node, key: Key, file: str, places: dict[Key, Place]) -> Any:
    def refuse(message: str, at: yaml.Node) -> UsageError:
        return UsageError("settings", message, file=file, line=at.start_mark.line + 1)

    if len(places) > MAX_VALUES or len(key) > MAX_DEPTH:
        raise refuse(f"more than {MAX_VALUES} values, or {MAX_DEPTH} levels of them.", node)
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        _rejoin_templates(node)
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            places[(*key, index)] = (file, item.start_mark.line + 1)
        return [_plain(item, (*key, index), file, places) for index, item in enumerate(node.value)]
    entries: dict[str, Any] = {}
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode):
            raise refuse("a key must be a plain name.", name)
        if name.value in entries:
            raise refuse(f"`{name.value}` is given twice.", name)
        places[(*key, name.value)] = (file, name.start_mark.line + 1)
        entries[name.value] = _plain(value, (*key, name.value), file, places)
    merged = entries.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        if not isinstance(defaults, dict):
            raise refuse("`<<` merges mappings only.", node)
        entries = defaults | entries
    return entries


def _rejoin_templates(node: yaml.CollectionNode) -> None:
    """In `{format: ap_fixed<16,5>}`, YAML ends the value at the comma. Put it together again."""
    kept: list[Any] = []
    unclosed = None
    for item in node.value:
        first, last = item if isinstance(item, tuple) else (item, item)
        bare = isinstance(first, yaml.ScalarNode) and (first is last or last.value == "")
        if unclosed is not None and bare:
            unclosed.value += f",{first.value}"
            last = unclosed
        else:
            kept.append(item)
        plain = isinstance(last, yaml.ScalarNode) and last.style is None
        is_open = plain and re.search(r"\w<[^<]", last.value) and "<<" not in last.value
        unclosed = last if is_open and last.value.count("<") > last.value.count(">") else None
    node.value = kept


def _requirement(problem: ErrorDetails) -> str:
    kind = problem["type"]
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    for prefixes, noun in (
        (("int_",), "a whole number"),
        (("float_", "finite_"), "a finite number"),
        (("bool_",), "true or false"),
        (("string_type",), "text"),
        (("tuple_", "list_"), "a list"),
        (("dict_", "model_"), "a mapping of keys to values"),
    ):
        if kind.startswith(prefixes):
            return f"it must be {noun}"
    return re.sub(r"^\w+ should", "it must", problem["msg"]).removesuffix(" after validation")


def _keys_beside(schema: type[Schema], location: Key) -> list[str]:
    """The keys allowed in the mapping that holds `location`."""
    for part in location[:-1]:
        if isinstance(part, str) and part in schema.model_fields:
            schema = _schema_within(schema.model_fields[part].annotation) or schema
    return list(schema.model_fields)


def _schema_within(annotation: Any) -> type[Schema] | None:
    if isinstance(annotation, type) and issubclass(annotation, Schema):
        return annotation
    return next(filter(None, map(_schema_within, getattr(annotation, "__args__", ()))), None)
