"""From source files to a `Kernel`: one inlined LLVM function, with its pragmas as calls."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from attnsim._compiler.frontend import clang, link
from attnsim._compiler.frontend.calls import Function, mark_arguments, mark_functions, pragmas_in
from attnsim._compiler.frontend.debug import DebugInfo
from attnsim._compiler.frontend.fallbacks import with_fallbacks
from attnsim._compiler.frontend.markers import Marker
from attnsim._compiler.frontend.outline import definitions
from attnsim._compiler.frontend.places import Location, Places
from attnsim._compiler.frontend.pragmas import Pragma
from attnsim._compiler.frontend.reach import ignored_fences, numbered_addresses, reached_functions
from attnsim._compiler.frontend.signature import Parameter, entry_point, read_parameters
from attnsim._compiler.frontend.tokens import Unit, tokenise
from attnsim._compiler.frontend.top import choose_top
from attnsim._compiler.vitis_rules import idioms
from attnsim._core import Argument, Diagnostic, KernelError, Sources
from attnsim._toolchain import side_by_side


@dataclass(frozen=True)
class Kernel:
    """A parsed kernel: its top function, its arguments, its pragmas and its LLVM IR."""

    top: str
    location: Location
    parameters: tuple[Parameter, ...]
    #: Of the tokens after preprocessing, so comments and line ends do not change it.
    digest: str
    #: LLVM IR with every function as clang wrote it, the markers, and the entry point.
    linked_text: str
    pragmas: tuple[Pragma, ...]
    #: Those in the functions that the top reaches.
    reached_pragmas: tuple[Pragma, ...]
    #: The functions that the enter and leave markers count through.
    functions: tuple[Function, ...]
    #: The labels of the loops that start on a line, outermost first, separated by spaces.
    loop_labels: Mapping[Location, str]
    places: Places
    diagnostics: tuple[Diagnostic, ...]
    #: What csim and the hardware may do differently.
    doubts: tuple[Diagnostic, ...]
    #: The further flags that the sources needed, for whoever preprocesses them again.
    fallbacks: tuple[str, ...]
    #: Of the preprocessed text, less the headers at each file's start, which are compiled once.
    own_characters: int

    @cached_property
    def arguments(self) -> tuple[Argument, ...]:
        """As declared: `writes` means only that the type allows it. A design knows better."""
        return tuple(parameter.argument() for parameter in self.parameters)

    @cached_property
    def inlined_text(self) -> str:
        return link.inline_into_entry(mark_arguments(self.linked_text, self.functions))


def parse(sources: Sources, work_dir: Path) -> Kernel:
    """Compile and link the sources with clang, in `work_dir`."""
    work_dir.mkdir(parents=True, exist_ok=True)
    return with_fallbacks(partial(_parse, sources, work_dir))


def _parse(sources: Sources, work_dir: Path, fallbacks: tuple[str, ...]) -> Kernel:
    places = Places(sources.files[0])
    notes: list[Diagnostic] = []
    folders = {file: work_dir / f"unit{number}" for number, file in enumerate(sources.files)}

    def read(file: Path) -> Unit:
        folders[file].mkdir(exist_ok=True)
        text = clang.preprocess(file, sources, folders[file], places, fallbacks)
        return tokenise(text, clang.is_c(file))

    def compiled(texts: Iterable[str]) -> list[str]:
        jobs = zip(units, texts, folders.values(), strict=True)
        return side_by_side(lambda job: clang.compile_to_llvm(*job, places), jobs)

    units = side_by_side(read, folders)
    outlines = [definitions(unit) for unit in units]
    for unit in units:
        places.add_user_files(unit.user_files)
    everything = [function for outline in outlines for function in outline]
    try:
        top = choose_top(everything, sources.top, places, notes)
    except KernelError:
        # A syntax error can hide the top, and is then the better thing to report.
        compiled(unit.text for unit in units)
        raise

    marker = Marker(top, sources.directives, places, notes)
    texts = compiled(map(marker.rewrite, units, outlines))
    marker.warn_of_unplaced_directives()

    text = link.ready_for_tasks(link.link_units(texts, places.main))
    bodies, debug = link.bodies_of(text), DebugInfo(text, places)
    top_name = link.find_top(bodies)
    reached = reached_functions(top_name, bodies, debug)
    notes += ignored_fences(reached, bodies, debug)
    subprograms = filter(None, (bodies[name].subprogram for name in reached))
    marker.warn_of_pragmas_in(set(map(debug.declared_at, subprograms)))
    notes += idioms.marked_calls(reached, bodies, debug)
    notes += idioms.refused_declarations(text, units, debug, places)
    parameters = read_parameters(bodies[top_name], debug)
    text, functions = mark_functions(text, bodies, debug, marker.pragmas)
    labels: dict[Location, list[str]] = {}
    for function in everything:
        for label, index in function.labelled_loops():
            token = function.unit.tokens[index]
            labels.setdefault(Location(places.show(token.file), token.line), []).append(label)
    return Kernel(
        top=top.name,
        location=Location(places.show(top.place.file), top.place.line),
        parameters=tuple(parameters),
        digest=_digest(units, sources, top.name),
        linked_text=text + entry_point(top_name, bodies[top_name], parameters, text),
        pragmas=tuple(marker.pragmas),
        reached_pragmas=tuple(
            p for name in reached for p in pragmas_in(bodies[name], marker.pragmas)
        ),
        functions=tuple(functions),
        loop_labels={where: " ".join(names) for where, names in labels.items()},
        places=places,
        diagnostics=tuple(dict.fromkeys(notes)),
        doubts=tuple(numbered_addresses(reached, bodies, debug)),
        fallbacks=fallbacks,
        own_characters=sum(len(unit.text) - unit.tokens[0].start for unit in units if unit.tokens),
    )


def _digest(units: Sequence[Unit], sources: Sources, top: str) -> str:
    parts = [top, *(f"{d.function}/{d.label} {d.text}" for d in sources.directives)]
    for unit in units:
        parts += [token.text.strip() for token in unit.tokens]
        parts += [f"{name}={value}" for name, value in unit.macros.items()]
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()
