"""Whether a run is of Verilog or of C++."""

from dataclasses import replace

from attnsim._evaluate.session import Session
from attnsim._rtl.selection import Selection, select


def choose(session: Session) -> Selection:
    """Where a folder or a zip holds C++, the session's options then name its files."""
    options = session.options
    chosen = select(options.kernel, options.bind, session.work_dir, options.root)
    if not chosen.is_rtl and any(p.is_dir() or p.suffix.lower() == ".zip" for p in options.kernel):
        bind = chosen.binding.document.file
        session.options = replace(options, kernel=chosen.paths, bind=bind, root=chosen.root)
    return chosen
