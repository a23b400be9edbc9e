"""What csim's checks cost: its processor time against the same source built plainly.

    python benchmarks/csim_overhead.py

Both sides are built with -O2 for this host and read the same inputs; building is timed apart.
Times are the best of five. Run it on a quiet machine.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from stopwatch import best_seconds

from attnsim._compiler import Kernel, parse
from attnsim._core import Call, Sources, data_dir
from attnsim._simulate import build_csim, execute_csim, guard
from attnsim._toolchain import run_tool, tool
from attnsim._workloads import DEFAULT_WORKLOAD, Trial, load_workload

CALLS = 3
REPEATS = 5
# Products of the size of the layer's Q projection, in the ways that people write them.
PRODUCTS = {
    "dot products": """
        for (int t = 0; t < 128; t++) for (int o = 0; o < 2048; o++) {
          float sum = 0;
          for (int i = 0; i < 1024; i++) sum += x[t * 1024 + i] * w[o * 1024 + i];
          out[t * 2048 + o] = sum;
        }""",
    "row updates": """
        for (int t = 0; t < 128; t++) {
          float sums[2048] = {};
          for (int i = 0; i < 1024; i++) for (int o = 0; o < 2048; o++)
            sums[o] += x[t * 1024 + i] * w[i * 2048 + o];
          __builtin_memcpy(out + t * 2048, sums, sizeof sums);
        }""",
    "sizes as arguments": """
        for (int t = 0; t < 128; t++) {
          for (int o = 0; o < n; o++) out[t * n + o] = 0;
          for (int i = 0; i < n / 2; i++) for (int o = 0; o < n; o++)
            out[t * n + o] += x[t * (n / 2) + i] * w[i * n + o];
        }""",
    "triangles": """
        for (int t = 0; t < 128; t++) {
          float sums[2048] = {};
          for (int i = 0; i < 1024; i++) for (int o = 0; o <= i + 8 * t; o++)
            sums[o] += x[t * 1024 + i] * w[i * 2048 + o];
          __builtin_memcpy(out + t * 2048, sums, sizeof sums);
        }""",
    "unrolled tiles": """
        for (int t = 0; t < 128; t += 4) for (int o = 0; o < 2048; o += 16) {
          float sums[4][16] = {};
          for (int i = 0; i < 1024; i++) for (int r = 0; r < 4; r++) for (int c = 0; c < 16; c++)
            sums[r][c] += x[(t + r) * 1024 + i] * w[o * 1024 + i * 16 + c];
          for (int r = 0; r < 4; r++) for (int c = 0; c < 16; c++)
            out[(t + r) * 2048 + o + c] = sums[r][c];
        }""",
    "one flat loop": """
        float sums[8] = {};
        for (int step = 0; step < 128 * 2048 * 128; step++) {
          int t = step / (2048 * 128), o = step / 128 % 2048, i = step % 128 * 8;
          for (int c = 0; c < 8; c++)
            sums[c] = (i ? sums[c] : 0) + x[t * 1024 + i + c] * w[o * 1024 + i + c];
          if (i == 1016) {
            out[t * 2048 + o] = 0;
            for (int c = 0; c < 8; c++) out[t * 2048 + o] += sums[c];
          }
        }""",
    "moving pointers": """
        for (int t = 0; t < 128; t++, out += 2048) {
          const float *weight = w;
          __builtin_memset(out, 0, 2048 * sizeof *out);
          for (int i = 0; i < 1024; i++, x++)
            for (float *sum = out; sum != out + 2048;) *sum++ += *x * *weight++;
        }""",
}
DRIVER = """
#include <cstdio>
#include <cstdlib>
#include "{source}"
static void *load(const char *name, size_t bytes) {{
  void *data = aligned_alloc(64, bytes + 64);
  fread(data, 1, bytes, fopen(name, "rb"));
  return data;
}}
int main() {{
  auto *volatile kernel = {top};
  for (int call = 0; call < {calls}; call++) ((void (*)({types}))kernel)({values});
}}
"""


def plain_seconds(source: Path, kernel: Kernel, call: Call, folder: Path) -> float:
    types, values = [], []
    for argument in kernel.arguments:
        data = call.buffers[argument.name]
        (folder / argument.name).write_bytes(data)
        is_scalar = argument.kind == "scalar"
        types.append("int" if is_scalar else "void *")
        loaded = f'load("{argument.name}", {len(data)})'
        values.append(f"*(int *){loaded}" if is_scalar else loaded)
    driver = DRIVER.format(
        source=source, top=kernel.top, calls=CALLS, types=",".join(types), values=",".join(values)
    )
    (folder / "plain.cpp").write_text(driver)
    flags = ["-O2", "-march=native", "-ffp-contract=off", "-w"]
    built = run_tool([tool("clang++"), *flags, "plain.cpp"], cwd=folder, timeout_s=120)
    assert built.returncode == 0, built.stderr

    def run() -> None:
        command = ["/bin/sh", "-c", "ulimit -s 262144 && exec ./a.out"]
        assert run_tool(command, cwd=folder, timeout_s=600).returncode == 0

    return best_seconds(run, REPEATS)


def subjects(folder: Path) -> Iterator[tuple[str, Path, Kernel, Call]]:
    random = np.random.default_rng(0)
    sizes = {"x": 128 * 1024, "w": 2048 * 1024, "out": 128 * 2048}
    buffers = {name: random.random(size, np.float32).tobytes() for name, size in sizes.items()}
    call = Call(buffers | {"n": np.int32(2048).tobytes()}, {"out": ((0, 4 * sizes["out"]),)})
    source = folder / "product.cpp"
    for name, body in PRODUCTS.items():
        source.write_text(f"void top(const float *x, const float *w, float *out, int n) {{{body}}}")
        yield name, source, parse(Sources((source,)), folder), call
    source = data_dir("hls") / "kernels" / "qwen3_starter.cpp"
    kernel = parse(Sources((source,)), folder)
    trial = Trial(load_workload(DEFAULT_WORKLOAD), kernel.arguments, case="typical")
    yield source.name, source, kernel, trial.calls()[0]


def measure(name: str, source: Path, kernel: Kernel, call: Call, folder: Path) -> str:
    # The plain build reads its inputs for every call. Given the same objects, csim would not.
    calls = [
        replace(call, buffers={name: bytes(bytearray(data)) for name, data in call.buffers.items()})
        for _ in range(CALLS)
    ]
    module = guard(kernel, calls, steps=1 << 32, concurrent=False).module(exact=False)
    building = best_seconds(lambda: build_csim(module, folder / "native"), REPEATS)

    def run() -> None:
        built = folder / "native" / "kernel"
        result = execute_csim(lambda: built, kernel.parameters, calls, folder, 600)
        assert isinstance(result, list), result

    checked, plain = best_seconds(run, REPEATS), plain_seconds(source, kernel, call, folder)
    figures = f"{building:.2f} | {checked / CALLS:.3f} | {plain / CALLS:.3f}"
    return f"| {name} | {figures} | {checked / plain:.2f} |"


def main() -> None:
    print("| Kernel | Build, s | csim, s a call | Plain, s a call | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for subject in subjects(Path(name)):
            print(measure(*subject, Path(name)), flush=True)


if __name__ == "__main__":
    main()
