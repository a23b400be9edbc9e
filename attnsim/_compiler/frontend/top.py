"""Which function is the kernel."""

from __future__ import annotations

import re
from collections.abc import Sequence

from attnsim._compiler.frontend.outline import Definition
from attnsim._compiler.frontend.places import Places
from attnsim._core import Diagnostic, KernelError

_INTERFACE = re.compile(r"#\s*pragma\s+hls\s+interface\b", re.IGNORECASE)
#: Among uncalled functions, one this many times larger than the rest is taken for the kernel.
_CLEAR_LEAD = 3


def choose_top(
    functions: Sequence[Definition], name: str | None, places: Places, notes: list[Diagnostic]
) -> Definition:
    """The function called `name`. With no name, it is the one that nothing else calls."""
    free = [f for f in functions if f.name and not f.is_member and "template" not in f.specifiers]
    if name is not None:
        named = [f for f in free if f.name == name.rpartition("::")[2]]
        if not named:
            known = ", ".join(sorted({f.name for f in free})) or "none"
            raise KernelError(
                "compile",
                f"there is no function `{name}` to be the top",
                file=places.main,
                hint=f"The functions that could be are: {known}.",
            )
        return named[-1]

    designs = [f for f in functions if f.name != "main"]
    mentions = {f: {token.text for token in f.body} - {f.name} for f in designs}
    called = set().union(*mentions.values())
    candidates = [f for f in free if f.name != "main"]
    if not candidates:
        raise KernelError(
            "compile",
            "the source defines no function that could be the top",
            file=places.main,
            hint="The top is an ordinary function: no template, no class member and not `main`.",
        )
    candidates = [
        f for f in candidates if any(_INTERFACE.match(t.text) for t in f.body)
    ] or candidates
    candidates = [f for f in candidates if f.name not in called] or candidates
    candidates = [f for f in candidates if not f.specifiers & {"static", "inline"}] or candidates
    if len(candidates) == 1:
        return candidates[0]

    sizes = {f: sum(len(g.body) for g in _reached(f, mentions)) for f in candidates}
    first, second, *_ = sorted(candidates, key=sizes.__getitem__, reverse=True)
    names = ", ".join(f"`{f.name}`" for f in candidates)
    file, line = places.show(first.place.file), first.place.line
    hint = "Name it with --top, or with `top` in the binding file."
    if sizes[first] < _CLEAR_LEAD * sizes[second]:
        raise KernelError(
            "compile", f"any of {names} could be the top", file=file, line=line, hint=hint
        )
    message = f"took `{first.name}` for the top, as by far the largest of {names}"
    notes.append(Diagnostic("warning", "top", message, file, line, hint))
    return first


def _reached(start: Definition, mentions: dict[Definition, set[str]]) -> set[Definition]:
    reached, pending = {start}, [start]
    while pending:
        names = mentions[pending.pop()]
        callees = [f for f in mentions if f.name in names and f not in reached]
        reached.update(callees)
        pending += callees
    return reached
