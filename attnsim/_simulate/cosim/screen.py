"""Refusing Verilog that could reach past its own pins.

The cycle count and the buffers live in C++, where no hierarchical name leads, and the verdict is
made in another process. What is left is every way of running native code or touching files. The
patterns look inside strings too, so that no quirk of lexing can hide a match.
"""

import re

from attnsim._core import KernelError

WRAPPER = "attnsim_wrapper"

_HARMLESS_DIRECTIVES = (
    "line|timescale|default_nettype|resetall|celldefine|endcelldefine|begin_keywords|end_keywords"
    "|unconnected_drive|nounconnected_drive|pragma"
)
_CALL = r"(?=\s*[(/`])"
_FORBIDDEN = (
    (rf"\$c(?:pure)?\d*{_CALL}", "embeds C++"),
    (rf"\$system{_CALL}", "runs a program"),
    (rf"\$(?:fopen[rwa]?|writemem[bh]){_CALL}", "opens a file"),
    (r'"DPI(?:-C)?"', "calls native code"),
    (rf"\$root\b|{WRAPPER}", "names something outside the design"),
    (rf"`(?!(?:{_HARMLESS_DIRECTIVES})\b)(?:systemc|verilator)\w*", "speaks to the simulator"),
    (r"`(?:define|include)\b", "outlives preprocessing"),
)
_LINE = re.compile(r'^`line (\d+) "(.*)" \d$', re.MULTILINE)


def screen(text: str) -> None:
    """Raise at the first forbidden construct in preprocessed Verilog."""
    for pattern, offence in _FORBIDDEN:
        if found := re.search(pattern, text):
            file, line = locate(text, found.start())
            raise KernelError(
                "forbidden",
                f"{found[0]} {offence}, which a design under test may not do",
                file=file,
                line=line,
                hint="A design talks to the bench through its ports only. Remove this, or put it "
                "behind an `ifdef` that attnsim does not define.",
            )


def locate(text: str, position: int) -> tuple[str | None, int | None]:
    """The file and line that a place in preprocessed text came from."""
    marker = _LINE.match(text, text.rfind("\n`line ", 0, position) + 1)
    if not marker:
        return None, None
    return marker[2], int(marker[1]) + text.count("\n", marker.end() + 1, position)
