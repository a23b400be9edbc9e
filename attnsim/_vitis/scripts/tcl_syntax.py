"""Tcl's syntax: scripts into commands, words, and the substitutions inside them."""

from __future__ import annotations

import re
from dataclasses import dataclass

MAX_NESTING = 40

_ESCAPES = {"n": "\n", "t": "\t", "\n": " "}
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|((?:\w|::)+))")
_BRACE_OR_ESCAPE = re.compile(r"\\.|[{}]", re.DOTALL)
_GAP = re.compile(r"(?:[ \t\f\v]|\\[ \t]*\n)*")
_COMMENT = re.compile(r"#(?:\\.|[^\n])*", re.DOTALL)


class TclSyntaxError(Exception):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Variable:
    name: str
    #: The subscript of an array's element.
    index: tuple[Piece, ...] | None = None


@dataclass(frozen=True)
class Word:
    pieces: tuple[Piece, ...]
    line: int
    #: Written with `{*}`, so each element of its value is a word.
    expands: bool = False


Command = tuple[Word, ...]
Script = tuple[Command, ...]
Piece = str | Variable | Script


def parse_script(text: str, line: int = 1) -> Script:
    return _Parser(text, line).script(nested=False)


def parse_list(text: str) -> list[str]:
    return _Parser(text, 1).elements()


def parse_substitutions(text: str, line: int) -> tuple[Piece, ...]:
    """The pieces of text that stands as if between double quotes."""
    return _Parser(text, line).pieces(until="")


def format_list(items: list[str]) -> str:
    return " ".join(f"{{{item}}}" if re.search(r'^$|[\s"]', item) else item for item in items)


class _Parser:
    def __init__(self, text: str, line: int) -> None:
        self._text, self._at, self._depth = text, 0, 0
        self._counted, self._counted_line = 0, line

    def script(self, *, nested: bool) -> Script:
        opened = self._line()
        commands: list[Command] = []
        words: list[Word] = []
        while True:
            self._skip(_GAP)
            character = self._peek()
            if character in ("", "\n", ";") or (nested and character == "]"):
                self._at += 1
                commands += [tuple(words)] if words else []
                words = []
                if nested and not character:
                    raise TclSyntaxError("a `[` is never closed", opened)
                if character in ("", "]"):
                    return tuple(commands)
            elif character == "#" and not words:
                self._skip(_COMMENT)
            else:
                words.append(self._word(" \t\f\v\n;" + "]" * nested))

    def elements(self) -> list[str]:
        items = []
        while match := re.compile(r'\s*(?:(\{)|"([^"]*)"|(\S+))').match(self._text, self._at):
            self._at = match.start(1) if match[1] else match.end()
            items.append(self._braced() if match[1] else match[2] or match[3] or "")
        return items

    def pieces(self, until: str) -> tuple[Piece, ...]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise TclSyntaxError(f"brackets nest more than {MAX_NESTING} deep", self._line())
        pieces: list[Piece] = []
        plain = re.compile(f"[^\\\\$\\[{re.escape(until)}]+")
        while (character := self._peek()) and character not in until:
            if character == "\\":
                escaped = self._text[self._at + 1 : self._at + 2]
                if escaped == "\n" and " " in until:
                    break
                self._at += 2
                pieces.append(_ESCAPES.get(escaped, escaped))
            elif character == "[":
                self._at += 1
                pieces.append(self.script(nested=True))
            elif character == "$":
                pieces.append(self._variable())
            else:
                pieces.append(self._skip(plain))
        self._depth -= 1
        return tuple(pieces)

    def _word(self, until: str) -> Word:
        line = self._line()
        expands = self._text.startswith("{*}", self._at) and self._peek(3) not in until
        self._at += 3 * expands
        if self._peek() == "{":
            return Word((self._braced(),), line, expands)
        if self._peek() == '"':
            return Word(self._enclosed('"'), line, expands)
        return Word(self.pieces(until), line, expands)

    def _enclosed(self, closer: str) -> tuple[Piece, ...]:
        line, opener = self._line(), self._peek()
        self._at += 1
        pieces = self.pieces(closer)
        if not self._peek():
            raise TclSyntaxError(f"a `{opener}` is never closed", line)
        self._at += 1
        return pieces

    def _braced(self) -> str:
        depth = 0
        for match in _BRACE_OR_ESCAPE.finditer(self._text, self._at):
            depth += (match[0] == "{") - (match[0] == "}")
            if depth == 0:
                body, self._at = self._text[self._at + 1 : match.start()], match.end()
                return body
        raise TclSyntaxError("a `{` is never closed", self._line())

    def _variable(self) -> Piece:
        match = _VARIABLE.match(self._text, self._at)
        self._at = match.end() if match else self._at + 1
        if not match:
            return "$"
        if match[2] and self._peek() == "(":
            return Variable(match[2], self._enclosed(")"))
        return Variable(match[2] or match[1])

    def _peek(self, ahead: int = 0) -> str:
        return self._text[self._at + ahead : self._at + ahead + 1]

    def _skip(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        skipped = match[0] if match else ""
        self._at += len(skipped)
        return skipped

    def _line(self) -> int:
        self._counted_line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._counted_line
