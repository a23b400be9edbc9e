"""A header that declares the top function, for kernels that come without one.

A testbench is its own translation unit, so it cannot include the kernel's source. The header holds
the top's head, and the declarations that it leads to, as clang finds them in the source.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from attnsim._compiler import Declaration, Places, TranslationUnit, declarations
from attnsim._core import decode_text

_WORD = re.compile(r"[\w$]+")
_LINKAGE = re.compile(r"\b(?:extern|static|inline)\s+")
_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"\n]+)[>"]', re.MULTILINE)
_ENTERED_SYSTEM_HEADER = re.compile(r'^# 1 "(.*)" 1 3', re.MULTILINE)
_FROM_C = {"restrict": "__restrict", "_Bool": "bool", "register": ""}
#: Macros that change what Vitis's headers declare.
_HEADER_SETTINGS = ("AP_INT_MAX_W",)


@dataclass(frozen=True)
class Prototype:
    """The text of the header, and the top's name with its namespaces."""

    header: str
    name: str


def prototype(
    unit: TranslationUnit, top: str, work_dir: Path, places: Places, *, c_linkage: bool
) -> Prototype:
    """The header for `top`, which `unit` defines."""
    found = declarations(unit, work_dir, places)
    function = [each for each in found if top in each.names and each.has_body][-1]
    head = 'extern "C" ' * c_linkage + _LINKAGE.sub("", function.text)
    kept = [function._replace(text=head)]
    needed = set(_WORD.findall(head))
    for each in reversed(found[: found.index(function)]):
        is_inside = kept[0].start <= each.start and each.end <= kept[0].end
        if not is_inside and _is_needed(each, needed - {top}):
            needed.update(_WORD.findall(each.text))
            kept.insert(0, each)
    aliases = {name for each in kept if each.kind == "NamespaceAliasDecl" for name in each.names}
    lines = [_within(each.namespaces, _spell(each, unit.is_c, aliases)) for each in kept]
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
    name = "::".join([*filter(None, function.namespaces), top])
    return Prototype("\n".join([*preamble, *lines, ""]), name)


def _is_needed(declaration: Declaration, words: set[str]) -> bool:
    """A variable is never needed: a second definition of it would not link."""
    if declaration.kind == "VarDecl" and not declaration.is_constant:
        return False
    return declaration.kind == "UsingDirectiveDecl" or not words.isdisjoint(declaration.names)


def _spell(declaration: Declaration, from_c: bool, aliases: set[str]) -> str:
    text = re.sub(r"\s*\n", "\n", declaration.text)
    if declaration.kind == "UsingDirectiveDecl" and (name := text.split()[-1]) not in aliases:
        # The namespace must exist, even if nothing of it was needed.
        text = f"{_within(name.strip(':').split('::'), '')}\n{text}"
    return (_WORD.sub(lambda word: _FROM_C.get(word[0], word[0]), text) if from_c else text) + ";"


def _within(namespaces: Sequence[str], text: str) -> str:
    for name in reversed(namespaces):
        text = f"namespace {name} {{\n{text}\n}}"
    return text


def _system_headers(unit: TranslationUnit) -> list[str]:
    entered = _ENTERED_SYSTEM_HEADER.findall(unit.text)
    files = sorted(file for file in map(Path, unit.user_files) if file.is_file())
    texts = (decode_text(file.read_bytes()) for file in files)
    named = [name for text in texts for name in _INCLUDE.findall(text)]

    def is_among(name: str, paths: Iterable[str]) -> bool:
        return any(path.endswith(f"/{name}") for path in paths)

    used = [n for n in named if is_among(n, entered) and not is_among(n, unit.user_files)]
    return list(dict.fromkeys(["stddef.h", "stdint.h", *used]))
