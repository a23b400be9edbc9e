"""Compiling a design into a shared library that holds its model and the harness."""

import contextvars
import math
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from attnsim import _compiler
from attnsim._core import Rtl, data_dir
from attnsim._simulate.cosim import runtime
from attnsim._simulate.cosim.plan import LIBRARY_FILE, Wiring
from attnsim._simulate.cosim.runtime import FAST, SLOW, Command
from attnsim._simulate.cosim.screen import WRAPPER
from attnsim._simulate.cosim.source import Source, TopPin
from attnsim._simulate.cosim.tools import LENIENT, run_compiler, verilate
from attnsim._toolchain import cached_build, cores, tool

_KEPT_BUILDS = 256
#: C++ that takes the compiler about as long as starting it does.
_SMALL_BYTES = 150_000
#: The most C++ for one run of the compiler, which bounds its memory.
_LARGE_BYTES = 4_000_000

#: From this much Verilog on, some of Verilator's passes cost far more time than they save.
_LARGE_DESIGN_BYTES = 1_000_000

WAVE_OPTIONS = ("--trace-fst", "--trace-structs")
WAVE_LIBRARIES = ("-llz4", "-lz")


def model_options(rtl: Rtl, source: Source) -> list[str]:
    """Verilator's options for this design."""
    # Registers start at zero, as on an FPGA. Vitis leaves some without a reset.
    options = ["--cc", "-O3", "--x-assign", "0", "--x-initial", "0", "--no-decoration"]
    options += ["--output-split", "5000", "--output-split-cfuncs", "2000", "--output-groups", "0"]
    if rtl.generated:
        # Keep the guards that make idle stages free, a state's statements under one test of the
        # state, and wide moves as loops.
        options += ["-fno-dfg", "-fno-split", "--expand-limit", "8"]
    if not _compiler.is_unedited(rtl):
        # This pass of Verilator 5.052 lets a loop read what it has just assigned with `<=`.
        # It doubles the speed, so stays for our own unedited Verilog, which has no such loop.
        options.append("-fno-life-post")
    if len(source.text) > _LARGE_DESIGN_BYTES:
        options += ["-fno-dfg", "-fno-reorder", "-fno-split"]
    return options


def build_library(
    rtl: Rtl,
    source: Source,
    wiring: Wiring,
    work_dir: Path,
    *,
    optimised: bool,
    fast_models: bool,
    waves: bool,
) -> None:
    """Leave `LIBRARY_FILE` in `work_dir`, from the cache if this design was built before."""
    level = FAST if optimised else SLOW
    pins = sorted({pin for m in (wiring.control, *wiring.models) for pin in m.pins.values()})
    wrapper = _wrapper(rtl, source, wiring, pins)
    files = source.files(rtl, fast_models=fast_models)
    options = model_options(rtl, source)
    objects = [runtime.harness_object(), runtime.runtime() / "verilated.o"]
    if fast_models and source.library:
        objects += fast_model_libraries()
    if waves:
        objects.append(runtime.waves_object())

    def build(model_dir: Path) -> None:
        (work_dir / "wrapper.sv").write_text(wrapper, encoding="utf-8")
        tracing = WAVE_OPTIONS if waves else ()
        naming = ["--prefix", "Vdesign", "--top-module", WRAPPER, "--Mdir", model_dir.name]
        inputs = _options_for_registered_inputs()
        verilate([*options, *tracing, *inputs, *naming, *files, "wrapper.sv"], work_dir)
        _write_glue(model_dir, source, pins)
        glue = data_dir("sim") / "harness" / "model.cpp"
        compiled = compile_model(model_dir, "Vdesign", [glue], level, waves=waves)
        link: list[str | Path] = [tool("clang++"), "-shared", "-o", LIBRARY_FILE]
        link += [*compiled, *objects]
        link += ["-Wl,--gc-sections,--exclude-libs,ALL,-Bsymbolic,-z,defs", "-s", "-pthread"]
        link += WAVE_LIBRARIES if waves else ()
        run_compiler(link, model_dir, [path.parent for path in objects])

    flags = [LENIENT, options, runtime.model_compiler(level)]
    key = [Path(__file__), flags, wrapper, source.text, *files, *map(str, objects), waves]
    reuse(key, work_dir / LIBRARY_FILE, build)


def fast_model_libraries() -> list[Path]:
    """What a design that uses the fast models must be linked with."""

    return [*runtime.fast_model_objects(), _compiler.model_library().resolve()]


def reuse(key: Iterable[object], product: Path, build: Callable[[Path], None]) -> None:
    """Unless the cache holds `product`, have `build` make it in the scratch folder that it gets."""
    job, model_dir = contextvars.copy_context(), product.with_name("model")

    def keep(folder: Path) -> None:
        shutil.rmtree(model_dir, ignore_errors=True)
        job.run(build, model_dir)  # in the job's sandbox, which `cached_build` has left
        (model_dir / product.name).replace(product)
        shutil.rmtree(model_dir)
        shutil.copy(product, folder)

    product.unlink(missing_ok=True)
    folder = cached_build("design", key, keep, private=True, most=_KEPT_BUILDS)
    if not product.exists():
        shutil.copy(folder / product.name, product)


def _options_for_registered_inputs() -> list[str]:
    """No logic hangs on the wrapper's inputs, so Verilator need not watch them for changes."""
    has_option = "VerilatedEvalLoop" in (runtime.include_dir() / "verilated.h").read_text("utf-8")
    return ["-fno-ico-change-detect"] if has_option else []


def _wrapper(rtl: Rtl, source: Source, wiring: Wiring, pins: Sequence[str]) -> str:
    """A register in front of every input, and names and widths that suit the harness."""
    ports, body = ["input wire attnsim_clock"], []
    connections = dict.fromkeys((wiring.clock, *rtl.other_clocks), "attnsim_clock")
    for name, value in wiring.constants.items():
        connections[name] = f"{source.pins[name].bits}'h{value:x}"
    for index, name in enumerate(pins):
        pin, port = source.pins[name], f"attnsim_pin{index}"
        connections[name] = inner = f"attnsim_net{index}"
        padded = math.ceil(pin.bits / 64) * 64
        ports.append(f"{'input' if pin.is_input else 'output'} wire [{padded - 1}:0] {port}")
        if pin.is_input:
            in_reset = name == wiring.control.pins.get("reset") and not rtl.reset_active_low
            body.append(f"reg [{pin.bits - 1}:0] {inner} = {int(in_reset)};")
            body.append(f"always @(posedge attnsim_clock) {inner} <= {port}[{pin.bits - 1}:0];")
        else:
            body += [f"wire [{pin.bits - 1}:0] {inner};", f"assign {port} = {inner};"]
    connections |= dict.fromkeys(rtl.other_resets, connections[wiring.control.pins["reset"]])
    for name in [name for name in connections if source.pins[name].indices]:
        body += _unpacking(name, source.pins[name], connections.pop(name))
    parameters = ", ".join(f".{name}({value})" for name, value in rtl.parameters.items())
    return "\n".join(
        [
            "`default_nettype wire",
            "/*verilator lint_off ASSIGNIN*/",
            f"module {WRAPPER} ({', '.join(ports)});",
            "/*verilator tracing_off*/",
            *body,
            "/*verilator tracing_on*/",
            f"{rtl.top} {f'#({parameters}) ' if parameters else ''}dut (",
            ",\n".join(f".\\{name} ({net})" for name, net in connections.items()),
            ");",
            "endmodule\n",
        ]
    )


def _unpacking(name: str, pin: TopPin, flat: str) -> list[str]:
    """Join an unpacked port to `flat` element by element, so that their type does not matter."""
    loops, place, element, words = "", "0", f"dut.{name}", f"attnsim_words_of_{name}"
    for level, indices in enumerate(pin.indices):
        loops += f"for (int i{level} = 0; i{level} < {len(indices)}; i{level}++) "
        place = f"({place}) * {len(indices)} + i{level}"
        element += f"[{indices.start} + i{level}]"
    word = f"{words}[({place}) * {pin.stride_bits} +: {pin.element_bits}]"
    if pin.is_input:
        return [
            f"wire [{pin.bits - 1}:0] {words} = {flat};",
            f"always_comb {loops}{element} = {word};",
        ]
    moves = [f"always_comb {loops}{word} = {element};", f"assign {flat} = {words};"]
    return [f"logic [{pin.bits - 1}:0] {words};", *moves]


def _write_glue(model_dir: Path, source: Source, pins: Sequence[str]) -> None:
    wires = " ".join(
        f'ATTNSIM_WIRE(attnsim_pin{index}, "{name}", {source.pins[name].bits})'
        for index, name in enumerate(pins)
    )
    # Verilator's older releases, which a user may point us at, have no function for each region.
    direct = "bool Vdesign___024root___eval_nba(" in (model_dir / "Vdesign.cpp").read_text("utf-8")
    (model_dir / "attnsim_design.h").write_text(
        f"#define ATTNSIM_WIRES {wires}\n#define ATTNSIM_DIRECT_EVAL {int(direct)}\n", "utf-8"
    )


def compile_model(
    model_dir: Path, prefix: str, extra: Sequence[Path], level: str = FAST, *, waves: bool
) -> list[str]:
    """Compile what Verilator wrote, in about equal shares for the cores. Returns the objects."""
    listing = (model_dir / f"{prefix}_classes.mk").read_text("utf-8")

    def listed(speed: str) -> list[Path]:
        blocks = re.findall(rf"VM_(?:CLASSES|SUPPORT)_{speed} \+=((?:.*\\\n)*)", listing)
        return [model_dir / f"{name}.cpp" for name in re.findall(r"\w+", " ".join(blocks))]

    if level == SLOW:
        fast, slow = _shares(listed("FAST") + listed("SLOW"), cores()), []
    else:
        fast, slow = _shares(listed("FAST"), cores()), _shares(listed("SLOW"), 1)
    # Beside the root's scheduling functions, so that they are inlined into the clock's loop.
    next((s for s in fast if any("root__0" in f.name for f in s)), fast[0]).extend(extra)
    commands: list[Command] = []
    for optimisation, shares in ((level, fast), (SLOW, slow)):
        for share in shares:
            unit = runtime.unity(model_dir / f"unit{len(commands)}.cpp", share)
            flags = [f"-DVM_TRACE={int(waves)}", f"-DVM_TRACE_FST={int(waves)}", "-I.", "-c", unit]
            commands.append([*runtime.model_compiler(optimisation), *flags])
    runtime.run_all(commands, model_dir, [runtime.runtime(), *(file.parent for file in extra)])
    return [f"unit{index}.o" for index in range(len(commands))]


def _shares(files: Sequence[Path], workers: int) -> list[list[Path]]:
    sizes = {file: file.stat().st_size for file in files}
    total = sum(sizes.values())
    count = max(min(workers, math.ceil(total / _SMALL_BYTES)), math.ceil(total / _LARGE_BYTES), 1)
    shares: list[list[Path]] = [[] for _ in range(count)]
    for file in sorted(files, key=sizes.__getitem__, reverse=True):
        min(shares, key=lambda share: sum(sizes[f] for f in share)).append(file)
    return [share for share in shares if share]
