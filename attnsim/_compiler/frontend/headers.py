"""Set apart the system headers that a file starts with, so that clang compiles them only once."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass

from attnsim._compiler.frontend.tokens import segments

#: Less than this is parsed sooner than a precompiled header is opened.
_LEAST_CHARACTERS = 100_000
_MACRO_LINE = re.compile(r"#(?:define|undef) ([\w$]+).*")
_WORD = re.compile(r"[\w$]+")


@dataclass(frozen=True)
class Split:
    """`headers` followed by `rest` means what the file did, unless the headers spell a macro."""

    #: The system's text and ours, and nothing of the user's.
    headers: str
    #: With every line where it was.
    rest: str
    #: The user's macros that stood before or among the headers, and now follow them.
    macros: frozenset[str]


def split_headers(text: str, user_files: Container[str]) -> Split | None:
    """Split preprocessed text at the user's first line of code, if that is worth while."""
    headers, rest, macros, position = [], [], set(), 0
    for segment in segments(text):
        body = text[segment.start : segment.end]
        if segment.is_system and segment.file not in user_files:
            headers += [segment.flat_marker(), body]
            rest.append(text[position : segment.start])
            position = segment.end
        elif _MACRO_LINE.sub("", body).strip():
            break
        else:
            macros.update(_MACRO_LINE.findall(body))
    if sum(map(len, headers)) < _LEAST_CHARACTERS:
        return None
    return Split("".join(headers), "".join(rest) + text[position:], frozenset(macros))


def vocabulary(headers: str) -> str:
    """Every word of the text, each between two spaces."""
    chunks = " ".join(set(headers.split()))  # most of them repeat
    return f" {' '.join(sorted(set(_WORD.findall(chunks))))} "
