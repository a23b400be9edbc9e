"""Turning an exception that nobody expected into a diagnostic."""

import os
import traceback
from pathlib import Path

from attnsim._core.diagnostics import InternalError


def internal_error(error: Exception) -> InternalError:
    if os.environ.get("ATTNSIM_DEBUG"):
        traceback.print_exception(error)
    frames = traceback.extract_tb(error.__traceback__)
    package = Path(__file__).parents[1]
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(package)]
    place = ""
    if ours:
        place = f" in {Path(ours[-1].filename).relative_to(package.parent)}:{ours[-1].lineno}"
    return InternalError(
        "internal",
        f"attnsim failed{place}: {type(error).__name__}: {error}",
        hint="This is attnsim's fault. Please report it with the input, and with the trace that "
        "ATTNSIM_DEBUG=1 prints.",
    )
