"""How the compiler's time and memory grow with ten times the lanes.

    python benchmarks/lane_scaling.py [LANES]

Each row is one whole `attnsim compile`. A single lane shows how much of that is start-up.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

KERNEL = """
void product(const float left[1024], const float right[64][LANES], float out[16][LANES]) {
#pragma HLS ARRAY_PARTITION variable=right type=complete dim=2
#pragma HLS ARRAY_PARTITION variable=out type=complete dim=2
  for (int k = 0; k < 64; k++) {
    for (int row = 0; row < 16; row++) {
#pragma HLS PIPELINE II=1
      for (int n = 0; n < LANES; n++) out[row][n] += left[16 * k + row] * right[k][n];
    }
  }
}
"""


def cost(folder: Path, lanes: int) -> tuple[float, float]:
    """Processor seconds, and peak megabytes."""
    command = [sys.executable, "-m", "attnsim", "compile", "kernel.cpp", "--flow", "ip"]
    command += ["-D", f"LANES={lanes}", "--out", f"rtl{lanes}"]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"the compile failed at {lanes} lanes")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    lanes = int(sys.argv[1]) if sys.argv[1:] else 800
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernel.cpp").write_text(KERNEL)
        fixed, few, many = (cost(folder, count) for count in (1, lanes, 10 * lanes))
    for count, (seconds, megabytes) in ((1, fixed), (lanes, few), (10 * lanes, many)):
        print(f"{count:6,} lanes  {seconds:6.2f} s  {megabytes:6.0f} MB")
    print(f"time: {many[0] / few[0]:.1f} times; memory: {many[1] / few[1]:.1f} times")
    print(f"time beyond one lane's: {(many[0] - fixed[0]) / (few[0] - fixed[0]):.1f} times")


if __name__ == "__main__":
    main()
