"""How long a user waits for attnsim, beside the least that the job could take.

    python benchmarks/turnaround.py [KERNEL.cpp ...]

`estimate` stands beside `clang++ -O2 -c`. `estimate,csim` stands beside building the kernel with
-O2, running it on the same stimuli, and running the golden model on them. Times are wall clock, the
best of several, with the result cache off. Kernels take the default workload, as pointers or arrays.
Run it on a quiet machine.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from attnsim._frontend import parse
from attnsim._paths import data_dir
from attnsim._project import Sources
from attnsim._spec import load_workload
from attnsim._toolchain import tool
from attnsim._trial import Trial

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
from attnsim._golden import make_cases
from attnsim._spec import load_workload
for case in make_cases(load_workload()):
    case.expected
"""


def seconds(command: Sequence[str | Path], folder: Path) -> float:
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    return min(times)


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
    for stages, ours, least in (
        ("estimate", estimate, compiling),
        ("estimate,csim", checked, plain),
    ):
        print(f"| {source.name} | {stages} | {ours:.2f} | {least:.2f} | {ours / least:.2f} |")


def main() -> None:
    # The plain build keeps the kernel's arrays on its stack.
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20 if hard < 0 else hard, hard))
    shipped = [data_dir("hls") / "kernels" / f"qwen3_{n}.cpp" for n in ("starter", "parallel")]
    print("| Kernel | Stages | attnsim, s | Beside, s | Ratio |\n|---|---|---|---|---|")
    for source in [Path(name).resolve() for name in sys.argv[1:]] or shipped:
        with tempfile.TemporaryDirectory() as folder:
            measure(source, Path(folder))


if __name__ == "__main__":
    main()
