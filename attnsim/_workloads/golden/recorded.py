"""Users' own tensors, from a .npz or .safetensors file."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from attnsim._core import UsageError
from attnsim._workloads.spec.arrays import Array
from attnsim._workloads.spec.codec import dtype_named
from attnsim._workloads.spec.workload import Tensor, Workload

#: A stored tensor's shape, and a function that reads it. Shapes are checked before any reading.
_Stored = tuple[tuple[int, ...], Callable[[], Array]]

# The safetensors package cannot give numpy bfloat16 or FP8, which checkpoints are full of.
_SAFETENSORS_TYPES = {
    "F64": "float64",
    "F32": "float32",
    "F16": "float16",
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def read_recorded(workload: Workload, path: Path) -> dict[str, Array]:
    """The file's tensors under the workload's names for them."""
    tensors = {tensor.name.lower(): tensor for tensor in workload.tensors()}
    arrays = {}
    with _open(path) as stored:
        for name, (shape, read) in stored.items():
            tensor = tensors.get(name.lower())
            if tensor is None:
                hint = f"Its tensors are {', '.join(map(str, tensors.values()))}."
                raise _error(path, f"`{name}` is not a tensor of {workload.name}.", hint)
            if [n for n in shape if n != 1] != [n for n in tensor.shape if n != 1]:
                raise _error(
                    path, f"`{name}` has the shape {shape}, but the workload has {tensor}."
                )
            array = read().reshape(tensor.shape)
            arrays[tensor.name] = array.astype(np.float64 if array.itemsize > 4 else np.float32)
    if not arrays:
        raise _error(path, "the file holds no tensors.")
    for name, array in arrays.items():
        if problem := _fault(workload, tensors[name.lower()], array):
            raise _error(path, f"`{name}` {problem}.")
    return arrays


def _fault(workload: Workload, tensor: Tensor, array: Array) -> str | None:
    if tensor.name in workload.padded_with_nan:
        return None
    if not np.isfinite(array).all():
        return "holds a NaN or an infinity"
    low, high = workload.index_bounds().get(tensor.name, (-math.inf, math.inf))
    return None if low <= array.min() <= array.max() <= high else f"must lie from {low} to {high}"


@contextmanager
def _open(path: Path) -> Iterator[Mapping[str, _Stored]]:
    try:
        if path.suffix.lower() == ".safetensors":
            yield _safetensors(path)
        else:
            with zipfile.ZipFile(path) as archive:
                yield {Path(name).stem: _npy(archive, name) for name in archive.namelist()}
    except (
        *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError),
        *(ValueError, KeyError, TypeError, AttributeError, OverflowError),
    ) as error:
        message = f"not a .npz or .safetensors file of numbers ({type(error).__name__}: {error})."
        raise _error(path, message) from None


def _npy(archive: zipfile.ZipFile, name: str) -> _Stored:
    npy = np.lib.format
    with archive.open(name) as stream:
        first = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
    if dtype.kind not in "fiub":
        raise TypeError(f"`{Path(name).stem}` has the type {dtype}")

    def read() -> Array:
        with archive.open(name) as stream:
            return npy.read_array(stream, allow_pickle=False)

    return shape, read


def _safetensors(path: Path) -> dict[str, _Stored]:
    with path.open("rb") as stream:
        header_bytes = int.from_bytes(stream.read(8), "little")
        if header_bytes > 2**24:
            raise ValueError("its header is too long")
        header = json.loads(stream.read(header_bytes))
    header.pop("__metadata__", None)

    def stored(shape: tuple[int, ...], type_name: str, offset: int) -> _Stored:
        dtype, start = dtype_named(type_name), 8 + header_bytes + offset
        return shape, lambda: np.fromfile(path, dtype, math.prod(shape), offset=start)

    return {
        name: stored(tuple(e["shape"]), _SAFETENSORS_TYPES[e["dtype"]], e["data_offsets"][0])
        for name, e in header.items()
    }


def _error(path: Path, message: str, hint: str | None = None) -> UsageError:
    return UsageError("settings", message, file=str(path), hint=hint)
