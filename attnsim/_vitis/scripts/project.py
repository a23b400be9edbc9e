"""A Vitis project's settings, gathered from its Tcl script or `hls_config.cfg`."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from attnsim._core.diagnostics import Diagnostic, Severity, UsageError
from attnsim._core.project import Directive, Sources, Target

#: Stands in a value for what only a real run of the script would know, such as its arguments.
UNKNOWN = "\0"
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")
MAX_WARNINGS = 100

#: Scripts are run from their own folder, or from one above: Vitis saves its own two levels down.
_LEVELS_ABOVE = 2
_NANOSECONDS = {"": 1.0, "ns": 1.0, "ps": 1e-3, "us": 1e3}
_HERTZ = {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}
_TRUTH = {"1": True, "true": True, "yes": True, "on": True}
_TRUTH |= {"0": False, "false": False, "no": False, "off": False}

#: The `Target` field behind each setting that is modelled.
_MODELLED = {
    "array_partition.complete_threshold": "complete_threshold",
    "compile.pipeline_loops": "pipeline_loops",
    "compile.unsafe_math_optimizations": "unsafe_math",
    "dataflow.fifo_depth": "fifo_depth",
    "interface.m_axi_auto_max_ports": "m_axi_auto_max_ports",
    "interface.m_axi_latency": "m_axi_latency",
    "interface.m_axi_max_widen_bitwidth": "m_axi_max_widen_bits",
}
#: Settings at the one value that attnsim assumes.
_ASSUMED = {
    "interface.m_axi_addr64": True,
    "interface.m_axi_conservative_mode": True,
    "rtl.m_axi_conservative_mode": True,
    "unroll.tripcount_threshold": False,
}
#: Settings that change only names, messages and checks.
_COSMETIC = re.compile(
    r"compile\.(name_max_length|pragma_strict_mode|ignore_long_run_time|design_size_\w+)"
    r"|dataflow\.strict_mode|rtl\.(header|module_\w*prefix|deadlock_detection)"
)
_SUBJECTS = {"interface": "port", "allocation": "instances"}


@dataclass(frozen=True)
class Project:
    sources: Sources
    #: A part number, or the name of a platform.
    part: str | None
    #: The fields of `Target` that the script decides.
    settings: Mapping[str, Any]
    diagnostics: tuple[Diagnostic, ...]

    def target(self, base: Target) -> Target:
        return replace(base, **self.settings)


@dataclass(frozen=True)
class _Listed:
    name: str
    file: str
    line: int


class ProjectBuilder:
    """Takes settings in order. `file` and `line` are the place of the one being read."""

    def __init__(self, script: Path, root: Path | None) -> None:
        self.file, self.line = str(script), 1
        self.folder = Path(os.path.abspath(script)).parent  # noqa: PTH100 (links stay as they are)
        self.synthesised = False
        self._root = root.resolve() if root else None
        self._listed: list[_Listed] = []
        self._test_benches: list[str] = []
        self._include_dirs: list[Path] = []
        self._defines: dict[str, str] = {}
        self._directives: list[Directive] = []
        self._top: str | None = None
        self._part: str | None = None
        self._settings: dict[str, Any] = {"flow": "ip"}
        self._uncertainty_share: float | None = None
        self._diagnostics: list[Diagnostic] = []

    @property
    def current_path(self) -> Path:
        return Path(self.file).absolute()

    @staticmethod
    def show(value: str) -> str:
        return value.replace(UNKNOWN, "*")

    def error(self, message: str, hint: str | None = None, *, code: str = "settings") -> UsageError:
        return UsageError(code, message, file=self.file, line=self.line, hint=hint)

    def warn(self, message: str, severity: Severity = "warning") -> None:
        diagnostic = Diagnostic(severity, "settings", message, self.file, self.line)
        if len(self._diagnostics) < MAX_WARNINGS and diagnostic not in self._diagnostics:
            self._diagnostics.append(diagnostic)

    def warn_once(self, message: str) -> None:
        if all(message != earlier.message for earlier in self._diagnostics):
            self.warn(message)

    def locate(self, name: str) -> list[Path]:
        """What a name in the script refers to. An unknown part of it matches anything.

        Scripts hold absolute paths from other machines, so such a path is also sought by its tail.
        """
        parts = [part for part in re.split(r"[\\/]+", name) if part]
        bases = [self.folder, *self.folder.parents[:_LEVELS_ABOVE]]
        if re.match(rf"[\\/]|[A-Za-z]:|{UNKNOWN}[\\/]", name):
            searches = [(Path("/"), parts)] if name.startswith("/") else []
            searches += [(base, parts[start:]) for start in range(1, len(parts)) for base in bases]
        else:
            searches = [(base, parts) for base in bases]
        return next(filter(None, (self._matches(*search) for search in searches)), [])

    def _matches(self, base: Path, parts: list[str]) -> list[Path]:
        if not parts or len(parts) > 32 or UNKNOWN in "".join(parts[:-2]):
            return []
        pattern = "/".join(map(glob.escape, parts)).replace(UNKNOWN, "*")
        names = sorted(glob.glob(pattern, root_dir=base))  # noqa: PTH207 (it allows `..`)
        paths = [Path(os.path.normpath(base / name)) for name in names]
        return [p for p in paths if self._root is None or p.resolve().is_relative_to(self._root)]

    def add_file(self, name: str, *, test_bench: bool = False) -> None:
        if test_bench:
            self._test_benches.append(name)
        else:
            self._listed.append(_Listed(name, self.file, self.line))

    def add_flags(self, flags: str) -> None:
        try:
            words = iter(shlex.split(re.sub(r'\\(?!")', "/", flags)))
        except ValueError:
            raise self.error(f"a quote is never closed in `{self.show(flags):.60}`.") from None
        for word in words:
            if flag := re.match(r"-[DUI]|-isystem", word):
                self._add_flag(flag[0], word[flag.end() :] or next(words, ""))
            elif not re.match(r"-[OWwg]|-std=", word):
                self.warn(f"the compiler flag `{self.show(word)}` is ignored")

    def _add_flag(self, flag: str, value: str) -> None:
        name, equals, definition = value.partition("=")
        if flag == "-U":
            self._defines.pop(name, None)
        elif flag == "-D":
            if self._is_known(f"the macro `{self.show(name)}`", value):
                self._defines[name] = definition if equals else "1"
        elif folders := [path for path in self.locate(value) if path.is_dir()]:
            self._include_dirs += folders[:1]
        else:
            self.warn(f"the include folder {self.show(value)} is not found")

    def set_top(self, name: str) -> None:
        if self._is_known("the top function", name):
            self._top = name

    def set_part(self, name: str) -> None:
        if self._is_known("the part", name):
            self._part = name.strip("{} ")

    def set_flow(self, name: str) -> None:
        if self._is_known("the flow", name):
            if name.lower() not in ("vitis", "vivado"):
                raise self.error(f"the flow is `{name:.40}`, but it must be vitis or vivado.")
            self._settings["flow"] = "kernel" if name.lower() == "vitis" else "ip"

    def set_clock(self, text: str) -> None:
        if self._is_known("the clock", text):
            number, unit = self._quantity("the clock", text, *_NANOSECONDS, *_HERTZ)
            if number == 0:
                raise self.error("the clock is 0, but it must be above that.")
            period = (
                1e9 / (number * _HERTZ[unit]) if unit in _HERTZ else number * _NANOSECONDS[unit]
            )
            self._settings["clock_ns"] = round(period, 3)

    def set_uncertainty(self, text: str) -> None:
        if self._is_known("the clock's uncertainty", text):
            number, unit = self._quantity("the clock's uncertainty", text, *_NANOSECONDS, "%")
            self._uncertainty_share = number / 100 if unit == "%" else None
            if unit != "%":
                self._settings["uncertainty_ns"] = number * _NANOSECONDS[unit]

    def _quantity(self, what: str, text: str, *units: str) -> tuple[float, str]:
        match = re.fullmatch(r"\s*(\d{1,12}\.?\d*|\.\d+)(e[-+]?\d)?\s*([a-z%]*)\s*", text.lower())
        if not match or match[3] not in units:
            allowed = ", ".join(filter(None, units))
            raise self.error(
                f"{what} is `{text:.40}`, but it must be a number, in one of {allowed}."
            )
        return float(match[1] + (match[2] or "")), match[3]

    def configure(self, group: str, option: str, value: str) -> None:
        """`config_<group> -<option> <value>` in Tcl; `syn.<group>.<option>=<value>` in a .cfg."""
        key = f"{group}.{option}"
        name = f"`config_{group} -{self.show(option)}`"
        if _COSMETIC.fullmatch(key) or not self._is_known(name, value):
            return
        truth = _TRUTH.get(value.lower())
        if key not in _MODELLED:
            if key not in _ASSUMED or _ASSUMED[key] != truth:
                self.warn(f"{name} is not modelled, and is ignored")
        elif isinstance(getattr(Target(), _MODELLED[key]), bool):
            if truth is None:
                raise self.error(f"{name} is `{value:.40}`, but it must be true or false.")
            self._settings[_MODELLED[key]] = truth
        elif re.fullmatch(r"[0-9]{1,9}", value):
            self._settings[_MODELLED[key]] = int(value)
        else:
            raise self.error(f"{name} is `{value:.40}`, but it must be a whole number.")

    def add_directive(self, name: str, positional: list[str], options: Mapping[str, str]) -> None:
        if not self._is_known(f"the {name} directive", *positional, *options, *options.values()):
            return
        location, *subjects = positional
        function, _, label = location.partition("/")
        if name == "top":
            self._top = self._top or function
            return
        words = [name, *(f"{_SUBJECTS.get(name, 'variable')}={each}" for each in subjects)]
        for option, value in options.items():
            if option == "dependent" or value not in ("true", "false"):
                words.append(f"{option}={value}")
            elif value == "true":
                words.append(option)
        innermost = label.rpartition("/")[2] or None
        self._directives.append(
            Directive(function, innermost, " ".join(words), self.file, self.line)
        )

    def _is_known(self, what: str, *values: str) -> bool:
        if any(UNKNOWN in value for value in values):
            self.warn(f"{what} depends on how the script is run, and is skipped")
            return False
        return True

    def finish(self, files: tuple[Path, ...]) -> Project:
        """`files`, if there are any, replace those that the script lists."""
        found = self._find_listed(required=not files)
        files = files or tuple(path for path in found if path.suffix.lower() in SOURCE_SUFFIXES)
        header_dirs = [path.parent for path in found if path.suffix.lower().startswith(".h")]
        include_dirs = tuple(dict.fromkeys(self._include_dirs + header_dirs))
        if self._uncertainty_share is not None:
            clock_ns = self._settings.get("clock_ns", Target().clock_ns)
            self._settings["uncertainty_ns"] = round(clock_ns * self._uncertainty_share, 3)
        sources = Sources(files, include_dirs, self._defines, self._top, tuple(self._directives))
        return Project(sources, self._part, self._settings, tuple(self._diagnostics))

    def _find_listed(self, *, required: bool) -> list[Path]:
        benches = {path for name in self._test_benches for path in self.locate(name)}
        found: list[Path] = []
        for listed in dict.fromkeys(self._listed):
            self.file, self.line = listed.file, listed.line
            name = self.show(listed.name)
            paths = self.locate(listed.name.replace("*", UNKNOWN))
            if UNKNOWN in listed.name:
                paths = [path for path in paths if path not in benches]
            if required and UNKNOWN in listed.name:
                if len(paths) != 1:
                    message = (
                        f"{name} depends on how the script is run, and fits {len(paths)} files."
                    )
                    raise self.error(message, "Name the source files beside the script.")
                self.warn(f"{name} is taken to be {paths[0].name}", "note")
            elif required and not paths and Path(name).suffix.lower() in SOURCE_SUFFIXES:
                raise self.error(f"the source file {name} is not found.")
            found += paths
        return list(dict.fromkeys(found))
