"""One block's stages: their logic, their effects, and the registers between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from attnsim._compiler.ir.ops import Op
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.verilog.banks import Banks
from attnsim._compiler.verilog.channels import Channel
from attnsim._compiler.verilog.context import Context
from attnsim._compiler.verilog.expressions import Expressions
from attnsim._compiler.verilog.rolling import roll
from attnsim._compiler.verilog.syntax import Assign, Signal, Statement, constant, when

_QUESTIONS = ("can_pop", "can_push", "level")


class Datapath:
    """Build stages last to first, since each loads the registers that later ones read."""

    def __init__(self, context: Context, schedule: Schedule, banks: Banks) -> None:
        self.context, self.schedule, self.banks = context, schedule, banks
        self._starting: dict[int, list[Op]] = defaultdict(list)
        self.lanes = banks.lanes[schedule]
        for op in schedule.ops:
            self._starting[self.lanes[op].issue if op in self.lanes else schedule.start[op]].append(
                op
            )
        self._counters = (
            {level.counter for level in schedule.loop.levels} if schedule.loop else set()
        )
        self._written = {op.memory for op in schedule.ops if op.kind == "set"}
        ties = [e for e in schedule.edges if e.before.kind == e.after.kind == "set" and not e.gap]
        self._overwriting = {op for edge in ties for op in (edge.before, edge.after)}
        self._loads: dict[int, dict[tuple[Op, int], None]] = defaultdict(dict)
        for op in schedule.ops:
            if op in schedule.exports:
                self._chain(op, 0)

    def born_in(self, op: Op) -> int:
        """The stage in which a value is on a wire. A slow unit's later stages are only delay."""
        if op in self._counters:
            return 0
        if op in self.lanes:
            return self.lanes[op].answer
        return self.schedule.start[op] + (op.kind == "read")

    def _chain(self, op: Op, steps: int) -> Signal:
        self._loads[self.born_in(op) + steps * (self.schedule.ii or 0)][op, steps] = None
        return self.context.delayed(op, self.schedule, steps)

    def held(self, op: Op, stage: int) -> Signal | None:
        """The register or pin that has a value in a stage; None if that stage must compute it."""
        context, schedule = self.context, self.schedule
        if op.kind == "input":
            return context.fabric.inputs.get(op.detail) or context.fabric.outputs[op.detail]
        if op.kind == "counter" and (op not in self._counters or stage < (schedule.ii or 1)):
            return context.counters[op]
        if op in schedule.imports:
            return context.delayed(op, schedule.imports[op], 0)
        if op.kind == "get" and op.memory not in self._written and isinstance(op.args[1], int):
            return context.fabric.registers[op.memory].lane(op.args[1], op.memory.bits)
        waited = stage - self.born_in(op)
        return (
            self._chain(op, (waited - 1) // schedule.ii if schedule.ii else 0) if waited else None
        )

    def _channels(self, op: Op, values: Stage) -> Iterator[tuple[str | None, Channel]]:
        """Each channel that an operation may use, and when it does."""
        for bank in op.banks or (0,):
            tests = [values.flag(op.predicate)]
            if len(op.banks) > 1:
                tests.append(f"{values.index(op.args[1])} == {bank}")
            yield " && ".join(filter(None, tests)) or None, self.context.fabric.channel(op, bank)

    def _moves(self, stage: int) -> list[Op]:
        return [op for op in self._starting[stage] if is_move(op)]

    def stalls(self, stage: int, run: Signal, blocked: Signal) -> list[Statement]:
        values = Stage(self, stage, clocked=False)
        for op in self._moves(stage):
            for condition, channel in self._channels(op, values):
                stop = [
                    Assign(run, "1'b0", "="),
                    *[Assign(blocked, "1'b1", "=")] * channel.is_internal,
                ]
                values.add(" && ".join(filter(None, (condition, f"!{channel.can}"))), [*stop])
        return values.statements()

    def drives(self, stage: int) -> list[Statement]:
        """What the stage puts on the ports of RAMs and channels."""
        values, fabric = Stage(self, stage, clocked=False), self.context.fabric
        for op in self._starting[stage]:
            if op.kind in ("read", "write"):
                values.add(values.flag(op.predicate), fabric.rams[op.memory].drive(op, values))
        for op in self._moves(stage):
            words = self._words(op, values)
            for condition, channel in self._channels(op, values):
                sent = [
                    Assign(pin, f"{pin.bits}'({w})", "=")
                    for pin, w in zip(channel.data, words, strict=False)
                ]
                values.add(condition, [Assign(channel.go, "1'b1", "="), *sent])
        return values.statements()

    def _words(self, op: Op, values: Stage) -> list[str]:
        if op.kind == "push":
            return [values.text(op.args[2], op.memory.bits)]
        if op.kind == "write_data":
            size = op.detail.word_bytes
            return [values.text(op.args[1], 8 * size), constant(-1, size)]
        if not op.kind.endswith("request"):
            return []
        base = self.context.fabric.inputs[op.memory.argument or ""]
        address = f"{base} + {values.text(op.args[1], 64)}"
        return [
            address,
            values.text(op.args[2], 32),
            constant(op.detail.word_bytes.bit_length() - 1, 3),
        ]

    def updates(self, values: Stage) -> None:
        """Add what the stage does to registers. Whatever else reads `values` comes first."""
        fabric, stage = self.context.fabric, values.stage
        for op in self._starting[stage]:
            if op.kind in ("set", "output"):
                bits = op.memory.bits
                if op.kind == "set":
                    target = fabric.registers[op.memory].lane(values.index(op.args[1]), bits)
                else:
                    target = fabric.outputs[op.memory.name]
                update = [Assign(target, values.text(op.args[-1], bits))]
                if op in self._overwriting:
                    values.in_order += when(values.flag(op.predicate), update)
                else:
                    values.add(values.flag(op.predicate), [*update])
            elif op in self.lanes:
                values.add(None, self.banks.issue(op, self.schedule, values))
        for op, steps in self._loads.pop(stage, {}):
            source = self._chain(op, steps - 1) if steps else values.signal(op)
            values.add(None, [Assign(self.context.delayed(op, self.schedule, steps), source)])


def is_move(op: Op) -> bool:
    """It can stall its process."""
    return (
        op.target is not None and op.target.kind in ("stream", "axi") and op.kind not in _QUESTIONS
    )


class Stage(Expressions):
    """Statements for one stage. Logic is built only if something here reads it."""

    def __init__(self, datapath: Datapath, stage: int, clocked: bool) -> None:
        super().__init__(datapath.context.widths)
        self._datapath, self.stage, self._clocked = datapath, stage, clocked
        #: Logic, by how much of the stage's other logic comes before it.
        self._by_depth: dict[int, list[Statement]] = defaultdict(list)
        self._depths: dict[Op, int] = {}
        self._effects: list[Statement] = []
        #: Statements of which a later may override an earlier.
        self.in_order: list[Statement] = []
        self._signals: dict[Op, Signal] = {}
        self._assigned: set[Statement] = set()

    def add(self, condition: str | None, statements: list[Statement]) -> None:
        if condition is None:  # The lanes of a RAM or a bank repeat its address and enable.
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
            if not held and op not in self._datapath.lanes:
                self._depths[op] = self._depth_of(op)
        return self._signals[op]

    def _live(self, op: Op) -> Signal:
        datapath, fabric = self._datapath, self._datapath.context.fabric
        if op in datapath.lanes:
            return datapath.banks.result(datapath.lanes[op])
        if op.kind == "get":
            return fabric.registers[op.memory].lane(self.index(op.args[1]), op.memory.bits)
        if op.kind == "read":
            return fabric.rams[op.memory].result(op, self.index(op.args[1]))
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
        fabric = self._datapath.context.fabric
        if op.kind == "level":
            return fabric.levels[op.memory, bank]
        channel = fabric.channel(op, bank)
        return channel.can if op.kind in _QUESTIONS else channel.data[0].part(0, self.widths[op])

    def _computed(self, op: Op, formula: str) -> Signal:
        signal = self._datapath.context.scratch(op, self._datapath.schedule, self._clocked)
        self._by_depth[self._depth_of(op)].append(Assign(signal, formula, "="))
        return signal

    def _depth_of(self, op: Op) -> int:
        operands = self._datapath.schedule.operands[op]
        return 1 + max((self._depths.get(operand, 0) for operand in operands), default=0)
