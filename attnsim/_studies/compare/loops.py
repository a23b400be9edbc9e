"""Pair our loops with those in Vitis's report, which gives only their names."""

from collections.abc import Callable, Sequence

from attnsim._core import Loop
from attnsim._vitis import ReportedLoop

LoopPair = tuple[ReportedLoop | None, Loop | None]


def _same_name(theirs: ReportedLoop, ours: Loop) -> bool:
    return theirs.name == ours.name


def _shares_a_loop(theirs: ReportedLoop, ours: Loop) -> bool:
    """A flattened nest is named after all of its loops, and an unlabelled loop after its line."""
    return ours.line in theirs.lines or f"_{ours.name}_" in f"_{theirs.name}_"


def _same_function(theirs: ReportedLoop, ours: Loop) -> bool:
    return ours.function is not None and theirs.module.startswith(ours.function)


def _same_role(theirs: ReportedLoop, ours: Loop) -> bool:
    return (theirs.ii is None) == (ours.ii is None)


#: Surest first: labels repeat from one function to the next, and lines from file to file.
_RULES: tuple[tuple[Callable[[ReportedLoop, Loop], bool], ...], ...] = (
    (_same_name, _same_function),
    (_same_name,),
    (_shares_a_loop, _same_role, _same_function),
    (_shares_a_loop, _same_role),
    (_shares_a_loop,),
)


def pair_loops(reported: Sequence[ReportedLoop], estimated: Sequence[Loop]) -> list[LoopPair]:
    """Every loop of either side once: ours in their order, and then those that only Vitis has."""
    unpaired = list(reported)
    partners: dict[int, ReportedLoop] = {}
    for tests in _RULES:
        for index, ours in enumerate(estimated):
            if index in partners:
                continue
            fitting = (each for each in unpaired if all(test(each, ours) for test in tests))
            if theirs := next(fitting, None):
                partners[index] = theirs
                unpaired.remove(theirs)
    pairs: list[LoopPair] = [(partners.get(index), ours) for index, ours in enumerate(estimated)]
    return [*pairs, *((theirs, None) for theirs in unpaired)]
