"""The work folder and the scripts that Yosys is given.

Yosys's scripts cannot quote every path, macro or parameter. So all of those go into Verilog files,
and the scripts hold only names that are chosen here.
"""

import re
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
_SYNTH = "synth_xilinx -family xcup -noiopad -noclkbuf"
#: ABC's proof of its own result can take longer than the mapping.
_LUTS = ("scratchpad -set abc9.verify false", f"{_SYNTH} -run map_luts:check")
#: That step keeps three copies of the design, and its last SAT search is slow on floating point.
_LEAN_LUTS = (
    "opt_expr -mux_undef -noclkinv",
    "abc -lut 6 -script +strash;&get,-n;&dc2;&put;dch,-f;if,-a",
    "clean",
    "xilinx_srl -fixed -minlen 3",
    "techmap -map +/xilinx/lut_map.v -map +/xilinx/cells_map.v -D LUT_WIDTH=6",
    "xilinx_dffopt",
    "opt_lut_ins -tech xilinx",
    "clean",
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


def elaboration(*, flatten: bool) -> list[str]:
    """From a reader's modules to cells on whole words, with no logic that nothing reads."""
    steps = ["proc", "delete t:$print t:$check", f"tee -q -o {INSTANCES} dump t:* t:$* %d"]
    if flatten:
        return [
            *steps,
            "setattr -unset keep_hierarchy",
            "setattr -mod -unset keep_hierarchy",
            "flatten",
        ]
    # Constants and unread outputs still cross a boundary, if they do at all of its instances.
    return [*steps, "opt -hier -nodffe -nosdff"]


def mapping(*, uram: bool, lean: bool) -> list[str]:
    """`synth_xilinx` without its first and last steps, which refuse a design with a black box."""
    return [
        f"{_SYNTH} -run prepare:coarse",
        # Its coarse step without `share`, whose SAT search takes long on floating-point logic.
        "techmap -map +/cmp2lut.v -map +/cmp2lcu.v -D LUT_WIDTH=6",
        "alumacc",
        "opt",
        "memory -nomap",
        "opt_clean",
        # Its own memory step, but with the 7-series list of LUT RAMs, all of which UltraScale+ has.
        # Its UltraScale list prices 65,536 words as 512, and then fails on a deep single-port RAM.
        "memory_libmap -logic-cost-rom 0.015625 -lib +/xilinx/lutrams_xc5v.txt"
        " -lib +/xilinx/brams_xc4v.txt -D HAS_SIZE_36 -D HAS_MIXWIDTH_SDP -D HAS_ADDRCE"
        + (" -lib +/xilinx/urams.txt" if uram else ""),
        "techmap -map +/xilinx/lutrams_xc5v_map.v",
        # Mapping a block RAM only spells out its contents, which takes seconds for each shape.
        "read_verilog -lib -icells +/xilinx/brams_xcu_map.v",
        "techmap -map +/xilinx/urams_map.v",
        f"{_SYNTH} -run map_ffram:map_luts",
        *(_LEAN_LUTS if lean else _LUTS),
        "chtype -set RAMB18E2 t:$__XILINX_BLOCKRAM_* r:OPTION_MODE=HALF %i",
        "chtype -set RAMB36E2 t:$__XILINX_BLOCKRAM_*",
        f"tee -q -o {LATCHES} dump t:LDCE t:LDPE",
        f"tee -q -o {CELLS} stat -json",
    ]
