"""Whether the sizes that a kernel declares agree with its workload."""

import math

from attnsim._core import Argument, KernelError
from attnsim._workloads.marshal.words import Piece

_USE_MACROS = (
    "Take the sizes from the ATTN_* macros. Or, in a binding file, state the kernel's `workload`, "
    "or `pad` the tensor to the array's size."
)


def misfit(
    code: str, argument: Argument | None, message: str, hint: str | None = None
) -> KernelError:
    """An error at the line of an argument that does not fit the workload."""
    file, line = (argument.file, argument.line) if argument else (None, None)
    return KernelError(code, message, file=file, line=line, hint=hint)


def declared_bytes(argument: Argument) -> int | None:
    """The argument's size, where its type gives one."""
    if argument.kind == "scalar":
        return argument.word_bytes
    if argument.kind == "stream" or not argument.shape or None in argument.shape:
        return None
    return argument.word_bytes * math.prod(extent or 1 for extent in argument.shape)


def check_size(argument: Argument, pieces: list[Piece], size_bytes: int, workload: str) -> None:
    """An array holds its one tensor exactly, and has room for several."""
    declared = declared_bytes(argument)
    if declared is None or declared == size_bytes:
        return
    if len(pieces) == 1 and pieces[0].start_byte == 0:
        raise misfit("shape", argument, _disagreement(argument, pieces[0], workload), _USE_MACROS)
    if declared < size_bytes:
        message = f"`{argument.name}` has {declared:,} bytes, but its tensors take {size_bytes:,}."
        raise misfit("shape", argument, message, _USE_MACROS)


def check_extents(argument: Argument, piece: Piece, workload: str) -> None:
    """An array may split or join the tensor's axes, but not reorder or resize them."""
    if argument.kind != "memory" or len(argument.shape) < 2 or piece.start_byte:
        return
    inner = [extent or 1 for extent in argument.shape[1:]]
    inner[-1] *= piece.packing.lanes
    extents = [n for n in (piece.size // math.prod(inner), *inner) if n != 1]
    own = [n for n in piece.shape if n != 1]
    message = _disagreement(argument, piece, workload)
    if extents != own and sorted(extents) == sorted(own):
        axes = ", ".join(piece.tensor.axes)
        hint = f"Its axes are [{axes}]. For another order, give a `layout` in a binding file."
        raise misfit("shape", argument, message, hint)
    rows, own_rows = ([math.prod(e[n:]) for n in range(len(e))] for e in (inner, own))
    if piece.size % rows[0] or any(a % b and b % a for a in rows for b in own_rows):
        raise misfit("shape", argument, message, _USE_MACROS)


def _disagreement(argument: Argument, piece: Piece, workload: str) -> str:
    declared = argument.name + "".join(f"[{extent or ''}]" for extent in argument.shape)
    if piece.packing.lanes > 1:
        declared += f" with {piece.packing.lanes} numbers a word"
    elif argument.kind == "scalar":
        declared += " as one value"
    wanted = piece.tensor.name + "".join(f"[{extent}]" for extent in piece.shape)
    return f"the kernel declares {declared}, but {workload} has {wanted}."
