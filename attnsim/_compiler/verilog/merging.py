"""Print once the modules that differ only in their names and numbers, such as a grid's cells.

Each instance is still its own hardware. The numbers that differ become the module's parameters.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attnsim._compiler.verilog.scope import Scope

_DECLARED = re.compile(r"\blogic (?:\[\d+:0\] )?(\w+(?:,\s+(?!input |output )\w+)*)")
_UNUSED = re.compile(r"(?<=wire _unused = &\{1'b0,)[^}]*")
#: Comments, strings, and the names of other modules' pins and functions stay as they are.
_TOKEN = re.compile(
    r'//.*|"[^"]*"|(?:\.|::)\w+|(?P<name>[A-Za-z_]\w*)'
    r"|(?P<bits>\d+)'(?P<value>d\d+|h[0-9a-f]+)|(?<=\w)\[(?:(?P<high>\d+):)?(?P<low>\d+)\]"
)


class _Number(NamedTuple):
    """A constant, or the lowest bit of a slice."""

    start: int
    end: int
    text: str
    bits: int
    is_slice: bool


class _Text:
    """A module's text. Those of one `shape` have names and numbers that match by position."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.original = scope, scope.text.text()
        self.heading, self.text = re.split(r"(?m)^(?=module )", self.original, maxsplit=1)
        self.text = _UNUSED.sub(_whole_signals, self.text)
        self.names: dict[str, int] = {}
        self.numbers: list[_Number] = []
        self._declared = {scope.text.name, *(each.name for each in scope.text.instances)}
        self._declared.update(re.findall(r"\w+", " ".join(_DECLARED.findall(self.text))))
        # Where a line breaks depends on the length of its names.
        self.shape: Hashable = (scope.module.site.name, *_TOKEN.sub(self._blank, self.text).split())

    def _blank(self, token: re.Match[str]) -> str:
        if token[0].startswith("//"):
            return ""  # the comments over the ports name the caller's arrays
        if token["name"] in self._declared:
            return f"<{self.names.setdefault(token[0], len(self.names))}>"
        if token["bits"]:
            number = _Number(*token.span(), token[0], int(token["bits"]), is_slice=False)
        elif low := token["low"]:
            bits = int(token["high"] or low) - int(low) + 1
            number = _Number(*token.span(), f"32'd{low}", bits, is_slice=True)
        else:
            return token[0]
        self.numbers.append(number)
        return f"<{number.bits} {number.is_slice}>"


def _whole_signals(unused: re.Match[str]) -> str:
    """Each instance may leave other bits of a vector unread."""
    return ",".join(f" {name}" for name in dict.fromkeys(re.findall(r"[A-Za-z_]\w*", unused[0])))


def module_texts(scopes: Sequence[Scope]) -> dict[str, str]:
    """By name, each module after those that it holds. `scopes` has each before its children."""
    heights: dict[Scope, int] = {}
    for scope in reversed(scopes):
        heights[scope] = max((heights[child] + 1 for child in scope.children), default=0)
    uses, texts = Counter(scope.module.site.name for scope in scopes), {}
    for height in range(heights[scopes[0]] + 1):
        alike: dict[Hashable, list[_Text]] = defaultdict(list)
        for scope in (scope for scope in scopes if heights[scope] == height):
            if uses[scope.module.site.name] > 1 and scope.parent:
                text = _Text(scope)
                alike[text.shape].append(text)
            else:
                texts[scope.text.name] = scope.text.text()
        texts |= {group[0].scope.text.name: _merge(group) for group in alike.values()}
    return texts


def _merge(group: Sequence[_Text]) -> str:
    """The text that serves them all. Their parents now instantiate it."""
    first, pieces, copied = group[0], [], 0
    if len(group) == 1:
        return first.original
    parameters: dict[tuple[str, ...], str] = {}
    for column in zip(*(text.numbers for text in group), strict=True):
        values, number = tuple(each.text for each in column), column[0]
        if len(set(values)) > 1:
            stem = "FIRST_BIT" if number.is_slice else "VALUE"
            name = parameters.setdefault(values, f"{stem}_{len(parameters)}_P")
            pieces += [first.text[copied : number.start]]
            pieces += [f"[{name} +: {number.bits}]" if number.is_slice else name]
            copied = number.end
    module = first.scope.text.name
    for position, text in enumerate(group):
        assert text.scope.parent
        instances, ours = (
            text.scope.parent.text.instances,
            dict(zip(text.names, first.names, strict=True)),
        )
        at = next(n for n, each in enumerate(instances) if each.name == text.scope.instance)
        instances[at] = instances[at]._replace(
            module=module,
            parameters={name: values[position] for values, name in parameters.items()},
            connections={ours[port]: net for port, net in instances[at].connections.items()},
        )
    declared = ",\n".join(f"  parameter {name} = {v[0]}" for v, name in parameters.items())
    header = f"module {module} " + f"#(\n{declared}\n) " * bool(declared)
    body = "".join([*pieces, first.text[copied:]]).removeprefix(f"module {module} ")
    note = f"// It has {len(group)} instances, and takes its names from the first.\n"
    return first.heading + note + header + body
