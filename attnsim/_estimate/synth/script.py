"""The work folder and the scripts that Yosys is given.

Yosys's scripts cannot quote every path, macro or parameter. So all of those go into Verilog files,
and the scripts hold only names that are chosen here.
"""

import re
import shutil
from pathlib import Path

from attnsim._core import KernelError, Rtl

#: In the work folder, whose other entries mirror the design's so that `$readmemh` finds its data.
OWN = "attnsim-synth"
DESIGN = f"{OWN}/design/"
LOG = f"{OWN}/yosys.log"
#: Written by the script in this order, so each also tells how far it came.
INSTANCES = f"{OWN}/instances.il"
LATCHES = f"{OWN}/latches.il"
CELLS = f"{OWN}/cells.json"

_HOLDER = "attnsim_synth_holder"
_SLICES = f"{OWN}/slices.v"
_SYNTH = "synth_xilinx -family xcup -noiopad -noclkbuf"
#: Yosys's own coarse step also has `share`, whose SAT search takes long on floating-point logic.
_ARITHMETIC = (
    f"{_SYNTH} -run map_dsp:coarse",
    "techmap -map +/cmp2lut.v -map +/cmp2lcu.v -D LUT_WIDTH=6",
    "alumacc",
)
_RESULTS = (
    "chtype -set RAMB18E2 t:$__XILINX_BLOCKRAM_* r:OPTION_MODE=HALF %i",
    "chtype -set RAMB36E2 t:$__XILINX_BLOCKRAM_*",
    f"tee -q -o {LATCHES} dump t:LDCE t:LDPE",
    f"tee -q -o {CELLS} stat -json",
)


def lay_out(rtl: Rtl, work_dir: Path) -> None:
    """Link the design into `work_dir`, and write the files that hold its names and settings."""
    folder = rtl.folder.resolve()
    for name in rtl.files:
        if not (folder / name).is_file():
            raise KernelError("missing_file", f"the design lists `{name}`, which is missing")
        if re.search(r'["\\\r\n]', name):
            raise KernelError("synth", f"Yosys cannot open {name!r}", hint="Rename the file.")
    (work_dir / OWN).mkdir(parents=True)
    links = {entry.name: entry for entry in folder.iterdir() if entry.name != OWN}
    links[DESIGN] = folder
    links |= {link: folder / name for link, name in _include_links(rtl).items()}
    for link, target in links.items():
        (work_dir / link).symlink_to(target)
    shutil.copyfile(Path(__file__).with_name("slices.v"), work_dir / _SLICES)

    lines = [f"`define {name} {value}" for name, value in rtl.defines.items()]
    lines += [f'`include "{DESIGN}{name}"' for name in rtl.files]
    settings = ", ".join(f".{name}({value})" for name, value in rtl.parameters.items())
    overrides = (re.sub(r'["\\ #]', r"\\\g<0>", f"-G{n}={v}") for n, v in rtl.parameters.items())
    files = {
        "sources.sv": lines,
        "holder.sv": [f"module {_HOLDER}; {rtl.top} #({settings}) top(); endmodule"],
        "slang.f": ["--top", rtl.top, *overrides],
    }
    for name, text in files.items():
        (work_dir / OWN / name).write_text("\n".join(text) + "\n", "utf-8", "surrogateescape")


def _include_links(rtl: Rtl) -> dict[str, str]:
    names = dict.fromkeys([*rtl.include_dirs, *(str(Path(name).parent) for name in rtl.files)])
    return {f"{OWN}/include{index}": name for index, name in enumerate(names)}


def own_reader(rtl: Rtl) -> list[str]:
    """Yosys's own parser, which knows little SystemVerilog but lets a module be missing."""
    includes = " ".join(f"-I{link}" for link in _include_links(rtl))
    return [
        f"read_verilog -sv -defer -nodisplay {includes} {OWN}/sources.sv {OWN}/holder.sv",
        "read_verilog -lib -specify -nooverwrite +/xilinx/cells_sim.v",
        "read_verilog -lib -nooverwrite +/xilinx/cells_xtra.v",
        # The holder sets the top's parameters as Verilog does; `chparam` would lose their signs.
        f"hierarchy -top {_HOLDER}",
        f"setattr -mod -set top 1 {_HOLDER}/top %M",
        f"delete {_HOLDER}",
    ]


def slang_reader(rtl: Rtl) -> list[str]:
    """All of synthesisable SystemVerilog: interfaces, imports, assignment patterns."""
    options = [f"-I{link}" for link in (*_include_links(rtl), ".")]
    options += [
        f"--translate-off-format {word},translate_off,translate_on"
        for word in ("synthesis", "synopsys", "pragma")
    ]
    options += ["--compat vcs --ignore-assertions --ignore-timing --empty-blackboxes"]
    options += ["--unroll-limit 1000000 --diag-abs-paths"]
    return [
        "read_verilog -lib -specify +/xilinx/cells_sim.v",
        "read_verilog -lib +/xilinx/cells_xtra.v",
        f"read_slang {' '.join(options)} -f {OWN}/slang.f {OWN}/sources.sv",
        "hierarchy -auto-top",
    ]


def flat(*, uram: bool) -> list[str]:
    """`synth_xilinx` without its first and last steps, which refuse a design with a black box."""
    return [
        *_processes("proc"),
        "setattr -unset keep_hierarchy",
        "setattr -mod -unset keep_hierarchy",
        "flatten",
        f"{_SYNTH} -run prepare:map_dsp",
        *_ARITHMETIC,
        "opt",
        *_memories(uram),
        f"{_SYNTH} -run map_ffram:map_luts",
        "scratchpad -set abc9.verify false",  # ABC's proof can take longer than its mapping
        f"{_SYNTH} -run map_luts:check",
        *_RESULTS,
    ]


def elaboration() -> list[str]:
    """From a reader's modules to cells on whole words, with no logic that nothing reads."""
    return [
        *_processes("proc -noopt"),
        "opt_expr -mux_undef",
        "opt_clean",
        # Constants and unread outputs still cross a boundary, if they do at all of its instances.
        "opt -hier -mux_undef",
    ]


def by_module(*, uram: bool) -> list[str]:
    """The same steps on each distinct module, but few: each visits every bit of every wide port."""
    return [
        *elaboration(),
        "wreduce",
        "peepopt",
        f"read_verilog -icells {_SLICES}",
        f"techmap -D AS_MAP -map {_SLICES} t:$pmux attnsim_synth_slice %d",
        "hierarchy",
        "opt_clean",
        *_ARITHMETIC,
        *_memories(uram),
        "memory_map",
        *_library_first("opt -fast -full"),
        "techmap -map +/techmap.v -D LUT_SIZE=6 -map +/xilinx/arith_map.v",
        *_library_first("opt -fast -mux_undef"),
        # Yosys does this only after it has mapped every flip-flop, which can double its memory.
        "xilinx_srl -fixed -minlen 3",
        f"{_SYNTH} -run map_cells:map_luts",
        # Yosys's own step keeps three copies of the design, and ends with a slow SAT search.
        "abc -lut 6 -script +strash;&get,-n;&dc2;&put;dch,-f;if,-a",
        "clean",
        "techmap -map +/xilinx/lut_map.v -map +/xilinx/cells_map.v -D LUT_WIDTH=6",
        "xilinx_dffopt",
        "opt_lut_ins -tech xilinx",
        "clean",
        *_RESULTS,
    ]


def _library_first(command: str) -> list[str]:
    """A constant passes one stage of a delay line in a round, and rounds of the top are slow."""
    return [f"{command} *attnsim_*", command]


def _processes(command: str) -> list[str]:
    return [command, "delete t:$print t:$check", f"tee -q -o {INSTANCES} dump t:* t:$* %d"]


def _memories(uram: bool) -> list[str]:
    return [
        "memory -nomap",
        "opt_clean",
        # Yosys's own step, but with the 7-series list of LUT RAMs, all of which UltraScale+ has.
        # Its UltraScale list prices 65,536 words as 512, and then fails on a deep single-port RAM.
        "memory_libmap -logic-cost-rom 0.015625 -lib +/xilinx/lutrams_xc5v.txt"
        " -lib +/xilinx/brams_xc4v.txt -D HAS_SIZE_36 -D HAS_MIXWIDTH_SDP -D HAS_ADDRCE"
        + (" -lib +/xilinx/urams.txt" if uram else ""),
        "techmap -map +/xilinx/lutrams_xc5v_map.v",
        # Mapping a block RAM only spells out its contents, which takes seconds for each shape.
        "read_verilog -lib -icells +/xilinx/brams_xcu_map.v",
        "techmap -map +/xilinx/urams_map.v",
    ]
