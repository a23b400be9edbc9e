"""The figures in a report's cells. One that cannot be read is an error, and never a default."""

import re

_NANOSECONDS = {None: 1.0, "ps": 1e-3, "ns": 1.0, "us": 1e3, "ms": 1e6, "sec": 1e9}
#: How Vitis says that it has no figure. A count that overflowed is negative.
_ABSENT = re.compile(r"|[?-]|-\d+|undef|n/?a|inf", re.IGNORECASE)


class UnreadableFigure(ValueError):
    """A cell holds neither a figure nor one of Vitis's marks for having none."""


def span(text: str | None) -> tuple[int | None, int | None]:
    """The ends of `12`, `2 ~ 12`, `2 ~ ?` or `316 (7%)`."""
    ends = (text or "").partition("(")[0].split("~")
    return _whole(ends[0].strip()), _whole(ends[-1].strip())


def count(text: str | None) -> int | None:
    """A whole number, or the upper end of a range."""
    return span(text)[1]


def amount(text: str | None) -> int:
    """How much of a resource is used. Vitis prints a dash for none."""
    if (used := count(text)) is None and (text or "").strip() != "-":
        raise UnreadableFigure(f"`{(text or '').strip():.40}` is not an amount of a resource")
    return used or 0


def nanoseconds(text: str | None) -> float | None:
    """A time. Vitis groups no digits in one, so a comma is the decimal mark of its locale."""
    text = (text or "").strip()
    if _ABSENT.fullmatch(text):
        return None
    match = re.fullmatch(r"(\d{1,9}(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?)\s*([pnum]s|sec)?", text)
    if not match:
        raise UnreadableFigure(f"`{text:.40}` is not a time, such as 3.33 ns")
    return round(float(match[1].replace(",", ".")) * _NANOSECONDS[match[2]], 6)


def _whole(text: str) -> int | None:
    if _ABSENT.fullmatch(text):
        return None
    if not re.fullmatch(r"\d{1,30}|\d{1,3}(,\d{3}){1,9}", text):
        raise UnreadableFigure(f"`{text:.40}` is not a whole number")
    return int(text.replace(",", ""))
