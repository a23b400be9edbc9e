"""A list of a folder's files and their checksums, kept in the folder, that shows any damage."""

import errno
import functools
import json
import stat
import zlib
from pathlib import Path

from attnsim._core import SHORTAGES

CHECKSUMS = ".checksums"


def seal(folder: Path) -> None:
    """Record what the folder holds now."""
    files = (path for path in folder.rglob("*") if path.is_file())
    listed = {str(file.relative_to(folder)): _describe(file) for file in files}
    (folder / CHECKSUMS).write_text(json.dumps(listed), encoding="ascii")


def is_intact(folder: Path) -> bool:
    """Whether the folder was sealed, and every file is still as it was then."""
    try:
        marker = folder / CHECKSUMS
        return marker.is_file() and all(
            _describe(folder / name) == described
            for name, described in json.loads(marker.read_bytes()).items()
        )
    except OSError as error:
        if error.errno in SHORTAGES and error.errno != errno.EIO:
            raise  # The folder may be sound, and in use.
        return False
    except (ValueError, AttributeError):
        return False


def _describe(file: Path) -> list[int] | None:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        return None
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return [status.st_size, status.st_mode & stat.S_IXUSR, _checksum(file, stamp)]


@functools.lru_cache(1024)
def _checksum(file: Path, _stamp: tuple[int, ...]) -> int:
    """A process reads a file again only once its stamp has changed."""
    total = 0
    with file.open("rb", buffering=0) as stream:
        while chunk := stream.read(1 << 18):
            total = zlib.crc32(chunk, total)
    return total
