"""How long a user waits for the cosim verdict on `qwen3_parallel`.

    python benchmarks/verdicts.py [ANOTHER/bin/attnsim]

The times are of a first verdict on `qwen3_tiny`, a second after one function has been edited, a
third that finds its whole simulator built, and a verdict at full size. Another installation, such
as an earlier release, does the same, with one stimulus at full size. Times are of the wall clock,
so they need a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from attnsim._core import data_dir

KERNEL = data_dir("hls") / "kernels" / "qwen3_parallel.cpp"
TINY = ("--workload", "qwen3_tiny")


def seconds(command: Sequence[str], source: str, *options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.cpp").write_text(source)
        began = time.monotonic()
        argv = [*command, "run", "kernel.cpp", *options]
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)
        return time.monotonic() - began


def unseen_kernel() -> str:
    """With a top of its own name, so that no cache has it."""
    return KERNEL.read_text().replace("qwen3_attention(", f"top_{os.urandom(4).hex()}(")


def measure(command: Sequence[str], *stimuli: str) -> str:
    seconds(command, unseen_kernel(), *TINY)  # builds what all designs share
    first = unseen_kernel()
    edited = first.replace("PIPELINE II=ROW_II", "PIPELINE II=16", 1)
    times = [seconds(command, source, *TINY) for source in (first, edited)]
    times.append(seconds(command, edited, *TINY, "--no-cache"))
    times.append(seconds(command, unseen_kernel(), *stimuli))
    return "first {:.1f} s, edited {:.1f} s, built {:.1f} s, full size {:.1f} s".format(*times)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("this attnsim:", measure([sys.executable, "-m", "attnsim"]), flush=True)
    for other in sys.argv[1:]:
        print("the other:", measure([other], "--case", "typical"))
