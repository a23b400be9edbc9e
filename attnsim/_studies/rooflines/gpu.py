"""Reading GPU measurements. Only shapes and times are trusted; the counts are worked out anew."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator

from attnsim._core import UsageError, decode_text
from attnsim._studies.rooflines.points import PHASES, Point, Shape, counts

MAX_BYTES = 2**20
MAX_ROWS = 2000

_ELEMENT_BYTES = 2
_SERIES = {"dense": "projection", "qk_init": "prefill", "qk_ar": "decode"} | {p: p for p in PHASES}
_COLUMNS = ("n", "d", "seqlen", "bs", "latency", "series")
_MLA_KEYS = ("b", "s_q", "mean_sk", "h_q", "h_kv", "d", "dv")
_MLA_TIME = re.compile(r"\s*(\S+?)\s*ms\b")
_FORMS = (
    f"Give a CSV with the columns {', '.join(_COLUMNS)}, or an MLA log: a line such as "
    "`b=8, s_q=1, mean_sk=4096, h_q=16, h_kv=1, d=576, dv=512`, then one such as `0.2 ms`."
)


def read_measurements(name: str, raw: bytes) -> list[Point]:
    """The points of a table or an MLA log. Raises UsageError, with the line at fault."""
    if len(raw) > MAX_BYTES:
        raise UsageError("limit", f"measurements may take {MAX_BYTES:,} bytes.", file=name)
    lines = decode_text(raw).replace("\xa0", " ").splitlines()
    reader = _mla_log if any(re.search(r"\bs_q\s*=", line) for line in lines) else _table
    try:
        points = list(reader(name, lines))
    except csv.Error as error:
        raise UsageError("usage", f"not a CSV file: {error}.", file=name, hint=_FORMS) from None
    if not points:
        raise UsageError("usage", "no measurements found.", file=name, hint=_FORMS)
    if len(points) > MAX_ROWS:
        raise UsageError("limit", f"{len(points):,} rows; the limit is {MAX_ROWS:,}.", file=name)
    return points


def _table(name: str, lines: list[str]) -> Iterator[Point]:
    header = _header(name, lines)
    if header is None:
        return
    start, delimiter, columns = header
    for line, text in enumerate(lines[start + 1 :], start + 2):
        cells = _cells(text, delimiter)
        if not any(cells) or cells[0].startswith("#") or [c.lower() for c in cells] == columns:
            continue
        if len(cells) < len(columns) or any(cells[len(columns) :]):
            message = f"this row has {len(cells)} cells, and the header has {len(columns)}."
            raise UsageError("usage", message, file=name, line=line)
        row = dict(zip(columns, cells, strict=False))
        phase = _SERIES.get(row["series"].lower())
        if phase is None:
            message = f"`series` is {row['series'] or 'empty'}, not {', '.join(_SERIES)}."
            raise UsageError("usage", message, file=name, line=line)
        n, d, seq_len, batch = (_size(row[key], key, name, line) for key in _COLUMNS[:4])
        hidden = _size(row["h"], "h", name, line) if row.get("h") else n * d
        shape = Shape(n, d, hidden, seq_len)
        seconds = _time(row["latency"], name, line)
        yield Point(
            "gpu", name, phase, *counts(phase, shape, batch, _ELEMENT_BYTES), seconds, batch, shape
        )


def _header(name: str, lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The header's index, its delimiter and its columns. A title may stand above it."""
    for index, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            columns = [cell.lower() for cell in _cells(line, delimiter)]
            missing = [column for column in _COLUMNS if column not in columns]
            if len(missing) > len(_COLUMNS) // 2:
                continue
            twice = [column for column in _COLUMNS if columns.count(column) > 1]
            if missing or twice:
                fault = "is missing" if missing else "is given twice"
                message = f"the column `{(missing or twice)[0]}` {fault}."
                raise UsageError("usage", message, file=name, line=index + 1, hint=_FORMS)
            while not columns[-1]:
                columns.pop()
            return index, delimiter, columns
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _mla_log(name: str, lines: list[str]) -> Iterator[Point]:
    keys: dict[str, str] = {}
    keys_line = 0
    for line, text in enumerate(lines, 1):
        if "s_q" in (found := dict(re.findall(r"\b(\w+)\s*=\s*([^\s,]+)", text))):
            keys, keys_line = found, line
        elif keys and (time := _MLA_TIME.match(text)):
            b, s_q, s_k, h_q, h_kv, d, dv = (
                _size(keys.get(key, ""), key, name, keys_line) for key in _MLA_KEYS
            )
            flop = 2 * s_q * b * s_k * h_q * (d + dv)
            moved = _ELEMENT_BYTES * (b * s_k * h_kv * d + b * s_q * h_q * (d + dv))
            seconds, shape = _time(time[1], name, line) / 1e3, Shape(h_q, d, h_q * dv, s_k)
            varying = keys.get("varlen", "").lower() == "true"
            yield Point("gpu", name, "mla_decode", flop, moved, seconds, b, shape, varying)
            keys = {}


def _size(text: str, key: str, name: str, line: int) -> int:
    # A size is whole, so 2,048 and 2.048 can only be thousands.
    plain = re.sub(r"\D", "", text) if re.fullmatch(r"[1-9]\d{0,2}([,. ']\d{3})+", text) else text
    if text.endswith((".000", ",000")) or not 1 <= (size := _number(plain)) < 2**31 or size % 1:
        message = f"`{key}` is {text or 'missing'}, but it must be a plain whole number from 1."
        raise UsageError("usage", message, file=name, line=line)
    return int(size)


def _time(text: str, name: str, line: int) -> float:
    if not 1e-12 <= (time := _number(text)) <= 1e6:
        message = f"the latency is {text or 'missing'}, but it must be a positive time."
        raise UsageError("usage", message, file=name, line=line)
    return time


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
