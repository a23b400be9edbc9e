"""Patterns of printed LLVM IR. csim edits the text, so all that it leaves alone stays exact."""

import re

NAME = r'(?:"[^"]*"|[-\w.$]+)'
CALL = re.compile(
    rf"  (?:(?P<result>%{NAME}) = )?(?:\w*tail )?call (?P<type>.*?) "
    rf"(?P<callee>[@%]{NAME}(?=\()|asm\b|null\b|inttoptr\b|undef\b|poison\b)"
)
_DEBUG = re.compile(r", !dbg (!\d+)")


def debug_node(line: str) -> str | None:
    """The metadata that holds an instruction's source location."""
    found = _DEBUG.search(line)
    return found[1] if found else None


def debug_suffix(line: str) -> str:
    """What places a new instruction where this one is."""
    found = _DEBUG.search(line)
    return found[0] if found else ""


def operands_of(call: re.Match[str]) -> list[str]:
    """The typed operands of a matched call."""
    line, start, depth = call.string, call.end() + 1, 0
    operands = []
    for found in re.finditer(r'"[^"]*"|[][(){}<>,]', line[start:]):
        depth += (found[0] in "([{<") - (found[0] in ")]}>")
        if depth < 0 or (found[0] == "," and not depth):
            end = call.end() + 1 + found.start()
            operands.append(line[start:end].strip())
            start = end + 1
        if depth < 0:
            break
    return [operand for operand in operands if operand]
