"""Work out which Vitis commands a Tcl script would give, without running it.

Variables, lists, conditions, loops and procedures are followed. Nothing is started or written, and
the environment is not read: a value that only a real run would have is `UNKNOWN`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from attnsim._vitis.scripts import tcl_expr
from attnsim._vitis.scripts.commands import give_command, shapes_design
from attnsim._vitis.scripts.project import UNKNOWN, ProjectBuilder
from attnsim._vitis.scripts.tcl_syntax import (
    MAX_NESTING,
    Piece,
    Script,
    TclSyntaxError,
    Variable,
    format_list,
    parse_list,
    parse_script,
    parse_substitutions,
)
from attnsim._vitis.text import MAX_SCRIPT_BYTES, read_text

MAX_COMMANDS = 50_000
MAX_VALUE_LENGTH = 1 << 20
#: All the text that is parsed or passed to a command, counted each time.
MAX_PARSED_BYTES = 4 << 20
_LEAST_PARSE_BYTES = 100

_SOURCES_OR_SETS = re.compile(r"^\s*(source|set|lappend|append)\s+(\S+)", re.MULTILINE)
_PATH_PARTS: dict[str, Callable[..., str]] = {
    "dirname": lambda path: posixpath.dirname(path) or ".",
    "extension": lambda path: posixpath.splitext(path)[1],
    "join": posixpath.join,
    "nativename": posixpath.normpath,
    "normalize": posixpath.normpath,
    "rootname": lambda path: posixpath.splitext(path)[0],
    "tail": posixpath.basename,
}


def _join(items: str, glue: str = " ") -> str:
    elements = parse_list(items)
    return glue.join(elements) if len(glue) * len(elements) <= MAX_VALUE_LENGTH else UNKNOWN


def _element(items: str, index: str) -> str:
    return UNKNOWN if items == UNKNOWN else parse_list(items)[-1 if index == "end" else int(index)]


def _list(*items: str) -> str:
    return format_list(list(items))


def _concat(*lists: str) -> str:
    return " ".join(each.strip() for each in lists)


def _length(items: str) -> str:
    return UNKNOWN if items == UNKNOWN else str(len(parse_list(items)))


class _Finished(Exception):
    """The script exits."""


class _Returned(Exception):
    """A procedure or a sourced file returns its first argument."""


class TclReader:
    def __init__(self, project: ProjectBuilder) -> None:
        self._project = project
        self._globals: dict[str, str] = {}
        self._variables = self._globals
        self._procedures: dict[str, tuple[list[str], str, str, int]] = {}
        self._commands = self._parsed = self._depth = 0
        self._word_lines: list[int] = []
        self._builtins: dict[str, Callable[..., str | None]] = {
            "append": self._append,
            "catch": self._catch,
            "concat": _concat,
            "eval": lambda *words: self._run_text(" ".join(words), self._project.line),
            "expr": lambda *words: self._expression(" ".join(words)),
            "file": self._file,
            "for": self._for,
            "foreach": self._foreach,
            "glob": self._glob,
            "if": self._if,
            "incr": self._increment,
            "info": self._info,
            "join": _join,
            "lappend": lambda name, *items: self._append(name, " ", _list(*items)),
            "lindex": _element,
            "list": _list,
            "llength": _length,
            "proc": self._define,
            "pwd": lambda: str(self._project.folder),
            "set": self._set,
            "source": self._source,
        }

    def read(self, text: str) -> None:
        with suppress(_Finished, _Returned):
            self._run_text(text, self._project.line)

    def _run_text(self, text: str, line: int) -> str:
        self._spend(max(len(text), _LEAST_PARSE_BYTES))
        try:
            return self._run(parse_script(text, line))
        except TclSyntaxError as error:
            self._project.line = error.line
            raise self._project.error(f"not valid Tcl: {error}.") from None

    def _spend(self, length: int) -> None:
        self._parsed += length
        if self._parsed > MAX_PARSED_BYTES:
            raise self._project.error(
                "the script is too long, or loops for too long.", code="limit"
            )

    def _run(self, script: Script) -> str:
        result = ""
        self._depth += 1
        try:
            for command in script:
                self._commands += 1
                if self._commands > MAX_COMMANDS or self._depth > MAX_NESTING:
                    limits = f"{MAX_COMMANDS} commands, or nests them {MAX_NESTING} deep"
                    raise self._project.error(f"the script gives over {limits}.", code="limit")
                words: list[str] = []
                for word in command:
                    value = self._substitute(word.pieces)
                    words += parse_list(value) if word.expands else [value]
                self._project.line = command[0].line
                self._spend(sum(map(len, words)))
                self._word_lines = [word.line for word in command]
                result = self._call(*words) if words else ""
        finally:
            self._depth -= 1
        return result

    def _call(self, name: str, *words: str) -> str:
        if name in ("exit", "quit"):
            raise _Finished
        if name == "return":
            raise _Returned(*words[-1:])
        if name in self._procedures:
            return self._call_procedure(name, list(words))
        try:
            if name in self._builtins:
                return self._builtins[name](*words) or ""
        except (TypeError, ValueError, IndexError):
            self._project.warn(f"this form of `{name}` is not understood, and is skipped")
            return UNKNOWN
        if name in ("while", "switch"):
            self._skip(f"`{name}` is not followed", *words)
        else:
            give_command(self._project, name, list(words))
        return UNKNOWN

    def _substitute(self, pieces: tuple[Piece, ...]) -> str:
        values, length = [], 0
        for piece in pieces:
            values.append(self._value(piece))
            length += len(values[-1])
            self._check_length(length)
        return "".join(values)

    def _check_length(self, length: int) -> None:
        if length > MAX_VALUE_LENGTH:
            raise self._project.error("a value in the script grows past 1 MB.", code="limit")

    def _value(self, piece: Piece) -> str:
        if isinstance(piece, str):
            return piece
        if isinstance(piece, Variable):
            index = "" if piece.index is None else f"({self._substitute(piece.index)})"
            return self._set(piece.name + index)
        return self._run(piece)

    def _set(self, name: str, value: str | None = None) -> str:
        scope = self._globals if name.startswith("::") else self._variables
        name = name.removeprefix("::")
        if value is not None:
            scope[name] = value
        return scope.get(name, self._globals.get(name, UNKNOWN))

    def _append(self, name: str, *parts: str) -> str:
        value = self._variables.get(name, "") + "".join(parts)
        self._check_length(len(value))
        return self._set(name, value)

    def _increment(self, name: str, step: str = "1") -> str:
        return self._set(name, str(int(self._set(name)) + int(step)))

    def _expression(self, text: str) -> str:
        operands: dict[str, str | None] = {}
        source = ""
        for piece in parse_substitutions(text, self._project.line):
            if isinstance(piece, str):
                source += piece
            else:
                value, name = self._value(piece), f"__{len(operands)}__"
                operands[name] = None if UNKNOWN in value else value
                source += name
        result = None if UNKNOWN in source else tcl_expr.evaluate(source, operands)
        return UNKNOWN if result is None else str(result)

    def _holds(self, condition: str) -> bool | None:
        value = self._expression(condition)
        return None if value == UNKNOWN else value not in ("0", "0.0")

    def _if(self, *words: str) -> str | None:
        lines = self._word_lines[1:]
        clauses = [(w, line) for w, line in zip(words, lines, strict=False) if w != "then"]
        while clauses:
            if clauses[0][0] == "else" or len(clauses) == 1:
                return self._run_text(*clauses[-1])
            clauses = clauses[clauses[0][0] == "elseif" :]
            holds = self._holds(clauses[0][0])
            if holds is None:
                self._skip(
                    "this condition depends on how the script is run", *(w for w, _ in clauses)
                )
                return None
            if holds:
                return self._run_text(*clauses[1])
            clauses = clauses[2:]
        return None

    def _skip(self, reason: str, *bodies: str) -> None:
        text = "\n".join(bodies)
        matters = shapes_design(text)
        for command, name in _SOURCES_OR_SETS.findall(text):
            if command == "source":
                matters = True
            elif name in self._variables:
                self._project.warn(f"{reason}, so `{name}` keeps the value that it had before")
        if matters:
            self._project.warn(f"{reason}, so the settings under it are skipped")

    def _foreach(self, names: str, items: str, body: str) -> None:
        line = self._word_lines[-1]
        variables, values = parse_list(names), parse_list(items)
        for start in range(0, len(values), len(variables)):
            for name, value in zip(variables, values[start : start + len(variables)], strict=False):
                self._set(name, value)
            self._run_text(body, line)

    def _for(self, start: str, condition: str, step: str, body: str) -> None:
        line = self._word_lines[-1]
        self._run_text(start, line)
        while holds := self._holds(condition):
            self._run_text(body, line)
            self._run_text(step, line)
        if holds is None:
            self._skip("this loop depends on how the script is run", body)

    def _catch(self, body: str, *_: str) -> str:
        self._run_text(body, self._project.line)
        return "0"

    def _define(self, name: str, parameters: str, body: str) -> None:
        place = self._project.file, self._word_lines[-1]
        self._procedures[name] = (parse_list(parameters), body, *place)

    def _call_procedure(self, name: str, words: list[str]) -> str:
        parameters, body, file, line = self._procedures[name]
        caller, self._variables = self._variables, {}
        for index, parameter in enumerate(parameters):
            variable, default, *_ = (*parse_list(parameter), UNKNOWN, UNKNOWN)
            given = [format_list(words[index:])] if variable == "args" else words[index:]
            self._set(variable, given[0] if given else default)
        try:
            with self._inside(file):
                return self._run_text(body, line)
        except _Returned as returned:
            return "".join(returned.args)
        finally:
            self._variables = caller

    def _source(self, *words: str) -> None:
        paths = self._project.locate(words[-1])
        if len(paths) != 1:
            name = self._project.show(words[-1])
            self._project.warn(f"`source` names {name}, which is not found, so it is skipped")
            return
        with self._inside(str(paths[0])), suppress(_Returned):
            self._run_text(read_text(paths[0], MAX_SCRIPT_BYTES), 1)

    @contextmanager
    def _inside(self, file: str) -> Iterator[None]:
        outer, self._project.file = self._project.file, file
        try:
            yield
        finally:
            self._project.file = outer

    def _file(self, action: str, *words: str) -> str:
        if action in ("exists", "isfile") and UNKNOWN not in words[0]:
            return str(int(bool(self._project.locate(words[0]))))
        return _PATH_PARTS[action](*words) if action in _PATH_PARTS else UNKNOWN

    def _glob(self, *words: str) -> str:
        folder, patterns, remaining = "", [], iter(words)
        for word in remaining:
            if word in ("-directory", "-dir"):
                folder = next(remaining, "")
            elif word in ("-type", "-types"):
                next(remaining, "")
            elif not word.startswith("-"):
                patterns.append(posixpath.join(folder, word).replace("*", UNKNOWN))
        return format_list([str(path) for each in patterns for path in self._project.locate(each)])

    def _info(self, action: str, name: str = "") -> str:
        if action == "script":
            return str(self._project.current_path)
        if action == "exists":
            # Arguments and the environment count as absent, so a script takes its own defaults.
            return str(int(name in self._variables or name.removeprefix("::") in self._globals))
        return UNKNOWN
