"""How long a user waits for attnsim, beside the least that the job could take.

    python benchmarks/turnaround.py [KERNEL.cpp ...]

`estimate` stands beside `clang++ -O2 -c`. `estimate,csim` stands beside building the kernel with
-O2, running it on the same stimuli, and running the golden model on them. Times are the best of
three, with the result cache off. Kernels take the default workload, as pointers or arrays. The wall
clock needs a quiet machine. The timed commands do not inherit PYTHONDONTWRITEBYTECODE, so that a
checkout has its bytecode, as an install does.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attnsim._compiler import parse
from attnsim._core import Sources, data_dir
from attnsim._toolchain import tool
from attnsim._workloads import Trial, load_workload

REPEATS = 3
DRIVER = """
#include <cstdio>
#include <cstdlib>
#include "{source}"
static void *next(FILE *file, size_t bytes) {{
  void *data = aligned_alloc(64, bytes + 64);
  return fread(data, 1, bytes, file) == bytes ? data : nullptr;
}}
int main() {{
  auto *volatile kernel = {top};
  FILE *file = fopen("calls.bin", "rb");
  for (int call = 0; call < {calls}; call++) {{
    void *buffers[] = {{{loads}}};
    ((void (*)({types}))kernel)({values});
    for (void *buffer : buffers) free(buffer);
  }}
}}
"""
GOLDEN = """
from attnsim._workloads import load_workload, make_cases
for case in make_cases(load_workload()):
    case.expected
"""


def seconds(command: Sequence[str | Path], folder: Path) -> NDArray[np.float64]:
    """Of the wall clock, and of the processor."""
    times = []
    for _ in range(REPEATS):
        before = os.times()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        after = os.times()
        times.append((after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])))
    return np.min(times, axis=0)


def write_driver(source: Path, folder: Path) -> None:
    workload = load_workload()
    kernel = parse(Sources((source,), defines=workload.macros()), folder)
    calls = Trial(workload, kernel.arguments).calls()
    names = [argument.name for argument in kernel.arguments]
    with (folder / "calls.bin").open("wb") as file:
        file.writelines(call.buffers[name] for call in calls for name in names)
    driver = DRIVER.format(
        source=source,
        top=kernel.top,
        calls=len(calls),
        loads=", ".join(f"next(file, {len(calls[0].buffers[name])})" for name in names),
        types=", ".join("void *" for _ in names),
        values=", ".join(f"buffers[{index}]" for index in range(len(names))),
    )
    (folder / "driver.cpp").write_text(driver)


def measure(source: Path, folder: Path) -> None:
    attnsim = [sys.executable, "-m", "attnsim"]
    macros = [f"-D{name}={value}" for name, value in load_workload().macros().items()]
    clang = [tool("clang++"), "-O2", "-w", "-isystem", data_dir("hls") / "include", *macros]
    write_driver(source, folder)

    estimate = seconds([*attnsim, "estimate", source, "--no-cache"], folder)
    compiling = seconds([*clang, "-c", source], folder)
    checked = seconds([*attnsim, "run", source, "--stages", "estimate,csim", "--no-cache"], folder)
    steps = ([*clang, "driver.cpp"], ["./a.out"], [sys.executable, "-c", GOLDEN])
    plain = sum(seconds(step, folder) for step in steps)
    rows = {"estimate": (estimate, compiling), "estimate,csim": (checked, plain)}
    for stages, pair in rows.items():
        cells = [f"{a:.2f} / {b:.2f} = {a / b:.2f}" for a, b in zip(*pair, strict=True)]
        print(f"| {source.name} | {stages} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # The plain build keeps the kernel's arrays on its stack.
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20 if hard < 0 else hard, hard))
    shipped = [data_dir("hls") / "kernels" / f"qwen3_{n}.cpp" for n in ("starter", "parallel")]
    print("| Kernel | Stages | Wall clock, s | Processor, s |\n|---|---|---|---|")
    for source in [Path(name).resolve() for name in sys.argv[1:]] or shipped:
        with tempfile.TemporaryDirectory() as folder:
            measure(source, Path(folder))


if __name__ == "__main__":
    main()
