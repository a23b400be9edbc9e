"""Open a region for each branch that holds a loop or a call, as the walk passes through it."""

from __future__ import annotations

from attnsim._compiler.frontend.markers import ENTER
from attnsim._compiler.ir.ops import Value
from attnsim._compiler.ir.regions import Arm
from attnsim._compiler.lower.cfg import Region
from attnsim._compiler.lower.frame import Frame, Scope

#: Deeper arms follow each other, as in an else-if chain that makes a call in each condition.
_MOST_NESTED = 16


class Arms:
    """The arms of one iteration of a loop, or of the function.

    Every effect has its whole predicate, so where an arm ends changes nothing but the hardware.
    """

    def __init__(self, frame: Frame, region: Region) -> None:
        self._frame, self._region = frame, region
        first: dict[str, str] = {}
        for name in region.order:
            first[name] = first.get(region.runs_with.get(name, ""), name)
        #: An arm starts at the first of the nodes that run together with a loop or a call.
        self._starts = {first[name] for name in region.order if self._needs_a_region(name)}
        self._positions = {name: position for position, name in enumerate(region.order)}
        self._open: list[tuple[str, Scope, Arm]] = []

    def _needs_a_region(self, name: str) -> bool:
        functions = self._frame.kernel.functions
        return name in self._region.inner or any(
            instruction.words[:1] == (f"@{ENTER}",)
            and functions[int(str(instruction.operands[0].value))].may_stay
            for instruction in self._frame.function.blocks[name]
        )

    def open_at(self, name: str, when: Value) -> None:
        if name in self._starts and not isinstance(when, int):
            frame = self._frame
            is_too_deep = len(frame.scopes[-1].opened) >= _MOST_NESTED
            if is_too_deep and self._open and self._open[-1][1] is frame.scopes[-1]:
                self._close_innermost()
            places = (frame.debug.location(each.debug) for each in frame.function.blocks[name])
            arm, scope = (
                Arm("branch", next(filter(None, places), when.where), when),
                frame.scopes[-1],
            )
            scope.opened.append((arm, frame.builder.open(arm)))
            self._open.append((name, scope, arm))

    def close_before(self, name: str | None) -> None:
        """Close the arms that a node can be reached without; with None, all of them."""
        dominators = self._region.dominators[name] if name else 0
        while self._open and not dominators >> self._positions[self._open[-1][0]] & 1:
            self._close_innermost()

    def _close_innermost(self) -> None:
        _, scope, arm = self._open.pop()
        # An arm whose function has returned was closed with it.
        while scope is self._frame.scopes[-1] and any(n is arm for n, _ in scope.opened):
            self._frame.builder.close(scope.opened.pop()[1])
