"""What this install ships, for programs that offer a choice of it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from attnsim._core import data_dir
from attnsim._evaluate.remote.bundle import bundle
from attnsim._evaluate.results import own_digest
from attnsim._workloads import DEFAULT_WORKLOAD, load_workload, shipped_devices, workload_names


@dataclass(frozen=True)
class ShippedWorkload:
    """A workload as a list of choices shows it."""

    description: str
    #: Floating-point operations in one call.
    flop: int


@dataclass(frozen=True)
class Catalogue:
    """The workloads, devices and kernels of this install."""

    workloads: Mapping[str, ShippedWorkload]
    default_workload: str
    devices: tuple[str, ...]
    #: The source of each shipped kernel, by name. Its binding file, if any, lies beside it.
    kernels: Mapping[str, Path]
    #: A hash of the code and data that judge a kernel. Reports are reusable while it holds.
    build_id: str

    def files_of(self, kernel: str) -> dict[str, Path]:
        """A shipped kernel's source, and then its headers and binding file, by relative name."""
        return bundle([self.kernels[kernel]], {}).files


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
        build_id=own_digest()[:16],
    )
