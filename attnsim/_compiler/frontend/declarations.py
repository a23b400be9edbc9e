"""What a file declares outside its functions, from clang's syntax tree."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from attnsim._compiler.frontend import clang
from attnsim._compiler.frontend.places import Places
from attnsim._compiler.frontend.tokens import Unit, segments

#: clang's JSON for a long table of numbers is a hundred times its size, and tells us nothing.
_LONG_TABLE = re.compile(rb"=\s*\{[-+.,{}\s\dxa-fulp]{20000,}\}(?=\s*;)", re.IGNORECASE)
#: clang ends a declaration's range before these.
_LAST_ATTRIBUTES = re.compile(rb"(\s*__attribute__[^;{]*\))?")
_Node = dict[str, Any]


class Declaration(NamedTuple):
    """One declaration at namespace scope. A function has its body only if it is `constexpr`."""

    #: As clang names it, such as `TypedefDecl`. A template has the kind of what it makes.
    kind: str
    #: Its own, and for an enumeration those of its values.
    names: frozenset[str]
    namespaces: tuple[str, ...]
    #: Where it lies in the file. `typedef struct {...} a, b;` makes three spans that overlap.
    start: int
    end: int
    text: str
    is_constant: bool
    has_body: bool


def declarations(unit: Unit, work_dir: Path, places: Places) -> list[Declaration]:
    """The user's own declarations, in order. Those of system headers are left out."""
    system, own = [], []
    for segment in segments(unit.text):
        body = unit.text[segment.start : segment.end]
        if segment.is_system and segment.file not in unit.user_files:
            system += [segment.flat_marker(), re.sub(r"#(?:define|undef) .*", "", body)]
        else:
            own.append(re.sub(r"(?m)^#.*\n", "", body))
    text = "".join(own).encode(errors="surrogateescape")
    brief = _LONG_TABLE.sub(lambda table: b"={0".ljust(len(table[0]) - 1) + b"}", text)
    tree = json.loads(clang.syntax_tree("".join(system), brief, unit.is_c, work_dir, places))
    return list(_within(tree, (), text))


def _within(scope: _Node, namespaces: tuple[str, ...], text: bytes) -> Iterator[Declaration]:
    for node in scope.get("inner", ()):
        if node["kind"] == "NamespaceDecl":
            yield from _within(node, (*namespaces, node.get("name", "")), text)
        elif node["kind"] == "LinkageSpecDecl":
            yield from _within(node, namespaces, text)
        elif not node.get("isImplicit") and "parentDeclContextId" not in node:
            yield _declaration(node, namespaces, text)


def _declaration(node: _Node, namespaces: tuple[str, ...], text: bytes) -> Declaration:
    start, last = node["range"]["begin"]["offset"], node["range"]["end"]
    trailer = _LAST_ATTRIBUTES.match(text, last["offset"] + last["tokLen"])
    assert trailer is not None
    end, name = trailer.end(), node.get("name", "")
    if node["kind"].endswith("TemplateDecl"):
        node = next(part for part in node["inner"] if part.get("name") == name)
    parts = node.get("inner", ())
    names = {part["name"] for part in parts if part.get("kind") == "EnumConstantDecl"}
    body = next((part for part in parts if part.get("kind") == "CompoundStmt"), None)
    if body and not node.get("constexpr"):
        end = body["range"]["begin"]["offset"]
    types = node.get("type", {})
    type_ = types.get("desugaredQualType") or types.get("qualType", "")
    is_const = "init" in node and "const" in type_.rpartition("*")[2].split()
    return Declaration(
        kind=node["kind"],
        names=frozenset({name.rpartition("::")[2], *names} - {""}),
        namespaces=namespaces,
        start=start,
        end=end,
        text=text[start:end].decode(errors="surrogateescape").rstrip(),
        is_constant=is_const or node.get("constexpr", False),
        has_body=body is not None or text[end : end + 999].lstrip().startswith(b"{"),
    )
