"""Verilator's full lint on every module in hw/, each as its own top."""

import sys
from graphlib import TopologicalSorter
from pathlib import Path

from attnsim._core import data_dir
from attnsim._toolchain import run_tool, tool

HW = data_dir("hw")


def needs(top: Path, library: dict[str, Path]) -> list[Path]:
    """The files that `top` reaches, each package before its users."""
    graph: dict[Path, list[Path]] = {}
    pending = [top]
    while pending:
        file = pending.pop()
        code = " ".join(line.partition("//")[0] for line in file.read_text().splitlines())
        words = set(code.replace("::", " ").replace("(", " ").split()) - {file.stem}
        graph[file] = [library[name] for name in sorted(words & library.keys())]
        pending += [used for used in graph[file] if used not in graph]
    return list(TopologicalSorter(graph).static_order())


def is_clean(top: Path, library: dict[str, Path]) -> bool:
    flags = ["--lint-only", "--quiet", "-Wall", "--top-module", top.stem]
    if top.parent.name == "twins":
        flags.append("-Wno-PROCASSINIT")  # a fast model is only simulated, so may set first values
    result = run_tool([tool("verilator"), *flags, *needs(top, library)], cwd=HW, timeout_s=300)
    print(result.stderr, end="", file=sys.stderr)
    return result.returncode == 0


def main() -> int:
    fast_models = {file.stem: file for file in sorted(HW.glob("twins/*.sv"))}
    shipped = {file.stem: file for file in sorted(HW.rglob("*.sv")) if file.parent.name != "twins"}
    tops = [(file, shipped) for file in shipped.values()]
    tops += [(file, shipped | fast_models) for file in fast_models.values()]
    clean = [is_clean(file, library) for file, library in tops if not file.stem.endswith("_pkg")]
    print(f"Verilator's lint: {sum(clean)} of {len(clean)} modules are clean")
    return 0 if clean and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
