"""`attnsim compile`: a kernel's Verilog, in a folder that `run` takes."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from attnsim._compiler import Design, Dump, Kernel
from attnsim._core import OutputFolder, UsageError
from attnsim._evaluate import artifacts, figures, hls
from attnsim._evaluate.costing import Costing
from attnsim._evaluate.inputs import open_inputs
from attnsim._evaluate.session import Session
from attnsim._evaluate.settings import Settings


def write_folder(session: Session, dump_dir: Path | None = None) -> None:
    """Compile a kernel, and leave its Verilog among the run's files."""
    if open_inputs(session):
        raise UsageError("usage", "this is Verilog already; `attnsim run` takes it as it is")
    settings, kernel = hls.read(session)
    if session.out:
        artifacts.claim_verilog(session.out, ".", kernel.top)
    with figures.deriving(session, settings.device, None):
        if dump_dir:
            design = _schedule_and_dump(session, settings, kernel, dump_dir)
        else:
            design = hls.schedule(session, settings, kernel)
        with Costing(session, settings) as costing:
            if fault := costing.estimate(design):
                session.note(replace(each, severity="warning") for each in fault.diagnostics)
            hls.write_rtl(session, settings, design, session.artifacts)


def _schedule_and_dump(session: Session, settings: Settings, kernel: Kernel, path: Path) -> Design:
    """A compile that fails still leaves the stages that it came through."""
    dump, folder = Dump(), OutputFolder(path, "dump", settings.sources.files)
    folder.check(folder.written)
    try:
        design = hls.schedule(session, settings, kernel, dump.after_pass)
        dump.add_design(design)
    finally:
        texts = {path / name: text.encode(errors="replace") for name, text in dump.files.items()}
        folder.write(texts, stale=folder.written)
    return design
