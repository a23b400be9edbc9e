"""What this install ships, for programs that offer a choice of it."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from attnsim._paths import data_dir
from attnsim._spec import DEFAULT_WORKLOAD, load_workload, shipped_devices, workload_names


@dataclass(frozen=True)
class ShippedWorkload:
    description: str
    #: Floating-point operations in one call.
    flop: int


@dataclass(frozen=True)
class Catalogue:
    workloads: Mapping[str, ShippedWorkload]
    default_workload: str
    devices: tuple[str, ...]
    #: The source of each shipped kernel, by name. Its binding file, if any, lies beside it.
    kernels: Mapping[str, Path]
    #: A hash of the code and data that judge a kernel. Reports are reusable while it holds.
    build_id: str


@functools.cache
def catalogue() -> Catalogue:
    """The shipped workloads, devices and kernels."""
    workloads = {name: load_workload(name) for name in workload_names()}
    kernels = data_dir("hls") / "kernels"
    return Catalogue(
        workloads={n: ShippedWorkload(w.description, w.work().flop) for n, w in workloads.items()},
        default_workload=DEFAULT_WORKLOAD,
        devices=tuple(device.name for device in shipped_devices()),
        kernels={
            path.relative_to(kernels).with_suffix("").as_posix(): path
            for path in sorted(kernels.rglob("*.cpp"))
        },
        build_id=_build_id(),
    )


def _build_id() -> str:
    package = Path(__file__).parent
    files = [
        (path.relative_to(package), path)
        for path in package.rglob("*.*")
        if "_data" not in path.relative_to(package).parts
    ]
    for name in ("hw", "hls", "sim", "configs"):
        folder = data_dir(name)
        files += [(name / path.relative_to(folder), path) for path in folder.rglob("*.*")]
    digest = hashlib.sha256()
    for relative, path in sorted(files):
        if path.is_file() and not {"__pycache__", "sim_build"} & set(relative.parts):
            digest.update(bytes(relative) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
