"""Hardware that stands idle: pipelines that seldom fill, and processes that wait for each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attnsim._compiler.ir.regions import Dataflow, Loop, Task, loops, nodes
from attnsim._estimate.advice.finding import Finding
from attnsim._estimate.advice.wording import counted, quoted, stream_pragma
from attnsim._estimate.profile import Profile
from attnsim._estimate.timing import Model, Trace

#: A pipeline is short if filling and draining are this much of its cycles.
_IDLE_SHARE = 1 / 3
#: A process is worth naming if the next slowest takes less than this share of its time.
_BALANCED_SHARE = 0.9
#: A loop with no fault is worth naming if it is this much of the latency.
_DOMINANT_SHARE = 0.3
_TRIAL_DEPTHS = (512, 32, 8)
_LEAST_GAIN = 0.03
#: Deeper FIFOs are tried only if a run is this quick.
_MOST_TRIAL_WORK = 100_000_000


def idle_pipelines(profile: Profile) -> Iterator[Finding]:
    design = profile.design
    for loop in loops(design.body):
        schedule, totals, nest = design.pipeline(loop), profile.totals[loop], profile.nests[loop]
        if schedule is None and len(loop.body) == 1 and totals.trips > totals.entries:
            length = sum(
                design.schedules[block].length
                for block in nodes(loop.body)
                if block in design.schedules
            )
            message = f"loop `{loop.name}` is not pipelined, so an iteration takes all of its {length} cycles"
            stake = (totals.trips - totals.entries) * (length - 1)
            hint = "Put `#pragma HLS pipeline` in it."
            yield Finding("note", "pipeline", loop.where, message, hint, stake, loop)
        elif schedule and schedule.ii and nest and totals.entries > 1:
            idle = (totals.entries - 1) * (schedule.length - schedule.ii)
            is_known = profile.is_counted or loop.constant_trips is not None
            if is_known and idle >= _IDLE_SHARE * totals.cycles:
                message = (
                    f"loop `{loop.name}` fills and drains {counted(schedule.length, 'stage')} for "
                    f"every {counted(round(totals.trips / totals.entries), 'iteration')}"
                )
                yield Finding(
                    "note", "pipeline", loop.where, message, _merge(loop, nest[-1]), idle, loop
                )


def _merge(loop: Loop, outer: Loop) -> str:
    if sum(isinstance(node, Loop) for node in outer.body) > 1:
        return (
            f"Split `{outer.name}` so that this loop has a nest to itself, which then flattens "
            "into one long pipeline."
        )
    if loop.constant_trips is None:
        return f"Merge it with `{outer.name}` into one loop that steps both indices."
    return (
        f"Move the rest of `{outer.name}` into this loop, under an `if`, so that the two flatten; "
        f"or pipeline `{outer.name}` instead."
    )


def slowest_processes(profile: Profile) -> Iterator[Finding]:
    for region in nodes(profile.design.body):
        tasks = (
            [t for t in region.body if isinstance(t, Task)] if isinstance(region, Dataflow) else []
        )
        if len(tasks) < 2 or not profile.is_counted or any(map(_holds_a_region, tasks)):
            continue
        busy = {t: profile.totals[t].cycles - profile.stalled(t, "stream") for t in tasks}
        slowest, *others = sorted(tasks, key=lambda task: -busy[task])
        runner_up = next((task for task in others if task.name != slowest.name), None)
        if runner_up and busy[runner_up] < _BALANCED_SHARE * busy[slowest]:
            assert isinstance(region, Dataflow)
            message = (
                f"`{slowest.name}` is the slowest process of `{region.name}`: it works for "
                f"{busy[slowest]:,} of the region's {profile.totals[region].cycles:,} cycles"
            )
            hint = (
                f"Speed up this one first. The next, `{runner_up.name}`, works for "
                f"{busy[runner_up]:,}."
            )
            stake = busy[slowest] - busy[runner_up]
            yield Finding("note", "dataflow", slowest.where, message, hint, stake)


def _holds_a_region(task: Task) -> bool:
    return any(isinstance(node, Dataflow) for node in nodes(task.body))


def shallow_fifos(model: Model, trace: Trace) -> Iterator[Finding]:
    waits = {
        op: n for op, n in trace.stalls.items() if op.kind == "push" and not op.memory.is_token
    }
    full = dict.fromkeys(op.memory for op, n in waits.items() if n >= _LEAST_GAIN * trace.cycles)
    if not full or trace.work > _MOST_TRIAL_WORK:
        return
    best: Trace | None = None
    for depth in _TRIAL_DEPTHS:
        depths = {b: max(depth, fill.depth) for b, fill in trace.fills.items() if b[0] in full}
        trial = model.run(depths, work_limit=4 * _MOST_TRIAL_WORK)
        allowed = (
            best.cycles + _LEAST_GAIN * trace.cycles if best else (1 - _LEAST_GAIN) * trace.cycles
        )
        if trial.ending != "done" or trial.cycles > allowed:
            break
        best = trial
    if best is None:
        return
    needs = {
        memory: max(
            fill.peak + (fill.peak < fill.depth) for b, fill in best.fills.items() if b[0] is memory
        )
        for memory in full
    }
    needs = {
        memory: n
        for (memory, _), fill in trace.fills.items()
        if (n := needs.get(memory, 0)) > fill.depth
    }
    if needs:
        saved = trace.cycles - best.cycles
        message = f"writers wait for room in {quoted(needs)}, which costs {100 * saved / trace.cycles:.0f} % of the latency"
        pragmas = (stream_pragma(memory, depth) for memory, depth in needs.items())
        hint = "\n".join([f"With these depths it takes {best.cycles:,} cycles:", *pragmas])
        yield Finding("note", "fifo", next(iter(needs)).where, message, hint, saved)


def busiest_pipeline(profile: Profile, others: Sequence[Finding]) -> list[Finding]:
    """Where a design with no great fault spends its time, if one loop stands out."""
    faulted = {finding.loop for finding in others if finding.stake > 0}
    copies: dict[object, list[Finding]] = {}
    for loop in loops(profile.design.body):
        schedule = profile.design.pipeline(loop)
        if schedule and schedule.ii == 1 and loop not in faulted and profile.is_counted:
            message = f"loop `{loop.name}` already starts an iteration every cycle"
            hint = "Only more work in each will shorten it: unroll it, and partition its arrays to match."
            stake = profile.totals[loop].trips / 2
            finding = Finding("note", "unroll", loop.where, message, hint, stake, loop)
            copies.setdefault(loop.where, []).append(finding)
    if any(isinstance(node, Dataflow) for node in nodes(profile.design.body)):
        return []
    best = max(copies.values(), key=lambda group: sum(each.stake for each in group), default=[])
    return best if 2 * sum(each.stake for each in best) >= _DOMINANT_SHARE * profile.cycles else []
