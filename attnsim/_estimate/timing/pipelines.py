"""A pipelined loop as C, a beat of `ii` cycles at a time.

In beat k, a stage that lags by q beats works on iteration k - q.
"""

from __future__ import annotations

from collections.abc import Sequence

from attnsim._compiler import Op, Schedule, walk
from attnsim._estimate.timing.expressions import Code, type_of, width_of
from attnsim._estimate.timing.writer import Stage, Writer, is_timed, linear

#: Looking for a repeat only this often, in beats, finds the usual periods at the first attempt.
_LIKELY_PERIOD = 16


class Pipeline:
    """Writes the C of one pipelined loop."""

    def __init__(self, writer: Writer, schedule: Schedule, limits: Sequence[str]) -> None:
        """`limits` holds each level's trips, in C."""
        assert schedule.loop is not None and schedule.ii is not None
        self._writer, self._limits = writer, limits
        self._ii, self._length = schedule.ii, schedule.length
        self._again = writer.slice.worst(schedule.loop.again)
        self._counters = [level.counter for level in schedule.loop.levels]
        self._stages = writer.stages(schedule)
        self._lags = {op: stage // self._ii for stage, ops in self._stages.items() for op in ops}
        self._ring_sizes = self._size_rings()
        #: For a flattened nest, at each lag that reads its counters: a linear word for each level.
        self._odometers: dict[int, list[int]] = {}
        self._beat = writer.state.word()
        #: The iterations in all, which an early exit cuts short.
        self.trips = writer.state.plain("Word", f"total{self._beat}")

    def write(self) -> None:
        writer, trips, ii = self._writer, self.trips, self._ii
        writer.emit(f"{trips} = 1;", *(f"{trips} = times({trips}, {n});" for n in self._limits))
        if not self._stages and self._again == 1:
            writer.emit(f"t = least(t + times({trips} - 1, {ii}) + {self._length}, ENDLESS);")
            return
        site, last_lag = writer.site(), max(self._lags.values(), default=0)
        writer.emit(writer.zero(self._beat), f"restart({site});")
        prologue, runs = len(writer.lines), writer.is_below(self._beat, f"{trips} + {last_lag}")
        with writer.braces(f"for (; {runs}; linear[{self._beat}]++)"):
            head = len(writer.lines)
            writer.emit(f"if (linear[{self._beat}] % {_LIKELY_PERIOD} == 0) VISIT({site})")
            self._write_beat()
            # Only now is it known which counters are read.
            if self._odometers:
                self._step_odometers()
                writer.lines[head:head], writer.lines[prologue:prologue] = self._outer_sites(site)
        writer.emit(f"t += {self._length - (last_lag + 1) * ii};")

    def _write_beat(self) -> None:
        writer, ii, elapsed = self._writer, self._ii, 0
        writer.charge(self._stages)
        for slot in sorted({stage % ii for stage in self._stages}):
            writer.emit(f"t += {slot - elapsed};")
            stages = [stage for stage in reversed(list(self._stages)) if stage % ii == slot]
            running = [self._stage(self._stages[stage], stage // ii) for stage in stages]
            writer.cycle(running, is_timed(self._stages))
            elapsed = slot
        writer.emit(f"t += {ii - elapsed};")
        if self._again != 1:
            first = self._stage([], 0)
            with writer.braces(f"if ({first.active})", first.atom) as scope:
                stop = f"{writer.pin(self._beat)}, {self.trips} = linear[{self._beat}] + 1;"
                writer.emit(f"if (!{scope.text(self._again)}) {stop}")

    def _step_odometers(self) -> None:
        writer = self._writer
        for lag, words in self._odometers.items():
            step = f"linear[{words[0]}]++;"
            for word, limit in zip(words[1:], self._limits[1:], strict=True):
                has_more = writer.is_below(word, f"{limit} - 1")
                step = f"if ({has_more}) linear[{word}]++; else {{ {writer.zero(word)} {step} }}"
            writer.emit(f"if ({self._is_active(lag)}) {{ {step} }}")

    def _outer_sites(self, innermost: str) -> tuple[list[str], list[str]]:
        """Each level may repeat. Returns what opens a beat, and what goes before the loop."""
        writer, words = self._writer, self._odometers[min(self._odometers)]
        sites = [*(writer.site() for _ in words[1:]), innermost]
        visits = []
        for depth, site in enumerate(sites[:-1], 1):
            is_first = " && ".join(f"!linear[{word}]" for word in words[depth:])
            visits.append(f"if ({is_first}) {{ VISIT({site}) restart({sites[depth]}); }}")
        zeros = [writer.zero(word) for each in self._odometers.values() for word in each]
        return visits, [*zeros, f"restart({sites[0]});"]

    def _size_rings(self) -> dict[Op, int]:
        sizes: dict[Op, int] = {}
        slice_ = self._writer.slice
        for op, lag in self._lags.items():
            for source in walk(slice_.arguments(op), enter=slice_.is_recomputed):
                if (beats := lag - self._lags.get(source, lag)) > 0:
                    sizes[source] = max(sizes.get(source, 0), 1 << beats.bit_length())
        return sizes

    def _is_active(self, lag: int) -> str:
        is_below = self._writer.is_below
        has_begun = f"!{is_below(self._beat, str(lag))} && " if lag else ""
        return f"({has_begun}{is_below(self._beat, f'{self.trips} + {lag}')})"

    def _stage(self, ops: Sequence[Op], lag: int) -> Stage:
        rings = {op: self._ring(op, lag) for op in ops if op in self._ring_sizes}
        return Stage(ops, self._is_active(lag), lambda op: self._atom(op, lag), rings)

    def _ring(self, op: Op, lag: int) -> str:
        writer, size = self._writer, self._ring_sizes[op]
        ring = writer.state.plain(type_of(width_of(op)), f"ring{op.serial}_{self._beat}", size)
        slot = f"(linear[{self._beat}] - {lag}) & {size - 1}"
        return f"{ring}[{writer.pin(self._beat, size)}, {slot}]"

    def _atom(self, op: Op, lag: int) -> Code:
        if self._counters == [op]:
            return Code(f"(linear[{self._beat}] - {lag})", ((self._beat, 1),))
        if op in self._counters:
            if lag not in self._odometers:
                self._odometers[lag] = [self._writer.state.word() for _ in self._counters]
            return linear(self._odometers[lag][self._counters.index(op)])
        if self._lags.get(op, lag) < lag:
            return Code(self._ring(op, lag))
        return self._writer.atom(op)
