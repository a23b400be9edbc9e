"""Find the loop, function or variable that a pragma speaks of, and call its handler on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from attnsim._compiler.frontend.llvm import Instruction
from attnsim._compiler.frontend.markers import PRAGMA, TOP
from attnsim._compiler.frontend.pragmas import Pragma
from attnsim._compiler.ir.ops import Op, Value, walk
from attnsim._compiler.ir.regions import Loop
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.lower.frame import Frame
from attnsim._compiler.lower.interface import PortRequest
from attnsim._compiler.lower.variables import Path, Pointer, Variable
from attnsim._core import KernelError


@dataclass(frozen=True)
class Site:
    """One pragma, at the place where lowering meets it."""

    frame: Frame
    pragma: Pragma
    #: Its debug location, which tells its block and which call of its function this is.
    place: str | None

    @property
    def function(self) -> dict[str, str]:
        """The debug fields of the function that it was written in."""
        return self.frame.debug.fields(self.frame.debug.scopes_of(self.place)[-1])

    @property
    def name(self) -> str:
        return self.pragma.name.upper()

    def warn(self, message: str, hint: str | None = None) -> None:
        self.frame.notes.append(self.pragma.warning(message, hint))

    def error(self, message: str, code: str = "compile", hint: str | None = None) -> KernelError:
        file, line = self.pragma.location
        return KernelError(code, message, file=file, line=line, hint=hint)


class Array(NamedTuple):
    """One memory of a pragma's variable, and those of its dimensions that the pragma can see."""

    memory: Memory
    dimensions: range


class _Local(NamedTuple):
    """A variable's debug node, in the call of its function that was inlined at `call`."""

    node: str
    call: str | None


class PragmaApplier:
    """Applies the pragmas of one lowering, and keeps what it must know of variables to do so."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        #: The values assigned to each variable, and to any.
        self._assigned: dict[_Local, list[Op]] = defaultdict(list)
        self._held: set[Op] = set()
        #: What each array, pointer or reference leads to, and the values that each call stores.
        self._targets: dict[_Local, list[Variable]] = defaultdict(list)
        self._stored: dict[Variable, list[tuple[str | None, Op]]] = defaultdict(list)
        self._on_values: list[tuple[Site, dict[str, object]]] = []

    def note_variable(self, record: Instruction) -> None:
        frame = self._frame
        fields = frame.debug.fields(record.words[0])
        name = record.operands[0].value if record.operands else None
        item = frame.items.get(name) if isinstance(name, str) else None
        if item is None or "name" not in fields or not frame.debug.is_users(record.words[0]):
            return
        local = _Local(record.words[0], self._call_of(record.debug))
        if isinstance(item, Pointer):
            self._targets[local] += item.targets
        elif isinstance(item, Op):
            item.name = item.name or fields["name"]
            made = frame.definitions.get(str(name))
            # LLVM numbers its names, as in `sum46`. A carried value's register takes the real one.
            is_carried = made is not None and made.opcode == "phi" and item.kind == "load"
            if is_carried and item.memory.name.rstrip("0123456789") == fields["name"]:
                item.memory.name = fields["name"]
            self._assigned[local].append(item)
            self._held.add(item)

    def note_store(self, store: Instruction, target: Pointer, value: Value) -> None:
        if isinstance(value, Op):
            for variable in target.targets:
                self._stored[variable].append((store.debug, value))

    def port_requests(self) -> list[PortRequest]:
        """Apply the pragmas on ports. They come first, since the body needs the ports."""
        requests: list[PortRequest] = []
        calls = [each for each in self._frame.instructions() if each.opcode == "call"]
        top = next(self._call_of(call.debug) for call in calls if call.words[0] == f"@{TOP}")
        for call in calls:
            if call.words[0] == f"@{PRAGMA}":
                site = self._site(call)
                if site.pragma.definition.applies_to != "port":
                    continue
                if self._call_of(site.place) != top:
                    site.warn(f"{site.name} outside the top function is ignored")
                elif (options := _options(site, call)) is not None:
                    _handle(site, requests, options)
        return requests

    def apply(self, call: Instruction) -> None:
        """Apply the pragma that a marker call in the body stands for."""
        frame, site = self._frame, self._site(call)
        subject, owner = site.pragma.definition.applies_to, frame.scopes[-1].owner
        if subject == "port" or (options := _options(site, call)) is None:
            return
        if subject == "variable":
            for array in self._arrays(site, call):
                _handle(site, array, options)
        elif subject == "value":
            self._on_values.append((site, options))
        elif subject == "loop" and not isinstance(owner, Loop):
            message = f"pragma {site.name} is in no loop, and is ignored"
            site.warn(message, "It goes inside the loop's body.")
        else:
            _handle(site, frame.calls[-1] if subject == "function" else owner, options)

    def finish(self) -> None:
        """Apply the pragmas on values. They come last, since an assignment may follow them."""
        for site, options in self._on_values:
            _handle(site, self._operations(site), options)

    def _call_of(self, place: str | None) -> str | None:
        return self._frame.debug.fields(place).get("inlinedAt")

    @cached_property
    def _declared(self) -> dict[tuple[str, str], str]:
        """Each local variable's node, by its block and its name."""
        records = (each for each in self._frame.instructions() if each.opcode[0] == "#")
        nodes = {record.words[0]: self._frame.debug.fields(record.words[0]) for record in records}
        return {(fields["scope"], fields.get("name", "")): node for node, fields in nodes.items()}

    def _look_up(self, site: Site, name: str) -> _Local | None:
        """The local that a name means at a pragma: as in C++, or else one declared after it."""
        debug = self._frame.debug
        keys = ((scope, name) for scope in debug.scopes_of(site.place))
        nodes = [self._declared[key] for key in keys if key in self._declared]
        line = int(debug.fields(site.place)["line"])
        earlier = [node for node in nodes if debug.declared_at(node).line <= line]
        return _Local((earlier or nodes)[0], self._call_of(site.place)) if nodes else None

    def _is_during(self, place: str | None, call: str | None) -> bool:
        """Whether a place is in a call's own code, or in library code that the call uses."""
        debug = self._frame.debug
        while place and not debug.is_users(debug.fields(place).get("scope")):
            place = self._call_of(place)
        return self._call_of(place) == call

    def _operations(self, site: Site) -> list[Op]:
        """Those in what is assigned to a pragma's variable, short of what other variables hold."""
        name = site.pragma.options.get("variable", "").partition("[")[0]
        local, call = self._look_up(site, name), self._call_of(site.place)
        targets = self._targets[local] if local else [v for v in self._stored if v.name == name]
        stores = (store for variable in dict.fromkeys(targets) for store in self._stored[variable])
        assigned = [value for place, value in stores if self._is_during(place, call)]
        assigned += self._assigned[local] if local else []
        roots = set(assigned)

        def is_own(op: Op) -> bool:
            return op.target is None and (op in roots or op not in self._held)

        return list(filter(is_own, walk(assigned, enter=is_own)))

    def _site(self, call: Instruction) -> Site:
        frame = self._frame
        pragma = frame.kernel.pragmas[int(str(call.operands[0].value))]
        return Site(frame, pragma, call.debug)

    def _arrays(self, site: Site, call: Instruction) -> Iterator[Array]:
        address, name = self._frame.item(call.operands[1]), site.pragma.options["variable"]
        assert isinstance(address, Pointer)
        # A parameter may be one row of its caller's array, and then counts dimensions from there.
        debug, local = self._frame.debug, self._look_up(site, name)
        seen_as = local and debug.type(debug.fields(local.node).get("type"))
        for variable in address.targets:
            path, rank = _named_part(variable, address.offset, name)
            skipped = name.count("[")
            if seen_as is not None and seen_as.kind == "pointer":
                skipped = rank - len(seen_as.inner.unwrap_arrays()[0]) - (not seen_as.is_reference)
            for key, memory in variable.memories.items():
                if key[: len(path)] == path:
                    yield Array(memory, range(max(0, skipped), len(memory.shape)))


def _handle(site: Site, subject: object, options: dict[str, object]) -> None:
    if handler := site.pragma.definition.handler:
        handler(site, subject, **options)


def _options(site: Site, call: Instruction) -> dict[str, object] | None:
    """The handler's keyword arguments, or None if the pragma makes no sense and is ignored."""
    frame, pragma, known = site.frame, site.pragma, site.pragma.definition.options
    found: dict[str, object] = {}
    for key, word in pragma.options.items():
        if (choices := known[key].choices) and word not in choices:
            problem = f"{key} is `{word}`; it may be {', '.join(choices[:-1])} or {choices[-1]}"
            if known[key].is_strict:
                raise site.error(f"{site.name} {problem}")
            site.warn(f"pragma {site.name} is ignored: its {problem}")
            return None
        found[key] = word in ("true", "1") if known[key].kind == "switch" else word
    operands = call.operands[1 + bool(pragma.variable) :]
    for key, operand in zip(pragma.numbers, operands, strict=True):
        is_known = not isinstance(operand.value, str) or operand.value in frame.items
        value = frame.item(operand) if is_known else None
        if not isinstance(value, int):
            site.warn(f"`{key}` is not a constant, and is ignored")
        elif value >= known[key].least:
            found[key] = value
        elif value != known[key].automatic:
            raise site.error(f"`{key}` is {value}, and must be at least {known[key].least}")
    return {keyword: value for key, value in found.items() if (keyword := known[key].keyword)}


def _named_part(variable: Variable, offset: Value, text: str) -> tuple[Path, int]:
    """The member that a pragma's address points into, and the rank of the array there."""
    type_, path = variable.type, Path()
    if text != variable.name and isinstance(offset, int):
        while type_.kind == "struct" and type_.members:
            member = [m for m in type_.members if m.offset <= offset][-1]
            type_, path, offset = member.type, (*path, member.offset), offset - member.offset
    return path, len(type_.unwrap_arrays()[0])
