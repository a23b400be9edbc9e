"""A header that declares the top function, for kernels that come without one.

A testbench is its own translation unit, so it cannot include the kernel's source. The header is cut
from the preprocessed tokens: the top's head, and the types and constants that it leads to.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from attnsim._compiler.frontend.outline import Definition, definitions
from attnsim._compiler.frontend.tokens import Token, Unit, closing, outermost

_TYPE_KEYS = {"struct", "class", "union", "enum"}
_CONSTANT_KEYS = {"const", "constexpr"}
_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"\n]+)[>"]', re.MULTILINE)
_ENTERED_SYSTEM_HEADER = re.compile(r'^# 1 "(.*)" 1 3', re.MULTILINE)
_FROM_C = {"restrict": "__restrict", "_Bool": "bool", "register": ""}
#: Macros that change what Vitis's headers declare.
_HEADER_SETTINGS = ("AP_INT_MAX_W",)


@dataclass(frozen=True)
class _Statement:
    namespaces: tuple[str, ...]
    tokens: Sequence[Token]
    function: Definition | None


@dataclass(frozen=True)
class Prototype:
    header: str
    #: The top's name, with its namespaces.
    name: str


def prototype(unit: Unit, top: str, *, c_linkage: bool) -> Prototype:
    bodies = {function.open_brace: function for function in definitions(unit)}
    statements = list(_statements(unit.tokens, 0, len(unit.tokens), (), bodies))
    place, function = [
        (place, statement.function)
        for place, statement in enumerate(statements)
        if statement.function and statement.function.name == top
    ][-1]
    assert function.parameters is not None
    head = unit.tokens[function.head : closing(unit.tokens, function.parameters) + 1]
    head = [token for token in head if token.text not in ("extern", '"C"', "static", "inline")]
    namespaces = statements[place].namespaces
    linkage = 'extern "C" ' if c_linkage else ""
    lines = [_within(namespaces, f"{linkage}{_spell(head, unit)};")]

    needed = {token.text for token in head} - {top}
    for statement in reversed(statements[:place]):
        is_using = [token.text for token in statement.tokens[:2]] == ["using", "namespace"]
        if is_using or needed & _declared(statement):
            needed |= {token.text for token in statement.tokens}
            lines.insert(0, _within(statement.namespaces, _spell(statement.tokens, unit)))
        if is_using:
            lines.insert(0, _within(statement.namespaces, _opened(statement.tokens[2].text)))
    preamble = [
        f"// What a testbench needs to call `{top}`, with the kernel's macros expanded.",
        "#pragma once",
        "",
        *(
            f"#define {name} {unit.macros[name]}"
            for name in _HEADER_SETTINGS
            if name in unit.macros
        ),
        *(f"#include <{name}>" for name in _system_headers(unit)),
        "",
    ]
    name = "::".join([*filter(None, namespaces), top])
    return Prototype("\n".join([*preamble, *lines, ""]), name)


def _statements(
    tokens: Sequence[Token],
    start: int,
    stop: int,
    namespaces: tuple[str, ...],
    bodies: dict[int, Definition],
) -> Iterator[_Statement]:
    for index in outermost(tokens, start, stop):
        text = tokens[index].text
        if text == ";":
            yield _Statement(namespaces, tokens[start : index + 1], None)
            start = index + 1
        elif text == "{":
            end, head = closing(tokens, index), [token.text for token in tokens[start:index]]
            if index in bodies:
                yield _Statement(namespaces, tokens[start : end + 1], bodies[index])
            elif "namespace" in head:
                name = "".join(head[head.index("namespace") + 1 :])
                yield from _statements(tokens, index + 1, end, (*namespaces, name), bodies)
            elif head[-1:] == ['"C"']:
                yield from _statements(tokens, index + 1, end, namespaces, bodies)
            else:
                continue
            start = end + 1


def _declared(statement: _Statement) -> set[str]:
    """The names of the types and constants that a statement brings in; never a variable's."""
    if statement.function:
        is_constant = "constexpr" in statement.function.specifiers
        return {statement.function.name} if is_constant else set()
    tokens = statement.tokens
    outer = [tokens[index].text for index in outermost(tokens, 0, len(tokens))]
    keys = set(outer)
    pairs = [(word, after) for word, after in pairwise(outer) if word.isidentifier()]
    names = set()
    if keys & {"typedef", "using"}:
        names = {word for word, after in pairs if after in (";", ",", "[", "=")}
    elif keys & _CONSTANT_KEYS and keys & {"=", "{"}:
        names = {word for word, after in pairs if after in ("=", "[", "{")}
    if keys & _TYPE_KEYS and (names or "{" in keys or len(outer) == 3):
        names |= {after for word, after in pairs if word in _TYPE_KEYS}
    if "enum" in keys:
        names |= {word.text for before, word in pairwise(tokens) if before.text in ("{", ",")}
    return {name for name in names if name.isidentifier()} - _TYPE_KEYS


def _spell(tokens: Sequence[Token], unit: Unit) -> str:
    """The tokens as they were spaced, without pragmas."""
    text, last = "", None
    for token in tokens:
        if token.text.startswith("#"):
            continue
        if last and token.start != last.end:
            text += " " if token.line == last.line else "\n" if token.text == "}" else "\n    "
        text += _FROM_C.get(token.text, token.text) if unit.is_c else token.text
        last = token
    return text


def _opened(namespace: str) -> str:
    """Makes sure that a namespace exists, even if nothing of it was needed."""
    return f"namespace {namespace} {{}}"


def _within(namespaces: Sequence[str], text: str) -> str:
    for name in reversed("::".join(namespaces).split("::") if namespaces else ()):
        text = f"namespace {name} {{\n{text}\n}}"
    return text


def _system_headers(unit: Unit) -> list[str]:
    entered = _ENTERED_SYSTEM_HEADER.findall(unit.text)
    files = sorted(file for file in map(Path, unit.user_files) if file.is_file())
    texts = (file.read_text(encoding="utf-8-sig", errors="replace") for file in files)
    named = [name for text in texts for name in _INCLUDE.findall(text)]

    def is_among(name: str, paths: Iterable[str]) -> bool:
        return any(path.endswith(f"/{name}") for path in paths)

    used = [n for n in named if is_among(n, entered) and not is_among(n, unit.user_files)]
    return list(dict.fromkeys(["stddef.h", "stdint.h", *used]))
