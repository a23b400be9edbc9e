"""How near `attnsim explore` comes to a shipped kernel's own setting, from its slowest one.

    python benchmarks/explore_from_slow.py [MORE OPTIONS OF EXPLORE]

The budget is 70 % of a U280. The minutes need a quiet machine; with `-j 1` the trials do not.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from attnsim import evaluate
from attnsim._core import data_dir

KERNEL = data_dir("hls") / "kernels" / "qwen3_parallel.cpp"
KNOBS = ("WAYS=1..16x2", "BEAT=1..16x2", "ROW_II=1..64x2")
SLOW = ("WAYS=1", "BEAT=1", "ROW_II=64")


def main() -> None:
    shipped_us = evaluate(KERNEL, stages="estimate").objective_us
    start_us = evaluate(KERNEL, stages="estimate", defines=SLOW).objective_us
    command = [sys.executable, "-m", "attnsim", "explore", KERNEL, "--budget", "70%", "--json"]
    command += [f"--knob={knob}" for knob in KNOBS] + [f"-D{macro}" for macro in SLOW]
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        printed = subprocess.check_output([*command, "--out", folder, *sys.argv[1:]])
        minutes = (time.monotonic() - began) / 60
        trials = map(json.loads, Path(folder, "trials.jsonl").read_text().splitlines())
        reports = [trial["report"] for trial in trials]
    answer = json.loads(printed)
    best = answer["front"][0]
    found_us = best["report"]["objective_us"]
    found_at = [report.get("objective_us") for report in reports].index(found_us) + 1
    print(f"{answer['trials']} designs in {minutes:.1f} minutes")
    print(f"start    {start_us:10,.0f} us")
    print(f"found    {found_us:10,.0f} us, at trial {found_at}: {best['knobs']}")
    print(f"shipped  {shipped_us:10,.0f} us; the ratio is {found_us / shipped_us:.3f}")


if __name__ == "__main__":
    main()
