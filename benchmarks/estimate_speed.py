"""How long `attnsim estimate` takes over a manifest of designs.

    python benchmarks/estimate_speed.py MANIFEST

docs/compare.md describes a manifest. Each design gets a Tcl script with its settings, and one whole
command with its default advice, as a user would run it. The cache starts with no design's headers.
Times are of the wall clock, so they need a quiet machine.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from attnsim._studies import ReportedDesign, read_designs
from attnsim._vitis import tcl_script

PROMPT_S = 3
SHOWN = 20


def seconds(design: ReportedDesign, folder: Path) -> float | None:
    """None if the design is refused."""
    script = folder / "design.tcl"
    script.write_text(tcl_script(design.sources, design.target, design.part, "typical"))
    command = [sys.executable, "-m", "attnsim", "estimate", str(script), "--no-cache"]
    if design.target.vitis_version:
        command += ["--vitis-version", design.target.vitis_version]
    began = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True)
    return time.monotonic() - began if "As csynth counts" in done.stdout else None


def main() -> None:
    designs = read_designs([Path(sys.argv[1])])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ATTNSIM_CACHE"] = f"{folder}/cache"
        seconds(designs[0], Path(folder))  # builds what all designs share
        found = {design.id: seconds(design, Path(folder)) for design in designs}
    times = {name: each for name, each in found.items() if each is not None}
    slowest = sorted(times, key=times.__getitem__, reverse=True)
    median, most = statistics.median(times.values()), times[slowest[0]]
    prompt = sum(each <= PROMPT_S for each in times.values())
    print(f"{len(times)} of {len(found)} designs are estimated, in a median of {median:.2f} s.")
    print(f"{prompt} take at most {PROMPT_S} s, which is {100 * prompt / len(times):.1f} %.")
    print(f"The slowest takes {most:.1f} s, which is {most / median:.1f} times the median.")
    print(", ".join(f"{name} {times[name]:.1f}" for name in slowest[:SHOWN]))
    print("Not estimated:", ", ".join(name for name in found if name not in times) or "none")


if __name__ == "__main__":
    main()
