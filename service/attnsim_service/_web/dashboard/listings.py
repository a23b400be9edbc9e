"""Source as the dashboard shows it: coloured, with notes under its lines, or beside another."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from attnsim import decode_text

MAX_LINES = 3000
MAX_BYTES = 400_000
_CONTEXT_LINES = 4

_KEYWORDS = (
    "alignas|auto|bool|break|case|char|class|const|constexpr|continue|default|do|double|else|enum|"
    "extern|float|for|if|inline|int|long|namespace|return|short|signed|sizeof|static|struct|switch|"
    "template|typedef|typename|union|unsigned|using|void|while|always|always_comb|always_ff|assign|"
    "begin|end|endmodule|input|localparam|logic|module|output|parameter|posedge|reg|wire"
)
# Every branch matches once it has begun, so the time is linear whatever the source. A full lexer
# promises no such thing.
_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"
    r"|(?P<pragma>#pragma[^\n]*)"
    r'|(?P<string>"(?:[^"\\\n]|\\.)*+"?)'
    rf"|(?P<keyword>#\w+|\b(?:{_KEYWORDS})\b)"
    r"|(?P<number>\b\d[\w.]*)"
)

Tokens = list[tuple[str | None, str]]


@dataclass
class Line:
    """A line of source, with the loops and diagnostics that point at it."""

    number: int
    tokens: Tokens = field(default_factory=list)
    loops: list[Mapping[str, Any]] = field(default_factory=list)
    diagnostics: list[Mapping[str, Any]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.tokens)


def lines_of(data: bytes) -> list[Line]:
    """The start of a file, up to the limits above. A binary file has no lines."""
    text = re.sub(r"\r\n?", "\n", decode_text(data)[:MAX_BYTES])
    if "\0" in text:
        return []
    lines = [Line(1)]
    for kind, token in _tokens(text.removesuffix("\n")):
        for index, piece in enumerate(token.split("\n")):
            if index:
                lines.append(Line(len(lines) + 1))
            if piece:
                lines[-1].tokens.append((kind, piece))
    return lines[:MAX_LINES]


def _tokens(text: str) -> Iterator[tuple[str | None, str]]:
    done = 0
    for match in _TOKEN.finditer(text):
        yield None, text[done : match.start()]
        yield match.lastgroup, match[0]
        done = match.end()
    yield None, text[done:]


def source_of(note: Mapping[str, Any], names: Sequence[str]) -> str | None:
    """Which of the job's files a loop or a diagnostic lies in."""
    if note.get("file") in names:
        return str(note["file"])
    base = PurePosixPath(note.get("file") or "").name
    namesakes = [name for name in names if PurePosixPath(name).name == base]
    return namesakes[0] if len(namesakes) == 1 else None


def annotate(listings: Mapping[str, list[Line]], report: Mapping[str, Any]) -> None:
    """Attach each of a report's loops and diagnostics to its line."""
    for key in ("loops", "diagnostics"):
        for note in report.get(key, ()):
            lines = listings.get(source_of(note, list(listings)) or "", [])
            if 0 < (note["line"] or 0) <= len(lines):
                getattr(lines[note["line"] - 1], key).append(note)


@dataclass(frozen=True)
class Pair:
    """A row of a diff. A side is None where that file has no such line."""

    left: Line | None
    right: Line | None
    changed: bool


def side_by_side(left: list[Line], right: list[Line]) -> list[list[Pair]]:
    """The stretches in which two files differ, each with a few equal lines around it."""
    matcher = difflib.SequenceMatcher(None, [a.text for a in left], [b.text for b in right])
    return [
        [
            Pair(a, b, changed=tag != "equal")
            for tag, a_from, a_to, b_from, b_to in group
            for a, b in zip_longest(left[a_from:a_to], right[b_from:b_to])
        ]
        for group in matcher.get_grouped_opcodes(_CONTEXT_LINES)
    ]
