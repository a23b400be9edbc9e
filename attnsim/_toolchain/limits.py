"""How much of the machine one run of a tool may take."""

import functools
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from attnsim._core import KernelError, UsageError

MIB = 1 << 20
GIB = 1 << 30
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")

_MEMORY_SETTING = "ATTNSIM_MEMORY_GB"

#: For `run_tool`. Honest macros expand in far less, so one that explodes is refused in seconds.
PREPROCESSING: dict[str, Any] = {"cpu_s": 5, "memory_bytes": GIB, "output_bytes": 64 * MIB}

Exceeded = Literal["time", "memory", "processes", "output", "disk"]


def positive_setting(name: str, default: float, unit: str) -> float:
    """The number in an environment variable."""
    text = os.environ.get(name) or str(default)
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise UsageError("usage", f"{name} is {text!r}, but must be {unit}, above 0")


def explosion(exceeded: Exceeded, file: str | None) -> KernelError:
    """The error for a preprocessor that passed one of the caps in `PREPROCESSING`."""
    cause = Limits(**PREPROCESSING).passed("the preprocessor", exceeded)
    hint = "Look for macros that each repeat another many times, or a file that includes itself."
    return KernelError("limit", cause, file=file, hint=hint)


def resident_bytes(process: int | str = "self") -> int:
    """The memory that one process holds, or 0 where there is no /proc to tell."""
    with suppress(OSError):
        return int(Path(f"/proc/{process}/statm").read_bytes().split()[1]) * PAGE_BYTES
    return 0


def _memory_cap() -> int:
    # Half, since a simulator and Yosys run side by side.
    default = min(8, _machine_bytes() / 2 / GIB)
    return int(positive_setting(_MEMORY_SETTING, default, "a number of GiB") * GIB)


@functools.cache
def _machine_bytes() -> int:
    """The machine's memory, or the container's if that is less."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * PAGE_BYTES]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_bytes()))
    return min(sizes)


@dataclass(frozen=True)
class Limits:
    """Caps on one run of a tool, children included. The last three hold only in the sandbox."""

    output_bytes: int = 64 * MIB
    #: Resident memory, so address space that is only reserved costs nothing.
    memory_bytes: int = field(default_factory=_memory_cap)
    #: Processor time, which a busy machine does not use up.
    cpu_s: float = math.inf
    disk_bytes: int = 4 * GIB
    files: int = 20_000
    processes: int = 128

    def passed(self, name: str, exceeded: Exceeded) -> str:
        """A sentence that says which cap the program `name` passed."""
        cap = {
            "time": f"{self.cpu_s:g} s",
            "memory": f"{self.memory_bytes / GIB:.3g} GiB",
            "output": f"{self.output_bytes / MIB:g} MiB",
            "disk": f"{self.disk_bytes / GIB:.3g} GiB or {self.files:,} files",
            "processes": str(self.processes),
        }[exceeded]
        return f"{name} passed its {exceeded} limit of {cap}"

    def error(self, name: str, exceeded: Exceeded) -> KernelError:
        """The same as a `limit` error, with the way to raise the cap if there is one."""
        hint = f"Use a smaller design, or set {_MEMORY_SETTING} to a larger number of GiB."
        message = self.passed(name, exceeded)
        return KernelError("limit", message, hint=hint if exceeded == "memory" else None)
