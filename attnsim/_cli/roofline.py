"""`attnsim roofline`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

from attnsim import _evaluate, _studies, _workloads
from attnsim._core import OutputFiles, UsageError
from attnsim._evaluate import printable, table


def _sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    if text is not None and not re.fullmatch(r"[0-9]{1,10}(\s*,\s*[0-9]{1,10})*", text.strip()):
        raise click.BadParameter("give whole numbers with commas between, such as 1,8,64.")
    return sorted({int(size) for size in text.split(",")}) if text else []


@click.command("roofline")
@click.argument("reports", nargs=-1, metavar="[REPORT]...")
@click.option("--device", metavar="NAME|PART|FILE", help="[default: the first report's, or u280]")
@click.option("--format", metavar="NAME", help="[default: the first report's, or float32]")
@click.option("--clock", metavar="NS", help="[default: the first report's, or 4]")
@click.option("-w", "--workload", metavar="NAME|FILE", help="Gives the sweeps their shapes.")
@click.option("--batch", callback=_sizes, metavar="N,N...", help="Batch sizes to sweep.")
@click.option("--seq-len", callback=_sizes, metavar="N,N...", help="Sequence lengths to sweep.")
@click.option("--gpu", multiple=True, metavar="FILE", help="GPU measurements to overlay.")
@click.option(
    "--out", type=Path, metavar="FILE.svg", help="[default: roofline.svg, but for --json]"
)
@click.option("--json", "as_json", is_flag=True, help="Print every point as JSON, and no more.")
def command(
    reports: tuple[str, ...],
    device: str | None,
    format: str | None,
    clock: str | None,
    workload: str | None,
    batch: list[int],
    seq_len: list[int],
    gpu: tuple[str, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Plot designs under a device's roof, and sweep projections, prefill and decode.

    A REPORT is the JSON of `attnsim run`, or the folder that its --out made.
    """
    if out is not None and out.suffix.lower() != ".svg":
        raise click.BadParameter("the plot is SVG, so its name ends in .svg.", param_hint="--out")
    if out is None and not as_json:
        out = Path("roofline.svg")
    outputs = OutputFiles(out, inputs=[*reports, *gpu, device, workload])
    designs = [(name, _evaluate.Report.load(name)) for name in reports]
    for name, report in designs:
        if not (report.flop and report.objective_us):
            click.echo(f"warning: {name} has no latency on a workload, so it is left out", err=True)
    study = _studies.roofline(
        designs,
        device=device,
        format=format,
        clock=None if clock is None else _evaluate.parse_clock(clock),
        workload=workload,
        batches=batch,
        lengths=seq_len,
        gpu={name: _read(name) for name in gpu},
    )
    if out is not None:
        outputs.write({out: study.to_svg().encode()})
    if as_json:
        click.echo(json.dumps(study.to_dict(), indent=2))
    else:
        click.echo(printable("\n".join([*_summary(study, every=bool(batch)), f"Wrote {out}."])))


def _read(name: str) -> bytes:
    try:
        with Path(name).open("rb") as stream:
            return stream.read(_studies.MAX_GPU_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError("usage", f"cannot read: {error.strerror}.", file=name) from None


def _summary(study: _studies.Roofline, *, every: bool) -> Iterator[str]:
    roof = _workloads.Roof(study.peak_gflops, study.peak_gbps)
    yield (
        f"{study.device} in {study.format} at {study.clock_ns:g} ns: "
        f"{roof.peak_gflops:,.0f} GFLOP/s and {roof.peak_gbps:,.0f} GB/s, "
        f"which meet at {roof.ridge:.3g} FLOP per byte.\n"
    )
    figures = ["FLOP/byte", "time", "GFLOP/s", "GB/s"]
    if designs := [point for point in study.points if point.source == "design"]:
        rows = [[point.label, point.series, *_figures(point)] for point in designs]
        yield from table([["design", "workload", *figures], *rows], "<<>>>>")
        yield ""
    for source, title in (("bound", f"The least time on {study.device}"), ("gpu", "GPU, measured")):
        points = [point for point in study.points if point.source == source]
        if not every:  # the plot and the JSON have the batches between
            points = [point for point in points if _is_end(point, points)]
        rows = [
            [
                point.series + " (mean length)" * point.approximate,
                *map(str, (point.shape.heads, point.shape.seq_len, point.batch)),
                *_figures(point),
                "" if source == "gpu" else "memory" if point.intensity < roof.ridge else "compute",
            ]
            for point in points
            if point.shape
        ]
        if rows:
            header = ["", "heads", "seq", "batch", *figures, "" if source == "gpu" else "bound by"]
            yield from [title, *table([header, *rows], "<>>>>>>><"), ""]


def _is_end(point: _studies.Point, points: list[_studies.Point]) -> bool:
    batches = [p.batch or 1 for p in points if (p.series, p.shape) == (point.series, point.shape)]
    return point.batch in (min(batches), max(batches))


def _figures(point: _studies.Point) -> list[str]:
    rates = (point.intensity, point.gflops, point.gbps)
    intensity, gflops, gbps = (f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}" for rate in rates)
    return [intensity, _studies.seconds(point.seconds), gflops, gbps]
