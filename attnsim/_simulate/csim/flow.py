"""A function's blocks as lines that can be edited, and its control flow."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from attnsim._compiler import Instruction, Module
from attnsim._simulate.csim.text import NAME


@dataclass(eq=False)
class Line:
    """An instruction in the block `label`, and the code to put around it."""

    instruction: Instruction
    text: str
    label: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


class Flow:
    """One function, as blocks of lines."""

    def __init__(self, module: Module, name: str, body: str) -> None:
        function = module.function(re.escape(name[1:]))
        body = re.sub(r"\[\n(?s:.*?)\n  \]", lambda cases: cases[0].replace("\n", " "), body)
        texts = (t for t in body.split("\n") if t.startswith(" ") and "#dbg_label" not in t)
        self.parameters = function.parameters
        self.blocks = {
            label: [Line(instruction, next(texts), label) for instruction in instructions]
            for label, instructions in function.blocks.items()
        }
        #: Each block after those that dominate it, and the edges that close a cycle.
        self.order, self.back_edges = self._search()

    @property
    def first(self) -> Line:
        return self.blocks[self.order[0]][0]

    def successors(self, label: str) -> tuple[str, ...]:
        return self.blocks[label][-1].instruction.labels

    def lines(self) -> Iterator[Line]:
        return (line for label in self.order for line in self.blocks[label])

    def loop_bodies(self) -> dict[str, set[str]]:
        """By header: the blocks from which a back edge can be reached without passing it."""
        predecessors = defaultdict(list)
        for label in self.order:
            for target in self.successors(label):
                predecessors[target].append(label)
        bodies: dict[str, set[str]] = {}
        for latch, header in sorted(self.back_edges):
            body, pending = bodies.setdefault(header, {header}), [latch]
            while pending:
                if (label := pending.pop()) not in body:
                    body.add(label)
                    pending += predecessors[label]
        return bodies

    def text(self) -> str:
        pieces = []
        for label, lines in self.blocks.items():
            pieces.append(f"{label[1:]}:")
            for line in lines:
                kept = "" if line.instruction.opcode[0] == "#" else line.text
                kept = re.sub(rf", !{NAME} !\d+", "", kept)
                pieces += [f"  {new.strip()}" for new in (*line.before, kept, *line.after) if new]
        return "\n".join(pieces) + "\n"

    def _search(self) -> tuple[list[str], set[tuple[str, str]]]:
        entry = next(iter(self.blocks))
        finished, back_edges, seen = [], set(), {entry}
        path = {entry: iter(self.successors(entry))}
        while path:
            label = next(reversed(path))
            target = next(path[label], None)
            if target is None:
                finished.append(path.popitem()[0])
            elif target in path:
                back_edges.add((label, target))
            elif target not in seen:
                seen.add(target)
                path[target] = iter(self.successors(target))
        return finished[::-1], back_edges
