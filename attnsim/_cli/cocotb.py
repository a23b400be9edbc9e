"""`attnsim cocotb`."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from attnsim import _evaluate
from attnsim._cli import flags, show


@click.command("cocotb")
@flags.kernel
@click.option(
    "-m",
    "--module",
    "modules",
    metavar="NAME|FILE",
    multiple=True,
    envvar="COCOTB_TEST_MODULES",
    help="Test module.  [default: $COCOTB_TEST_MODULES, or else the workload's stimuli]",
)
@click.option("--sim", "simulator", metavar="verilator|icarus", help="[default: verilator]")
@click.option("--seed", metavar="N", help="Of the stimuli and the stalls.  [default: 0]")
@click.option("--stalls", metavar="P", help="Chance that a port stalls in a cycle.  [default: 0]")
@click.option("--max-cycles", metavar="N", default="1000000", show_default=True, help="Of a call.")
@click.option("--waves", is_flag=True, help="Write waves.fst in the build folder.")
@click.option("--internals", is_flag=True, help="Let tests reach inner signals under Verilator.")
@click.option("--build-dir", metavar="DIR", default="sim_build", show_default=True)
def command(
    modules: tuple[str, ...], waves: bool, internals: bool, build_dir: str, **options: Any
) -> None:
    """Run your own cocotb tests on a design's pins.

    KERNEL is anything that `attnsim run` takes. Tests call it through attnsim.cocotb.Bench, or
    drive its pins themselves. The results go to results.xml.
    """

    names = [name for module in modules for name in re.split(r",\s*", module) if name]
    inputs = [*_evaluate.named_inputs(options), *names]
    folder, built = Path(build_dir).resolve(), []
    with show.progress() as on_progress:
        report = _evaluate.run_session(
            _evaluate.with_defaults(on_progress=on_progress, stages="cosim", **options),
            lambda session: built.append(
                _evaluate.build_own_tests(session, folder, inputs, waves=waves, internals=internals)
            ),
        )
    for diagnostic in report.diagnostics:
        if diagnostic.severity == "error":
            click.echo(f"error: {diagnostic}", err=True)
    if not built:
        sys.exit(report.exit_status)
    sys.exit(0 if _evaluate.run_own_tests(built[0], names, waves=waves) else 1)
