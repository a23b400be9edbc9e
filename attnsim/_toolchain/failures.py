"""Telling a tool that the machine has failed from a tool that has refused its input."""

import re
import signal

from attnsim._core import UsageError, shortage
from attnsim._toolchain.process import ToolResult

#: No fault in a program raises these: they come from a user, a scheduler or the kernel's limits.
_STOPS = (
    *(signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT),
    *(signal.SIGXCPU, signal.SIGXFSZ),
)
# How clang, g++, Verilator's wrapper, Yosys (of ABC) and a shell report the death of a child.
_CHILD_STOPPED = re.compile(
    r"unable to execute command: (Killed|Terminated|Hangup|Interrupt|[\w ]+ limit exceeded)"
    r"|(Killed|Terminated) signal terminated|threw signal (1|2|3|9|15|24|25)\b"
    r"|return code (137|143)\b|^(Killed|Terminated)$",
    re.MULTILINE,
)
_CRASH = re.compile(
    r"PLEASE submit a bug report|failed due to signal|threw signal|Verilator internal fault"
    r"|Verilator aborted|error while loading shared libraries|symbol lookup error"
    r"|unable to execute command|Exec format error|Permission denied$",
    re.MULTILINE,
)
# An `#error`, a `$fatal` or a quoted line of source may hold any of the words above.
_USERS_WORDS = re.compile(r"^(.*:\d+:\d+: (error|warning|note): |%.*:\d+:| *\d+ \| ).*", re.M)


def machine_failure(name: str, result: ToolResult) -> UsageError | None:
    """The error for a tool that was killed, or that the machine could not serve."""
    if result.returncode == 0:
        return None
    said = _USERS_WORDS.sub("", result.stderr)
    if lack := shortage(name, said):
        return lack
    stop = next((each for each in _STOPS if result.returncode in (-each, 128 + each)), None)
    if stop or _CHILD_STOPPED.search(said):
        return UsageError(
            "limit",
            f"{name} was stopped from outside, by {stop.name if stop else 'a signal'}",
            hint="The machine may be short of memory, or have a `ulimit` set. Run it again.",
        )
    return None


def has_crashed(result: ToolResult) -> bool:
    """Whether a tool that failed broke down or could not start, and did not judge its input."""
    said = _USERS_WORDS.sub("", result.stderr)
    return not 0 < result.returncode < 126 or bool(_CRASH.search(said))
