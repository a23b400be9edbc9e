"""What is compiled once and serves every design: Verilator's runtime, the harness and the shell."""

import functools
import operator
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cocotb_tools import config

from attnsim._core import data_dir
from attnsim._simulate.cosim.tools import run_compiler, verilate
from attnsim._toolchain import SOUND_OPTIMISER, cached_build, run_tool, side_by_side, tool

#: For what runs every cycle, and for what runs once.
FAST, SLOW = "-O2", "-O0"

Command = Sequence[str | Path]


def run_all(commands: Iterable[Command], cwd: Path, readable: Sequence[Path] = ()) -> None:
    """Run compilers side by side, and stop at the first that fails."""
    side_by_side(lambda command: run_compiler(command, cwd, readable), commands)


@functools.cache
def include_dir() -> Path:
    """The folder of Verilator's headers and runtime sources."""
    beside = tool("verilator").resolve().parent.parent / "share" / "verilator" / "include"
    if beside.is_dir():
        return beside
    root = run_tool([tool("verilator"), "--getenv", "VERILATOR_ROOT"], cwd=Path(), timeout_s=60)
    return Path(root.stdout.strip()) / "include"


@functools.cache
def processor() -> str:
    """What `-march=native` means here. A cache may be shared between machines."""
    info = Path("/proc/cpuinfo").read_text(encoding="utf-8", errors="replace")
    features = re.search(r"^(?:flags|Features)\s*:(.*)", info, re.MULTILINE)
    return f"{platform.machine()} {features[1] if features else platform.node()}"


def compiler(optimisation: str) -> list[str | Path]:
    """The command that compiles any C++ of a simulator."""
    return [
        tool("clang++"),
        "-std=c++20",
        optimisation,
        "-march=native",
        "-ffp-contract=off",
        # Unasked, clang turns what its optimiser has broken into a program that runs, wrongly.
        "-fverify-intermediate-code",
        "-fPIC",
        "-fvisibility=hidden",
        "-ffunction-sections",
        "-fbracket-depth=8192",
        "-w",
        f"-I{include_dir()}",
        f"-I{include_dir() / 'vltstd'}",
        f"-I{data_dir('sim') / 'harness'}",
    ]


def _key(*parts: object) -> list[object]:
    return [processor(), *map(str, compiler(FAST)), *parts]


def unity(file: Path, parts: Iterable[str | Path]) -> str:
    """Write a file that includes `parts`, so that their common headers are parsed once."""
    file.write_text("".join(f'#include "{part}"\n' for part in parts), encoding="utf-8")
    return file.name


def runtime() -> Path:
    """A folder with `verilated.o`, `vpi.o` and a precompiled header for each optimisation level."""
    source = data_dir("sim") / "runtime"
    header: Command = ["-c", "-x", "c++-header", "-fpch-instantiate-templates", source / "common.h"]
    vpi = include_dir() / "verilated_vpi.cpp"
    commands: list[Command] = [
        [*compiler("-O1"), "-c", source / "runtime.cpp", "-o", "verilated.o"],
        [*compiler(SLOW), "-fvisibility=default", "-c", vpi, "-o", "vpi.o"],
        *([*compiler(level), *header, "-o", f"common{level}.pch"] for level in (FAST, SLOW)),
    ]
    key = _key(commands, *sorted(source.iterdir()))
    # Other builds' keys hold this path, which a link to the cache should not change.
    return cached_build(
        "verilator-runtime", key, lambda folder: run_all(commands, folder)
    ).resolve()


def model_compiler(optimisation: str) -> list[str | Path]:
    """The command that compiles a Verilated model, with the headers already parsed."""
    header = runtime() / f"common{optimisation}.pch"
    # The key covers the headers. Their times change when the cache or the tools are copied.
    precompiled: Command = ["-include-pch", header, "-Xclang", "-fno-validate-pch"]
    # LLVM's two schedulers take half the time on long blocks, and processors reorder anyway.
    unscheduled = ["-mllvm", "-enable-misched=false", "-mllvm", "-disable-post-ra"]
    # GVN looks far back for each load, which is most of the time where every stage has a guard.
    short_sighted = ["-mllvm", "-memdep-block-number-limit=20"]
    return [*compiler(optimisation), *precompiled, *unscheduled, *short_sighted, *SOUND_OPTIMISER]


def _object(name: str, source: Path, key: Iterable[Path], *flags: str) -> Path:
    def build(folder: Path) -> None:
        run_compiler([*compiler(FAST), *flags, "-c", source, "-o", f"{name}.o"], folder)

    return cached_build(name, _key(*key, flags), build).resolve() / f"{name}.o"


def harness_object() -> Path:
    """The C++ port models, built once."""
    folder = data_dir("sim") / "harness"
    return _object("harness", folder / "harness.cpp", sorted(folder.iterdir()))


def waves_object() -> Path:
    """Verilator's FST writer, built once."""
    return _object("fst-writer", include_dir() / "verilated_fst_c.cpp", [], "-O1")


def fast_model_objects() -> list[Path]:
    """The C and C++ behind the fast models, built once."""
    fast_models = data_dir("hw") / "twins"
    headers = Path(__file__).parents[2] / "_compiler" / "operators" / "models"
    key = sorted([*fast_models.glob("*.[ch]*"), *headers.glob("*.h")])
    as_c = {".c": ("-x", "c", "-std=c17")}
    return [
        _object(f"fast-{file.stem}", file, key, "-O3", f"-I{headers}", *as_c.get(file.suffix, ()))
        for file in sorted(fast_models.glob("*.c*"))
    ]


def cocotb_main() -> Path:
    """The source of cocotb's `main` for Verilator."""
    return config.share_dir / "lib" / "verilator" / "verilator.cpp"


def link_with_cocotb(objects: Iterable[str | Path], program: str) -> Command:
    """The command that links a simulator which cocotb can drive."""
    return [
        tool("clang++"),
        *objects,
        runtime() / "verilated.o",
        runtime() / "vpi.o",
        "-rdynamic",
        f"-Wl,-rpath,{config.libs_dir}",
        f"-L{config.libs_dir}",
        "-lcocotbvpi_verilator",
        "-pthread",
        "-ldl",
        "-o",
        program,
    ]


def shell() -> Path:
    """The simulator that cocotb runs in when the design is a separate model."""
    sources = [data_dir("sim") / "shell.sv", data_dir("sim") / "shell.cpp"]

    def build(folder: Path) -> None:
        options = ["--cc", "--vpi", "--public-flat-rw", "--prefix", "Vtop", "--Mdir", "."]
        verilate([*options, sources[0]], folder)
        parts = [*sorted(folder.glob("Vtop*.cpp")), sources[1], cocotb_main()]
        source = unity(folder / "all.cpp", parts)
        run_compiler([*model_compiler(SLOW), "-I.", "-c", source, "-o", "all.o"], folder)
        run_compiler(link_with_cocotb(["all.o"], "shell"), folder)

    key = _key(*sources, cocotb_main(), link_with_cocotb([], "shell"))
    return cached_build("shell", key, build) / "shell"


def prepare() -> None:
    """Build all that every design needs, side by side."""
    tool("clang++")
    side_by_side(operator.call, [shell, harness_object])
