"""What kind of design the named files hold, once zips are unpacked and folders looked into."""

from dataclasses import replace

from attnsim._evaluate.artifacts import design_files
from attnsim._evaluate.session import Session
from attnsim._simulate import files_under, select_design


def open_inputs(session: Session) -> bool:
    """Leave the design's own files and binding file in the options, and say if it is RTL."""
    options = session.options
    chosen = select_design(options.kernel, options.bind, session.work_dir, options.root)
    bind, root = chosen.binding.document.file, chosen.root
    # An uploaded zip is the root of its own files, unless the binding file lies beside it.
    if bind and root and not bind.resolve().is_relative_to(root):
        root = options.root
    kernel = chosen.paths or options.kernel
    session.options = replace(options, kernel=kernel, bind=bind, root=root)
    inside = (file for path in kernel if path.is_dir() for file in files_under(path))
    session.protect([*kernel, bind, *design_files(inside)])
    return chosen.is_rtl
