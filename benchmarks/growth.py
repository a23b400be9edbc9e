"""How attnsim's time and memory grow with ten times the source.

    python benchmarks/growth.py [--compile] [--scale FACTOR] [KIND ...]

Each figure is of one whole `attnsim estimate --no-cache`, or of `attnsim compile`, with the tools
that it starts. The last column leaves out start-up, which is timed on the smallest such kernel.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from stopwatch import Cost, cost_of

MOST_GROWTH = 15


def each(count: int, line: str) -> str:
    """The line so many times, with `@` for its number and `$` for the next."""
    return "".join(line.replace("@", str(n)).replace("$", str(n + 1)) + "\n" for n in range(count))


def on_a_row(body: str, cells: int = 64, before: str = "", partition: str = "") -> str:
    pragma = f"#pragma HLS ARRAY_PARTITION variable=row {partition}\n" if partition else ""
    return f"""{before}
void top(const float in[{cells}], float out[{cells}], const int at[{cells}], int mode) {{
  float row[{cells}];
{pragma}  for (int i = 0; i < {cells}; i++) row[i] = in[i];
{body}
  for (int i = 0; i < {cells}; i++) out[i] += row[i];
}}
"""


def unrolled(statement: str, partition: str, cells: int) -> str:
    body = f"""for (int step = 0; step < 8; step++) {{
#pragma HLS PIPELINE
  float gain = in[step], sum = 0;
  for (int i = 0; i < {cells}; i++) {statement}
  out[step] = sum;
}}"""
    return on_a_row(body, cells, partition=partition)


def processes(count: int) -> str:
    return f"""#include <hls_stream.h>
static void relay(hls::stream<int>& from, hls::stream<int>& to, int offset) {{
  for (int i = 0; i < 64; i++) to.write(from.read() + offset);
}}
void top(hls::stream<int>& link0, hls::stream<int>& link{count}) {{
#pragma HLS DATAFLOW
{each(count - 1, "hls::stream<int> link$;")}{each(count, "relay(link@, link$, @);")}}}
"""


SCALE = "for (int i = 0; i < 64; i++) row[i] = row[i] * @.25f + 3;"
SHIFT = "static void shift(float row[64], int by) { for (int i = 0; i < 64; i++) row[i] += by; }"
UPDATE = "row[i] = row[i] * gain + 3;"

#: For each kind, the smaller size, and a kernel of any size.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "loops": (50, lambda n: on_a_row(each(n, SCALE))),
    "functions": (
        50,
        lambda n: on_a_row(
            each(n, "scale@(row);"),
            before=each(n, f"static void scale@(float row[64]) {{ {SCALE} }}"),
        ),
    ),
    "calls": (50, lambda n: on_a_row(each(n, "shift(row, @);"), before=SHIFT)),
    "processes": (50, processes),
    "stores": (400, lambda n: on_a_row(each(n, "out[@] = row[@ % 8];"), n + 8)),
    "branches": (100, lambda n: on_a_row(each(n, "if (mode < @) row[0] = $; else") + ";")),
    "loops_in_branches": (50, lambda n: on_a_row(each(n, f"if (mode < @) {SCALE} else") + ";")),
    "lanes": (800, partial(unrolled, UPDATE, "complete")),
    "unrolled_sum": (400, partial(unrolled, "sum += row[i] * gain;", "complete")),
    "unrolled_ram": (450, partial(unrolled, UPDATE, "")),
    "unrolled_banks": (400, partial(unrolled, UPDATE, "cyclic factor=2")),
    "unrolled_scatter": (200, partial(unrolled, "row[at[i]] = gain;", "")),
}


def measure(source: str, compiles: bool) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        kernel = Path(folder, "kernel.cpp")
        kernel.write_text(source, encoding="utf-8")
        action = ["compile", "--out", f"{folder}/rtl"] if compiles else ["estimate", "--no-cache"]
        return cost_of([sys.executable, "-m", "attnsim", *action, str(kernel)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--compile", action="store_true", help="write Verilog, and do not estimate")
    parser.add_argument("--scale", type=int, default=1, help="multiply every size by this")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"no kind is called {min(unknown)}; choose from {', '.join(KINDS)}")
    start_up = measure(on_a_row(""), options.compile).seconds
    print(f"{'kind':18}{'N':>6}{'at N':>17}{'at 10 N':>17}{'time':>7}{'memory':>7}{'own time':>9}")
    worst = 0.0
    for name in options.kinds or KINDS:
        size, kernel = KINDS[name][0] * options.scale, KINDS[name][1]
        few, many = (measure(kernel(count), options.compile) for count in (size, 10 * size))
        time, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
        # Less than this is lost in the noise of start-up.
        is_measurable = few.seconds > 1.2 * start_up
        own = (
            f"{(many.seconds - start_up) / (few.seconds - start_up):.1f}" if is_measurable else "-"
        )
        costs = "".join(f"{cost.seconds:7.2f} s{cost.megabytes:5.0f} MB" for cost in (few, many))
        print(f"{name:18}{size:6}{costs}{time:7.1f}{memory:7.1f}{own:>9}", flush=True)
        worst = max(worst, time, memory)
    if worst > MOST_GROWTH:
        sys.exit(f"ten times the source took {worst:.1f} times as much; {MOST_GROWTH} is the most")


if __name__ == "__main__":
    main()
