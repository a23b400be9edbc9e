"""Reading the table as it is published, as spreadsheets save it, and as web pages paste it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from attnsim import decode_text
from attnsim_service._dataset.columns import COLUMNS, FORMULA_STARTS, Cell
from attnsim_service._errors import SetupError

_REQUIRED = ("benchmark", "status")
_STATUSES = ("correct", "incorrect", "error", "unchecked")
_DELIMITERS = ",;\t|"
_NOTHING = {"", "null", "none", "nan", "n/a", "na", "#n/a", "-", "\N{EN DASH}", "\N{EM DASH}"}
_TRUE = ("true", "yes", "y", "t", "1", "wahr", "vrai", "verdadero", "vero", "waar")
_FALSE = ("false", "no", "n", "f", "0", "falsch", "faux", "falso", "onwaar")
_LONGEST_LABEL = 200
_LABELS = ("benchmark", "run", "program_id", "parent_id")


def _number_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    point, group = re.escape(decimal_mark), re.escape(group_mark)
    whole = rf"[1-9]\d{{0,2}}([{group}'\s\u2019]\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}|\d*"
    return re.compile(
        rf"\+?(?=.?\d)(?P<whole>{whole})({point}(?P<part>\d*))?(?P<power>[eE][-+]?\d\d?)?"
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


@dataclass(frozen=True)
class Record:
    line: int
    cells: dict[str, Cell]


def read(path: Path, decimal_mark: str | None = None) -> list[Record]:
    """Every column is in each record, None where the file lacks it. Nothing is guessed."""
    raw = list(_raw_rows(path))
    if not raw:
        raise SetupError(f"{path}: there is a header, but no rows")
    mark = decimal_mark or _decimal_mark(path, raw)
    records = []
    for line, texts in raw:
        cells: dict[str, Cell] = dict.fromkeys(COLUMNS)
        for column, text in texts.items():
            try:
                cells[column] = _value(column, text, mark)
            except ValueError as error:
                raise SetupError(f"{path}:{line}: `{column}` is {text[:80]!r}, {error}") from None
        records.append(Record(line, cells))
    return records


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise SetupError(f"{path}: this is a workbook or an archive; save the table as CSV")
    return decode_text(data)


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('\ufeff*`"').lower())


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == "|":
        return [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line.rstrip("\r\n"))]
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:50]):
        for delimiter in _DELIMITERS:
            names = [_column_name(cell) for cell in _split(line, delimiter)]
            if all(name in names for name in _REQUIRED):
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise SetupError(f"{path}:{index + 1}: there are two `{twice[0]}` columns")
                return index, delimiter, names
    raise SetupError(f"{path}: found no header with the columns `benchmark` and `status`")


def _body(
    path: Path, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "|":
        yield from ((n, _split(line, "|")) for n, line in enumerate(lines[start:], start + 1))
        return
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((start + reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise SetupError(f"{path}:{start + reader.line_num}: {error}") from None


def _raw_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(_text(path).replace("\0", "").rstrip("\x1a"), newline="").readlines()
    index, delimiter, names = _find_header(path, lines)
    width = max(position for position, name in enumerate(names) if name) + 1
    for line, raw in _body(path, lines, index + 1, delimiter):
        cells = [cell.replace("\N{NO-BREAK SPACE}", " ").strip() for cell in raw]
        is_rule = all(re.fullmatch(r":?-*:?", cell) for cell in cells)
        if (
            is_rule
            or cells[0].startswith(("#", "```"))
            or [_column_name(c) for c in cells] == names
        ):
            continue
        if any(cells[width:]) or len(cells) < width - 1:
            count = len(cells)
            raise SetupError(f"{path}:{line}: the row has {count} cells and the header {width}")
        yield line, {n: cell for n, cell in zip(names, cells, strict=False) if n in COLUMNS}


def _decimal_mark(path: Path, raw: list[tuple[int, dict[str, str]]]) -> str:
    """`15,145` reads two ways, so the mark is taken from the cells that read only one way."""
    shown: dict[str, tuple[int, str]] = {}
    doubtful = None
    for line, texts in raw:
        for column, text in texts.items():
            if COLUMNS[column] not in (int, float) or text.lower() in _NOTHING:
                continue
            readings = {mark: _number(column, text, mark) for mark in _NUMBERS}
            possible = [mark for mark, number in readings.items() if number is not None]
            if len(possible) == 1:
                shown.setdefault(possible[0], (line, text))
            elif len(set(readings.values())) > 1:
                doubtful = doubtful or f"{path}:{line}: `{column}` is {text!r}"
    if len(shown) > 1:
        (first, one), (line, other) = sorted(shown.values())
        raise SetupError(
            f"{path}:{line}: {other!r} and line {first}'s {one!r} use different decimal marks"
        )
    if doubtful and not shown:
        raise SetupError(f"{doubtful}, which reads two ways; say which with --decimal")
    return next(iter(shown), ".")


def _number(column: str, text: str, mark: str) -> Decimal | None:
    if column.endswith("_pct"):
        text = text.removesuffix("%").rstrip()
    match = _NUMBERS[mark].fullmatch(text.removeprefix("'"))
    if match is None:
        return None
    whole = re.sub(r"\D", "", match["whole"])
    number = Decimal(f"0{whole}.{match['part'] or 0}{match['power'] or ''}")
    return None if COLUMNS[column] is int and number != number.to_integral_value() else number


def _value(column: str, text: str, mark: str) -> Cell:
    kind, word = COLUMNS[column], text.lower()
    if word in _NOTHING:
        if column in _REQUIRED:
            raise ValueError("and must have a value")
        return None
    if column == "status":
        if word not in _STATUSES:
            raise ValueError(f"not one of {', '.join(_STATUSES)}")
        return word
    if kind is bool:
        if word not in _TRUE + _FALSE:
            raise ValueError("not true or false")
        return word in _TRUE
    if kind is str:
        if column in _LABELS and (len(text) > _LONGEST_LABEL or not text.isprintable()):
            raise ValueError(f"not a name of up to {_LONGEST_LABEL} printable characters")
        return text[1:] if text[0] == "'" and text[1:].startswith(FORMULA_STARTS) else text
    number = _number(column, text, mark)
    if number is None:
        raise ValueError("not a whole number from 0" if kind is int else "not a number from 0")
    if number >= (2**31 if column == "iteration" else 2**63):
        raise ValueError("which is too large")
    return int(number) if kind is int else float(number)
