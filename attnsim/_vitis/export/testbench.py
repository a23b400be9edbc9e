"""The testbench's `main` and its vectors. hls/export/attnsim_bench.h reads and describes them."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from attnsim._compiler import RETURN
from attnsim._core import Argument, KernelError
from attnsim._workloads import Case, Piece, Slot, Trial, error_scales

_PACKET_MEMBERS = ("data", "keep", "strb", "last")

_MAIN = """\
// Calls `{top}` on attnsim's stimuli for {workload}, and judges its outputs.
// With no arguments it runs every stimulus; otherwise, those named.
#include "top.h"

#include "attnsim_bench.h"

int main(int argc, char** argv) {{
  using Top = attnsim::Signature<decltype(::{top})>;
  attnsim::Bench bench(argc, argv);
{holders}

  while (bench.next_call()) {{
    {result}::{top}({passed});
  }}
  return bench.status();
}}
"""


def main_source(top: str, arguments: Sequence[Argument], workload: str) -> str:
    """The C++ of a `main` that calls the top function on each stimulus."""
    holders = [line for place, each in enumerate(arguments) for line in _holder(each, place)]
    names = [argument.name for argument in arguments]
    return _MAIN.format(
        top=top,
        workload=" ".join(workload.split()),
        holders="\n".join(f"  {line}" for line in holders),
        result=f"arg_{RETURN}.get() = " if RETURN in names else "",
        passed=",".join(f"\n        arg_{name}.get()" for name in names if name != RETURN),
    )


def _holder(argument: Argument, place: int) -> Iterator[str]:
    name, is_stream = f"arg_{argument.name}", argument.kind == "stream"
    if is_stream and argument.shape:
        message = f"the testbench cannot pass `{argument.name}`, an array of streams"
        hint = "Make each stream an argument of its own."
        raise KernelError("unsupported", message, file=argument.file, line=argument.line, hint=hint)
    parameter = "Top::Result" if argument.name == RETURN else f"Top::Parameter<{place}>"
    holder = f"attnsim::{'Stream' if is_stream else 'Memory'}<{parameter}, {argument.word_bytes}>"
    yield f'{holder} {name}(bench, "{argument.name}");'
    members = {field.name: field.offset_bytes for field in argument.fields}
    if is_stream and members.keys() >= set(_PACKET_MEMBERS):
        for member in _PACKET_MEMBERS:
            yield f"{name}.member(&decltype({name})::Word::{member}, {members[member]});"


def write_vectors(trial: Trial, folder: Path) -> None:
    """Make the folder, with the inputs, the golden answers and `calls.txt`."""
    folder.mkdir()
    lines = [line for case in trial.cases for line in _commands(trial, case, folder)]
    (folder / "calls.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def case_name(case: Case) -> str:
    """The stimulus's name as one word, for the testbench's command line."""
    return "_".join(case.name.split())


def _commands(trial: Trial, case: Case, folder: Path) -> Iterator[str]:
    def store(name: str, data: bytes) -> str:
        """Stimuli share their weights, which are then stored once."""
        file = folder / f"{name}-{hashlib.sha256(data).hexdigest()[:10]}.bin"
        file.write_bytes(data)
        return file.name

    slots, tolerance = trial.wiring.slots, case.tolerance
    outputs = [(slot, piece) for slot in slots for piece in slot.pieces if _is_output(piece)]
    tensors = {piece.tensor.name: piece.tensor for _, piece in outputs}
    scales = {name: error_scales(case, t, case.expected[name]) for name, t in tensors.items()}
    yield f"case {case_name(case)} {'advisory' if case.advisory else 'required'}"
    for step, call in enumerate(trial.calls([case])):
        for slot in slots:
            name = slot.argument.name
            if name not in call.carried and not _is_output_stream(slot):
                yield f"load {name} {store(name, call.buffers[name])}"
        yield "call"
        for slot in slots:
            if slot.argument.kind == "stream":
                words = slot.size_bytes // slot.argument.word_bytes * _is_output_stream(slot)
                yield f"words {slot.argument.name} {words}"
        for slot, piece in outputs:
            name = piece.tensor.name
            both = (case.expected[name][step], tolerance.worst * scales[name].elements[step])
            pairs = np.stack([piece.laid_out(values, np.nan) for values in both], -1).astype("<f8")
            file = store(f"{name}-golden", pairs.tobytes())
            yield f"compare {name} {slot.argument.name} {file} {_layout(piece)}"
    for name, scale in scales.items():
        yield f"total {name} {(tolerance.rms * scale.overall) ** 2 * scale.count!r}"
    yield "end"


def _is_output(piece: Piece) -> bool:
    return piece.tensor.role != "input"


def _is_output_stream(slot: Slot) -> bool:
    return slot.argument.kind == "stream" and any(map(_is_output, slot.pieces))


def _layout(piece: Piece) -> str:
    packing, format = piece.packing, piece.packing.format
    kind = "signed" if format.signed else "unsigned"
    if format.kind == "float":
        kind = "fnuz" if format.name.endswith("fnuz") else "float"
    number = f"{kind} {format.bits} {format.fraction_bits} {format.bias} {format.largest!r}"
    words = f"{packing.word_bytes} {packing.lanes} {packing.stride_bits}"
    return f"{piece.start_byte + packing.start_byte} {words} {number}"
