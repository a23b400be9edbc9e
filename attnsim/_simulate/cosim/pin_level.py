"""Building a simulator that has the design itself as cocotb's top."""

import re
from pathlib import Path

from cocotb_tools import config

from attnsim._core import KernelError, Rtl
from attnsim._simulate.cosim import runtime
from attnsim._simulate.cosim.build import (
    WAVE_LIBRARIES,
    WAVE_OPTIONS,
    compile_model,
    fast_model_libraries,
    model_options,
    reuse,
)
from attnsim._simulate.cosim.launch import Simulator
from attnsim._simulate.cosim.plan import WAVES_FILE
from attnsim._simulate.cosim.source import Source, parameter_flags
from attnsim._simulate.cosim.tools import BUILD_TIMEOUT_S, run_compiler, verilate
from attnsim._toolchain import run_tool, tool

_PROGRAM = "simulator"
_ICARUS_ERROR = re.compile(r"^([^\n:]+):(\d+): (?!warning)(?:error: )?(.*)", re.MULTILINE)


def build_icarus(rtl: Rtl, source: Source, run_dir: Path, *, waves: bool) -> Simulator:
    """The Verilog as it would be synthesised: no fast model, and four-state values."""
    (run_dir / "icarus.f").write_text("+timescale+1ns/1ps\n", "utf-8")
    dump = f'initial begin $dumpfile("{WAVES_FILE}"); $dumpvars(0, {rtl.top}); end'
    (run_dir / "waves.sv").write_text(f"module attnsim_waves; {dump} endmodule\n", "utf-8")
    result = run_tool(
        [
            *(tool("iverilog"), "-g2012", "-f", "icarus.f", "-o", "design.vvp", "-s", rtl.top),
            *(f"-P{rtl.top}.{name}={value}" for name, value in rtl.parameters.items()),
            *(("-s", "attnsim_waves", "waves.sv") if waves else ()),
            *source.files(rtl, fast_models=False),
        ],
        cwd=run_dir,
        timeout_s=BUILD_TIMEOUT_S,
    )
    result.check_limits("Icarus")
    if result.returncode != 0:
        found = _ICARUS_ERROR.search(result.stderr)
        if not found:
            raise KernelError("compile", f"Icarus failed: {result.stderr.strip()[-2000:]}")
        code = "missing_module" if found[3].startswith("Unknown module") else "compile"
        raise KernelError(code, f"Icarus: {found[3]}", file=found[1], line=int(found[2]))
    library = config.lib_name_path("vpi", "icarus")
    argv = (tool("vvp"), "-n", "-m", library, "design.vvp", "-fst" if waves else "-none")
    return Simulator(argv)


def build_verilator(
    rtl: Rtl, source: Source, run_dir: Path, *, waves: bool, internals: bool = False
) -> Simulator:
    """Only the top's pins are in Python's reach, unless `internals`, which costs speed."""
    files = source.files(rtl, fast_models=True)
    objects = fast_model_libraries() if source.library else []
    objects += [runtime.waves_object()] if waves else []
    names = [*source.pins, *rtl.parameters]
    rules = "".join(f'public_flat_rw -module "{rtl.top}" -var "{name}"\n' for name in names)
    options = [
        *model_options(rtl, source),
        *(WAVE_OPTIONS if waves else ()),
        *(("--public-flat-rw",) if internals else ()),
        *parameter_flags(rtl),
        *("--vpi", "--prefix", "Vtop", "--top-module", rtl.top),
    ]

    def build(model_dir: Path) -> None:
        (run_dir / "public.vlt").write_text(f"`verilator_config\n{rules}", "utf-8")
        verilate([*options, "--Mdir", model_dir.name, "public.vlt", *files], run_dir)
        compiled = compile_model(model_dir, "Vtop", [runtime.cocotb_main()], waves=waves)
        link = runtime.link_with_cocotb([*compiled, *objects], _PROGRAM)
        readable = [runtime.runtime(), *(path.parent for path in objects)]
        run_compiler([*link, *(WAVE_LIBRARIES if waves else ())], model_dir, readable)

    linking = runtime.link_with_cocotb(objects, _PROGRAM)
    reuse([Path(__file__), options, rules, source.text, *files, linking], run_dir / _PROGRAM, build)
    argv = (run_dir / _PROGRAM, *(("--trace", "--trace-file", WAVES_FILE) if waves else ()))
    return Simulator(argv, {"COCOTB_TRUST_INERTIAL_WRITES": "1"})
