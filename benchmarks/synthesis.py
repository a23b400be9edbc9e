"""The time and memory that the synth stage takes on generated Verilog.

    python benchmarks/synthesis.py [draft] [parallel]

Each row is one whole `attnsim run --stages synth`, and the longest module that it generated.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
DESIGNS = {
    "draft": (HERE / "kernels/qwen3_first_draft.cpp", "qwen3_tiny"),
    "parallel": (
        HERE.parent / "hls/kernels/qwen3_parallel.cpp",
        "full_attention_qwen306b_p2_seq128",
    ),
}


def measure(name: str, folder: Path) -> str:
    kernel, workload = DESIGNS[name]
    command = [sys.executable, "-m", "attnsim", "run", str(kernel), "--workload", workload]
    child = subprocess.Popen(
        [*command, "--stages", "synth", "--out", str(folder)], stdout=subprocess.DEVNULL
    )
    _, _, usage = os.wait4(child.pid, 0)
    report = json.loads((folder / "report.json").read_text())
    modules = (file for file in folder.glob("rtl/*.sv") if not file.name.startswith("attnsim_"))
    lines, longest = max((file.read_text().count("\n"), file.stem) for file in modules)
    seconds, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    return (
        f"{name}: {seconds:.0f} processor seconds, {gigabytes:.2f} GB at the peak\n"
        f"  the longest module is {longest}, of {lines:,} lines\n"
        f"  {report['figures'].get('yosys') or report['error']}"
    )


def main() -> None:
    for name in sys.argv[1:] or DESIGNS:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(name, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
