"""`attnsim compile`: a kernel's Verilog, in a folder that `run` takes."""

from dataclasses import replace

from attnsim._core.diagnostics import UsageError
from attnsim._evaluate import artifacts, figures, hls
from attnsim._evaluate.inputs import open_inputs
from attnsim._evaluate.session import Session


def write_folder(session: Session) -> None:
    """Compile a kernel, and leave its Verilog among the run's files."""
    if open_inputs(session):
        raise UsageError("usage", "this is Verilog already; `attnsim run` takes it as it is")
    settings, kernel = hls.read(session)
    if session.out:
        artifacts.claim_verilog(session.out, ".", kernel.top)
    with figures.deriving(session, settings.device, None):
        design = hls.schedule(session, settings, kernel)
        if fault := hls.estimate(session, settings, design):
            session.note(replace(each, severity="warning") for each in fault.diagnostics)
        hls.write_rtl(session, settings, design, session.artifacts)
