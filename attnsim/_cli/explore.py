"""`attnsim explore`."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from attnsim import _studies, _toolchain
from attnsim._cli import flags
from attnsim._core import RESOURCES
from attnsim._evaluate import duration, printable, table

if TYPE_CHECKING:
    from attnsim._studies import Candidate, Search, Space


@click.command("explore", context_settings={"show_default": True})
@flags.kernel
@click.option(
    "--knob",
    "knobs",
    metavar="NAME=VALUES",
    multiple=True,
    help="1,2,4 or 1..8 or 1..64x2.  [default: the numbers that the source sets under #ifndef]",
)
@click.option("--directives", metavar="FILE", type=Path, help="Tcl directives that use $KNOBs.")
@click.option("--budget", metavar="LIMITS", multiple=True, help="70%, or dsp=2000,lut=50%.")
@click.option("--minutes", metavar="M", type=click.FloatRange(0.01, 1e5), default=10)
@click.option("--trials", metavar="N", type=click.IntRange(1), help="Stop at this many designs.")
@click.option("--verify", type=click.Choice(["csim", "cosim"]), default="csim")
@click.option("--front", metavar="N", type=click.IntRange(1), default=4, help="Designs to verify.")
@flags.jobs()
@click.option("--url", metavar="URL", help="Evaluate on this `attnsim serve`.")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), default=0)
@click.option("--out", metavar="DIR", type=Path, default="attnsim-out/explore")
@click.option("--json", "as_json", is_flag=True, help="Print the front as JSON, and no more.")
def command(
    kernel: tuple[str, ...],
    knobs: tuple[str, ...],
    directives: Path | None,
    budget: tuple[str, ...],
    minutes: float,
    trials: int | None,
    verify: Literal["csim", "cosim"],
    front: int,
    jobs: int,
    url: str | None,
    seed: int,
    out: Path,
    as_json: bool,
    **options: Any,
) -> None:
    """Search a kernel's macros and directives for the fastest design in a budget.

    Designs are ranked by estimate, and the best are then simulated. Results are kept in --out, so
    the same command resumes.
    """

    subject = _studies.Subject(kernel, options, directives, out, url)
    space = subject.space(knobs)
    search = _studies.Search(space, _studies.parse_budget(budget), space.start(subject.start), seed)
    plan = _studies.Plan(minutes * 60, trials, jobs, verify, front)
    journal = _studies.Journal(out, subject.digest, subject.inputs)
    driver = _studies.Driver(search, subject.evaluate, journal, plan, partial(_show, search))
    for name, values in space.knobs.items():
        click.echo(printable(f"{name}: {', '.join(values)}"), err=True)
    click.echo(f"{space.size:,} settings, {len(search.designs):,} tried before", err=True)
    if url is None:
        _toolchain.tool("clang++")  # here, where an install can be seen

    best = driver.run()
    if as_json:
        described = [
            {"knobs": setting, "command": subject.command(setting), "report": each.report.to_dict()}
            for each in best
            for setting in [space.setting(each.point)]
        ]
        answer = {"schema_version": 1, "trials": len(search.designs), "front": described}
        click.echo(json.dumps(answer, indent=2))
    elif best:
        click.echo(f"\nThe front, of {len(search.designs):,} designs tried:")
        click.echo(printable("\n".join(_front(space, best))))
        click.echo(printable(f"\nThe fastest:\n  {subject.command(space.setting(best[0].point))}"))
    if not best:
        click.echo(f"attnsim: none of {len(search.designs)} designs is correct and fits", err=True)
        sys.exit(1)


def _show(search: Search, design: Candidate) -> None:
    report = design.report
    knobs = " ".join(f"{k}={v}" for k, v in search.space.setting(design.point).items())
    if design.works:
        outcome = f"{duration(design.time_us)}, {design.load:.0%} of the budget"
        outcome += f", passed {report.verified_by}" if report.verified_by else ""
        outcome += "  <- best" if design in search.front()[:1] else ""
    else:
        outcome = f"{report.status}: {report.error or 'its latency is unknown':.110}"
    line = printable(f"{len(search.designs):4}  {knobs}  {outcome}")
    click.secho(line, err=True, dim=not design.feasible)


def _front(space: Space, designs: Sequence[Candidate]) -> list[str]:
    rows = [
        [*space.knobs, "time", "cycles", "DSP", "BRAM", "LUT", "FF", "URAM", "budget", "passed"]
    ]
    for design in designs:
        report = design.report
        counts = (getattr(report, key) for key in ("latency_cycles", *RESOURCES))
        figures = [duration(design.time_us), *(f"{count or 0:,}" for count in counts)]
        rows.append([*design.point, *figures, f"{design.load:.0%}", report.verified_by or ""])
    return table(rows, ">" * len(rows[0]))
