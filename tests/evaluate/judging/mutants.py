"""The shipped kernels with small edits."""

import attnsim
from attnsim._core import data_dir

WORKLOADS = {"sdpa.cpp": "sdpa_tiny", "qwen3_starter.cpp": "qwen3_tiny"}


def source_of(kernel, *edits):
    """`edits` are each a piece of the kernel, and then what replaces it."""
    text = (data_dir("hls") / "kernels" / kernel).read_text()
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert text.count(old) == 1, f"{kernel} has {text.count(old)} of {old!r}"
        text = text.replace(old, new)
    return text


def judge(folder, kernel, *edits, stages="csim", **options):
    (folder / kernel).write_text(source_of(kernel, *edits))
    return attnsim.evaluate(folder / kernel, workload=WORKLOADS[kernel], stages=stages, **options)


def line_of(folder, kernel, piece):
    lines = (folder / kernel).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if piece in line)


def errors(report):
    return [found for found in report.diagnostics if found.severity == "error"]
