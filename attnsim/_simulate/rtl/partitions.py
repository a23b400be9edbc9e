"""Joining the ports `x_0`, `x_1` and so on into the one partitioned array that they are."""

import itertools
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from attnsim._core import Argument, KernelError, MemoryPort, Pin, Port, Rtl, Split
from attnsim._simulate.rtl.metadata import Metadata, Partition
from attnsim._simulate.rtl.settings import ArrayEntry, RtlSettings

_BANK = re.compile(r"(.+?)(?:_V|_r)?((?:_\d+)+)")

Position = tuple[int, ...]


def join_banks(
    rtl: Rtl,
    metadata: Metadata,
    settings: RtlSettings,
    shapes: Mapping[str, tuple[int, ...]],
    separate: Collection[str],
) -> Rtl:
    """`shapes` are the tensors', by lower-case argument. Names in `separate` stay arguments."""
    declared = {argument.name: argument for argument in metadata.arguments}
    families: dict[str, dict[Position, Argument]] = {}
    for argument in rtl.arguments:
        found = _BANK.fullmatch(argument.name)
        own_name = argument.name in declared or argument.name.lower() in separate
        if found and not own_name and isinstance(rtl.ports[argument.name], MemoryPort | Pin):
            position = tuple(map(int, found[2][1:].split("_")))
            families.setdefault(found[1], {})[position] = argument

    arguments, ports = {a.name: a for a in rtl.arguments}, dict(rtl.ports)
    for name, banks in families.items():
        factors = [max(indices) + 1 for indices in zip(*banks, strict=False)]
        is_grid = len(banks) == math.prod(factors) and len(set(map(len, banks))) == 1
        if not is_grid or len(banks) < 2 or name in arguments:
            continue
        ordered = [banks[position] for position in itertools.product(*map(range, factors))]
        old_ports = [ports.pop(bank.name) for bank in ordered]
        stated = settings.arrays.get(name, ArrayEntry())
        partitions = tuple(Partition(*item) for item in sorted(stated.partition.items()))
        shape = stated.shape or (declared[name].shape if name in declared else ())
        shape, splits = _layout(
            name,
            factors,
            partitions or metadata.partitions.get(name, ()),
            shape or shapes.get(name.lower(), ()),
            single_words=all(isinstance(port, Pin) for port in old_ports),
        )
        for bank in ordered:
            del arguments[bank.name]
        arguments[name] = replace(
            ordered[0],
            name=name,
            kind="memory",
            shape=shape,
            reads=any(bank.reads for bank in ordered),
            writes=any(bank.writes for bank in ordered),
        )
        first = old_ports[0] if isinstance(old_ports[0], MemoryPort) else MemoryPort(())
        ports[name] = replace(first, banks=tuple(map(_prefix, old_ports)), splits=splits)
    return replace(rtl, arguments=tuple(arguments.values()), ports=ports)


def _prefix(port: Port) -> str:
    if isinstance(port, Pin):
        return (port.input or "").removesuffix("_i") or port.output or ""
    assert isinstance(port, MemoryPort)
    return port.banks[0]


def _layout(
    name: str,
    factors: list[int],
    partitions: tuple[Partition, ...],
    shape: tuple[int, ...],
    *,
    single_words: bool,
) -> tuple[tuple[int, ...], tuple[Split, ...]]:
    if single_words:
        return tuple(factors), tuple(Split("block", factor) for factor in factors)
    if not shape or len(partitions) != len(factors) or partitions[-1].dimension > len(shape):
        raise KernelError(
            "port",
            f"`{name}` lies in {math.prod(factors)} banks, and nothing says which holds what",
            hint="Give its C++ shape and its partitioned dimensions in the binding file: "
            f"`rtl: {{arrays: {{{name}: {{shape: [16, 64], partition: {{2: cyclic}}}}}}}}`.",
        )
    splits = [Split("block", 1)] * len(shape)
    for partition, factor in zip(partitions, factors, strict=True):
        extent = shape[partition.dimension - 1]
        if factor > extent or (partition.kind == "complete" and factor != extent):
            raise KernelError(
                "shape",
                f"dimension {partition.dimension} of `{name}` is spread over {factor} banks, which "
                f"does not suit the shape {list(shape)}",
                hint=f"Give its C++ shape in the binding file: "
                f"`rtl: {{arrays: {{{name}: {{shape: [...]}}}}}}`.",
            )
        splits[partition.dimension - 1] = Split(
            "cyclic" if partition.kind == "cyclic" else "block", factor
        )
    return shape, tuple(splits)
