"""Finding Verilog among what a user names: files, folders and zips."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from attnsim._core import UsageError

SOURCES = (".v", ".sv")
HEADERS = (".vh", ".svh")
ARCHIVES = (".zip", ".xo")

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 2 << 30
MAX_SOURCE_BYTES = 256 << 20

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)


def with_suffix(paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Those of the files that end in one of the suffixes."""
    return [path for path in paths if path.suffix.lower() in suffixes]


def files_under(folder: Path) -> list[Path]:
    """Links that lead out of the folder are left out, and so are hidden files and folders."""
    found: list[Path] = []
    inside = folder.resolve()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            n for n in folders if n[0] != "." and n not in ("__MACOSX", "sim_build")
        )
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(inside)):
                found.append(path)
        if len(found) > MAX_FILES:
            message = f"the folder holds over {MAX_FILES:,} files"
            raise UsageError("limit", message, file=str(folder), hint="Name one design's folder.")
    return found


def read_latin1(file: Path) -> str:
    """Any bytes survive the trip back to a file, as Latin-1."""
    try:
        if file.stat().st_size > MAX_SOURCE_BYTES:
            message = f"a source may hold {MAX_SOURCE_BYTES >> 20} MB"
            raise UsageError("limit", message, file=str(file))
        return file.read_bytes().decode("latin-1").replace("\r\n", "\n")
    except OSError as error:
        raise UsageError("usage", f"cannot be read: {error.strerror}", file=str(file)) from None


def code_of(file: Path) -> str:
    """A Verilog file without its comments and strings."""
    text = read_latin1(file)
    if text.startswith(("\xff\xfe", "\xfe\xff")) or ("\r" in text and "\n" not in text):
        message = "Verilog tools read neither UTF-16 nor lines that end in CR alone"
        raise UsageError("usage", message, file=str(file), hint="Save it as UTF-8, with LF.")
    return re.sub(r"\bmodule\s+(automatic|static)\b", "module", _COMMENT_OR_STRING.sub(" ", text))


def unpack(archive: Path, folder: Path) -> Path:
    """Returns `folder`, or the one folder in it that holds everything."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [member for member in opened.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)
            if len(members) > MAX_FILES or size > MAX_UNPACKED_BYTES:
                limit = f"{MAX_FILES:,} files and {MAX_UNPACKED_BYTES >> 30} GB"
                raise UsageError("limit", f"a zip may unpack to {limit}", file=str(archive))
            folder.mkdir(parents=True, exist_ok=True)
            for member in members:
                name = PurePosixPath(member.filename.replace("\\", "/"))
                if name.is_absolute() or ".." in name.parts:
                    message = f"the zip holds `{name}`, which leads out of it"
                    raise UsageError("usage", message, file=str(archive))
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as packed, (folder / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error)
        raise UsageError("usage", f"cannot unpack the zip: {reason}", file=str(archive)) from None
    inner = [path for path in folder.iterdir() if path.name != "__MACOSX"]
    return inner[0] if len(inner) == 1 and inner[0].is_dir() else folder
