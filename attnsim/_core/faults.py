"""Turning an exception that nobody expected into a diagnostic."""

import errno
import os
import re
import traceback
from pathlib import Path

from attnsim._core.diagnostics import AttnsimError, InternalError, UsageError

#: What the system answers when it has run out of memory, disk, files or processes.
SHORTAGES = (
    *(errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO),
    *(errno.EMFILE, errno.ENFILE, errno.EAGAIN),
)
_SHORTAGE = re.compile(
    "|".join(map(os.strerror, SHORTAGES))
    + r"|LLVM ERROR: out of memory|std::bad_alloc|memory exhausted|Out of memory[!.]|MemoryError"
    r"|ran out of memory|failed to map segment|Cannot fork|can't start new thread"
)


def shortage(name: str, said: str) -> UsageError | None:
    """The error for a program whose words show that the machine ran out of something."""
    if not (found := _SHORTAGE.search(said)):
        return None
    return UsageError(
        "limit",
        f"the machine could not serve {name}: {found[0].replace('MemoryError', 'out of memory')}",
        hint="Check the free memory, the free space in TMPDIR and the cache, and `ulimit -a`.",
    )


def explained(error: Exception) -> AttnsimError:
    """One with no diagnostics is attnsim's own fault, unless the machine ran out of something."""
    if isinstance(error, AttnsimError):
        return error
    if lack := shortage("attnsim", f"{type(error).__name__}: {error} {error.__context__}"):
        return lack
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
