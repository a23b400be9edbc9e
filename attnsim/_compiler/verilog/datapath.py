"""One block's stages: their logic, their effects, and the registers between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from attnsim._compiler.ir.ops import HELD, Op, Value, bits_for, bounds
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.verilog.channels import CAN, GO, WORD, sent_by, wire_of
from attnsim._compiler.verilog.context import Context
from attnsim._compiler.verilog.expressions import Expressions
from attnsim._compiler.verilog.memories import access_ram, set_register_outside
from attnsim._compiler.verilog.operators import Row, operands_of
from attnsim._compiler.verilog.rolling import LEAST_LANES, roll
from attnsim._compiler.verilog.scope import Wire
from attnsim._compiler.verilog.syntax import Assign, Signal, Statement, constant, when

_QUESTIONS = ("can_pop", "can_push", "level")
#: A value that waits this long moves through a line, whose steps have one enable, as those of a
#: shift register in LUTs must. A narrow value's line is one register.
_LEAST_LINE_STEPS, _WIDEST_LINE_BITS = 3, 64


class Usage(NamedTuple):
    """What all the blocks of a module need of the outside, which sizes its ports."""

    seats: Mapping[Row, int]
    #: Registers of which it sets only a fixed few banks.
    set_by_bank: Container[Memory]


def usage_of(context: Context, schedules: Sequence[Schedule]) -> Usage:
    """Of the module that runs these blocks."""
    seats: Counter[Row] = Counter()
    banks: dict[Memory, set[Value]] = defaultdict(set)
    for schedule in schedules:
        for row, number, _ in context.seats.get(schedule, {}).values():
            seats[row] = max(seats[row], number + 1)
        for op in (op for op in schedule.ops if op.kind == "set"):
            banks[op.memory].add(op.args[1])
    fixed = (memory for memory, found in banks.items() if all(isinstance(n, int) for n in found))
    return Usage(seats, {memory for memory in fixed if len(banks[memory]) < LEAST_LANES})


class Datapath:
    """Build stages last to first, since each loads the registers that later ones read."""

    def __init__(self, context: Context, schedule: Schedule, usage: Usage) -> None:
        self.context, self.schedule, self.scope = context, schedule, context.scopes[schedule]
        self.seats = context.seats.get(schedule, {})
        self._seats_used, self._set_by_bank = usage
        self._starting: dict[int, list[Op]] = defaultdict(list)
        for op in schedule.ops:
            self._starting[self.seats[op].issue if op in self.seats else schedule.start[op]].append(
                op
            )
        self._busy: Counter[tuple[Row, int]] = Counter()
        for row, number, issue in self.seats.values():
            self._busy[row, self._slot(issue)] = max(self._busy[row, self._slot(issue)], number + 1)
        self._counters = (
            {level.counter for level in schedule.loop.levels} if schedule.loop else set()
        )
        self._written = {op.memory for op in schedule.ops if op.kind == "set"}
        ties = [e for e in schedule.edges if e.before.kind == e.after.kind == "set" and not e.gap]
        self._overwriting = {op for edge in ties for op in (edge.before, edge.after)}
        self._loads: dict[int, dict[tuple[Op, int], None]] = defaultdict(dict)
        #: The steps of each line, and its one register if it has no register for each step.
        self._lines: dict[Op, tuple[int, Signal | None]] = {}
        for op in schedule.ops:
            if op in schedule.exports:
                self._chain(op, 0)

    def _slot(self, stage: int) -> int:
        return stage % (self.schedule.ii or self.schedule.length)

    def born_in(self, op: Op) -> int:
        """The stage in which a value is on a wire. A slow unit's later stages are only delay."""
        if op in self._counters:
            return 0
        if op in self.seats:
            return self.seats[op].answer
        return self.schedule.start[op] + (op.kind == "read")

    def _chain(self, op: Op, steps: int) -> Signal:
        """The last stage asks first, and so for the most steps."""
        context, bits = self.context, self.context.design.widths[op]
        if steps >= _LEAST_LINE_STEPS and op not in self._lines:
            is_narrow = bits <= _WIDEST_LINE_BITS
            self._lines[op] = steps, context.line(op, self.schedule, steps) if is_narrow else None
        if not steps or op not in self._lines:
            self._loads[self.born_in(op) + steps * (self.schedule.ii or 0)][op, steps] = None
            return context.delayed(op, self.schedule, steps)
        self._chain(op, 0)
        line = self._lines[op][1]
        return line.lane(steps - 1, bits) if line else context.delayed(op, self.schedule, steps)

    def shifts(self, valid: Signal) -> Iterator[Statement]:
        """Once the stages are built: the steps of a line all move in the same cycle of the II."""
        ii = self.schedule.ii or 1
        moves: dict[str, dict[int, list[Statement]]] = defaultdict(lambda: defaultdict(list))
        for op, (steps, line) in self._lines.items():
            stages = sum(1 << self.born_in(op) + step * ii for step in range(1, steps + 1))
            is_due = f"({valid} & {constant(stages, valid.bits)}) != '0"
            if line:
                first = self._chain(op, 0)
                shift = Assign(line, f"{{{line.part(0, line.bits - first.bits)}, {first}}}")
                yield from when(is_due if ii > 1 else None, [shift])
                continue
            for step in range(steps, 0, -1):
                moves[is_due][step].append(Assign(self._chain(op, step), self._chain(op, step - 1)))
        for condition, by_step in moves.items():
            yield from when(condition, [each for lanes in by_step.values() for each in roll(lanes)])

    def held(self, op: Op, stage: int) -> Signal | None:
        """The register or pin that has a value in a stage; None if that stage must compute it."""
        context, schedule, scope = self.context, self.schedule, self.scope
        if op.kind == "input":
            pin = context.pins.inputs.get(op.label) or context.pins.outputs[op.label]
            return scope.reach(context.top, pin)
        if op.kind in HELD and (op not in self._counters or stage < (schedule.ii or 1)):
            return scope.reach(*context.held[op])
        if op in schedule.imports:
            home = context.design.schedules[schedule.imports[op]]
            return scope.reach(context.scopes[home], context.delayed(op, home, 0))
        if op.kind == "get" and op.memory not in self._written and isinstance(op.args[1], int):
            return self.register(op, op.args[1])
        waited = stage - self.born_in(op)
        return (
            self._chain(op, (waited - 1) // schedule.ii if schedule.ii else 0) if waited else None
        )

    def register(self, op: Op, bank: int | str) -> Signal:
        return self.scope.read(Wire(op.memory, 0, "value")).lane(bank, op.memory.bits)

    def _banks(self, op: Op, values: Stage) -> Iterator[tuple[str | None, int]]:
        """Each FIFO of an array that an operation may use, and when it does."""
        for bank in op.banks or (0,):
            tests = [values.flag(op.predicate)]
            if len(op.banks) > 1:
                tests.append(f"{values.index(op.args[1])} == {bank}")
            yield " && ".join(filter(None, tests)) or None, bank

    def stalls(self, values: Stage, run: Signal, blocked: Signal) -> None:
        """Add the waits. Only another process can end one that sets `blocked`."""
        for op in filter(is_move, self._starting[values.stage]):
            stop: list[Statement] = [Assign(run, "1'b0", "=")]
            stop += [Assign(blocked, "1'b1", "=")] * (not op.memory.is_external)
            for condition, bank in self._banks(op, values):
                can = self.scope.read(wire_of(op, bank, CAN))
                values.add(" && ".join(filter(None, (condition, f"!{can}"))), stop)

    def drives(self, values: Stage) -> None:
        """Add what the stage puts on the ports of RAMs, operators, channels and outer registers."""
        scope = self.scope
        for op in self._starting[values.stage]:
            if op.kind in ("read", "write"):
                ram = self.context.design.netlist.rams[op.memory]
                made = access_ram(scope, ram, ram.port_of(op, self.schedule), op, values)
                values.add(values.flag(op.predicate), made)
            elif op.kind == "set" and op.memory not in scope.sink_makers:
                by_bank = op.memory in self._set_by_bank
                self._set(op, values, set_register_outside(scope, op, values, by_bank))
            elif op in self.seats:
                values.add(None, self._issue(op, values))
            elif is_move(op):
                words = self._words(op, values)
                for condition, bank in self._banks(op, values):
                    go, *pins = scope.drive(wire_of(op, bank, GO), sent_by(op))
                    sent = [
                        Assign(p, f"{p.bits}'({w})", "=") for p, w in zip(pins, words, strict=True)
                    ]
                    values.add(condition, [Assign(go, "1'b1", "="), *sent])

    def _words(self, op: Op, values: Stage) -> list[str]:
        if op.kind == "push":
            return [values.text(op.args[2], op.memory.bits)]
        if op.kind == "write_data":
            size = op.transfer.word_bytes
            strobe = values.text(op.args[1], size) if len(op.args) > 2 else constant(-1, size)
            return [values.text(op.args[-1], 8 * size), strobe]
        if not op.kind.endswith("request"):
            return []
        return [
            f"{self.scope.read(Wire(op.memory, 0, 'base'))} + {values.text(op.args[1], 64)}",
            values.text(op.args[2], 32),
            constant(op.transfer.word_bytes.bit_length() - 1, 3),
        ]

    def updates(self, values: Stage) -> None:
        """Add what the stage does to registers. Whatever else reads `values` comes first."""
        for op in self._starting[values.stage]:
            if op.kind == "output":
                target = self.context.pins.outputs[op.memory.name]
                self._set(op, values, [Assign(target, values.text(op.args[-1], op.memory.bits))])
            elif op.kind == "set" and op.memory in self.scope.sink_makers:
                target = self.register(op, values.index(op.args[1]))
                self._set(op, values, [Assign(target, values.text(op.args[-1], op.memory.bits))])
        for op, steps in self._loads.pop(values.stage, {}):
            source = self._chain(op, steps - 1) if steps else values.signal(op)
            values.add(None, [Assign(self.context.delayed(op, self.schedule, steps), source)])

    def _set(self, op: Op, values: Stage, update: list[Statement]) -> None:
        if op in self._overwriting:
            values.in_order += when(values.flag(op.predicate), update)
        else:
            values.add(values.flag(op.predicate), update)

    def _issue(self, op: Op, values: Stage) -> list[Statement]:
        row, number, stage = self.seats[op]
        seats = self._seats_used[row]
        sizes = {f"{row.unit.name}_busy": 32}
        sizes |= {
            f"{row.unit.name}_{x}": seats * n for x, n in zip("ab", row.operand_bits, strict=False)
        }
        busy, *pins = self.scope.drive(row.request, sizes)
        operands = zip(pins, operands_of(op, values.widths), row.operand_bits, strict=True)
        return [
            Assign(busy, constant(self._busy[row, self._slot(stage)], busy.bits), "="),
            *(Assign(to.lane(number, bits), values.text(x, bits), "=") for to, x, bits in operands),
        ]


def is_move(op: Op) -> bool:
    """It can stall its module."""
    return (
        op.target is not None and op.target.kind in ("stream", "axi") and op.kind not in _QUESTIONS
    )


class Stage(Expressions):
    """Statements for one stage. Logic is built only if something here reads it, and only once."""

    def __init__(
        self, datapath: Datapath, stage: int, *, after: Stage | None = None, clocked: bool = False
    ) -> None:
        """`after` has the same stage's statements that run before these."""
        super().__init__(datapath.context.design.widths)
        self._datapath, self.stage, self._clocked = datapath, stage, clocked
        #: Logic, by how much of the stage's other logic comes before it.
        self._by_depth: dict[int, list[Statement]] = defaultdict(list)
        self._depths: dict[Op, int] = {}
        self._effects: list[Statement] = []
        #: Statements of which a later may override an earlier.
        self.in_order: list[Statement] = []
        self._signals: dict[Op, Signal] = after._signals if after else {}
        self._assigned: set[Statement] = set()

    def add(self, condition: str | None, statements: list[Statement]) -> None:
        if condition is None:  # The lanes of a RAM or a row repeat its address and enable.
            statements = [s for s in statements if s not in self._assigned]
            self._assigned.update(statements)
        self._effects += when(condition, statements)

    def statements(self) -> list[Statement]:
        layers = [*(self._by_depth[depth] for depth in sorted(self._by_depth)), self._effects]
        return [statement for layer in layers for statement in roll(layer)] + self.in_order

    def signal(self, op: Op) -> Signal:
        if op not in self._signals:
            held = self._datapath.held(op, self.stage)
            self._signals[op] = held or self._live(op)
            if not held and op not in self._datapath.seats:
                self._depths[op] = self._depth_of(op)
        return self._signals[op]

    def equals(self, value: Value, number: int) -> str:
        """Lanes add each its own constant to one bank. Without those, they share their tests."""
        while (
            isinstance(value, Op) and value.kind == "add" and value in self._datapath.schedule.start
        ):
            offset, rest = sorted(value.args, key=lambda each: isinstance(each, Op))
            if isinstance(offset, Op) or self.widths[rest] < bits_for(*bounds(rest)):
                break
            value, number = rest, number - offset
        return super().equals(value, number)

    def _live(self, op: Op) -> Signal:
        datapath, scope = self._datapath, self._datapath.scope
        if seat := datapath.seats.get(op):
            result = scope.read(seat.row.results).lane(seat.number, seat.row.result_bits)
            return result.part(0, self.widths[op])
        if op.kind == "get":
            return datapath.register(op, self.index(op.args[1]))
        if op.kind == "read":
            port = datapath.context.design.netlist.rams[op.memory].port_of(op, datapath.schedule)
            words = scope.read(Wire(op.memory, port, "data_out"))
            return words.lane(self.index(op.args[1]), op.memory.bits)
        if op.target is None:
            return self._computed(op, self.formula(op))
        *others, last = [(bank, self._answer(op, bank)) for bank in op.banks or (0,)]
        choices = "".join(
            f"{self.index(op.args[1])} == {bank} ? {answer} : " for bank, answer in others
        )
        is_plain = not others and last[1].bits == self.widths[op]
        return (
            last[1] if is_plain else self._computed(op, f"{self.widths[op]}'({choices}{last[1]})")
        )

    def _answer(self, op: Op, bank: int) -> Signal:
        answer = self._datapath.scope.read(
            wire_of(op, bank, CAN if op.kind.startswith("can") else WORD)
        )
        return answer if op.kind in _QUESTIONS else answer.part(0, self.widths[op])

    def _computed(self, op: Op, formula: str) -> Signal:
        signal = self._datapath.context.scratch(op, self._datapath.schedule, self._clocked)
        self._by_depth[self._depth_of(op)].append(Assign(signal, formula, "="))
        return signal

    def _depth_of(self, op: Op) -> int:
        operands = self._datapath.schedule.operands[op]
        return 1 + max((self._depths.get(operand, 0) for operand in operands), default=0)
