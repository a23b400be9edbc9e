"""The `synth` stage, on the core that a simulation leaves free."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from attnsim import _estimate
from attnsim._core import Progress, Rtl
from attnsim._evaluate import figures
from attnsim._evaluate.session import Session
from attnsim._workloads import Device


@contextmanager
def synthesising(session: Session, rtl: Rtl, device: Device) -> Iterator[None]:
    """If the stage is asked for, run Yosys while the body runs, and record it afterwards."""

    def synthesise() -> "_estimate.Synthesis":

        with session.stage("synth") as folder:
            return _estimate.run_yosys(rtl, folder, uram=device.uram > 0)

    running = session.pool.start(synthesise) if "synth" in session.options.stages else None
    yield
    if running:
        session.progress(Progress("synth", detail="mapping to UltraScale+ with Yosys"))
        found = running.result()
        figures.record(session.report, "yosys", asdict(found.resources))
        session.note(found.diagnostics)
        session.finish("synth")
