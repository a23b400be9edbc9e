"""The one way to write where a user keeps files.

attnsim replaces or removes only what it wrote and nobody has changed since, and never an input.
A command calls `check` before its work and `write` after it, which checks again.
"""

import fcntl
import hashlib
import json
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from attnsim._core.diagnostics import Diagnostic, UsageError

#: A file's bytes, or a scratch file that holds them and may be moved away.
Content = bytes | Path
#: By file, the SHA-256 of each content that is known to be attnsim's.
Digests = dict[Path, list[str]]

_ATTRIBUTE = "user.attnsim.written"
_MOST_NAMED = 10
_MOST_LINKS = 4
_IS_INPUT = "this is an input of the command, so attnsim will not write over it"
_NOT_OURS = "attnsim has no record of writing this file as it is now, so it will not replace it"
_WHAT_TO_DO = (
    "It is yours, was edited, or comes from a release that kept no record. "
    "Move or delete it, or send the output elsewhere."
)


class Refused(UsageError):
    """An output cannot be written, or not without loss."""


class _Outputs(ABC):
    def __init__(self, inputs: Iterable[str | Path | None]) -> None:
        self._inputs: set[object] = set()
        self.protect(inputs)

    def protect(self, inputs: Iterable[str | Path | None]) -> None:
        """Add to the files that the command reads."""
        for file in filter(None, inputs):
            self._inputs |= _identities(Path(file))

    def is_input(self, file: Path) -> bool:
        return not self._inputs.isdisjoint(_identities(file))

    def check(self, files: Iterable[Path]) -> None:
        """Refuse unless each file can be written, whatever its new content."""
        self._writable(dict.fromkeys(files))

    def check_contents(self, contents: Mapping[Path, Content]) -> None:
        """Refuse if `write` would."""
        self._writable({file: digest_of(content) for file, content in contents.items()})

    def objection(self, file: Path) -> str | None:
        """Why the file may not be written, if it may not."""
        if self.is_input(file):
            return _IS_INPUT
        if _is_stream(file):
            return None
        place = self._place(file)
        if os.path.lexists(place):
            if place.is_dir():
                return "cannot write: this is a folder"
            if place.is_symlink() or not place.is_file() or not self._is_ours(place):
                return _NOT_OURS
            if not os.access(place, os.W_OK):
                return "cannot write: the file is read-only"
        above = next(filter(os.path.lexists, place.absolute().parents))
        if not (above.is_dir() and os.access(above, os.W_OK)):
            return f"cannot write: {above} is not a folder that you may write to"
        return None

    def _writable(self, digests: Mapping[Path, str | None]) -> list[Path]:
        """The files to write. One that is not ours but already holds its new content is left."""
        writable, refused = [], []
        for file, digest in digests.items():
            with _explained(file):
                if not (objection := self.objection(file)):
                    writable.append(file)
                elif not (digest and file.is_file() and digest_of(file) == digest):
                    refused.append(Diagnostic("error", "usage", objection, str(file)))
        if refused:
            first, *more = refused[:_MOST_NAMED]
            more = [
                replace(each, message="likewise") if each.message == first.message else each
                for each in more
            ]
            hint = _WHAT_TO_DO if first.message == _NOT_OURS else "Send the output elsewhere."
            raise Refused("usage", first.message, file=first.file, hint=hint, more=tuple(more))
        return writable

    def _write(self, contents: Mapping[Path, Content], tidy: Callable[[], None]) -> None:
        """Draft every file beside its place, and only then rename them all."""
        digests = {file: digest_of(content) for file, content in contents.items()}
        drafts: dict[Path, Path] = {}

        def commit() -> None:
            for file, draft in drafts.items():
                if draft.exists():
                    with _explained(file):
                        draft.replace(self._place(file))
            tidy()

        with ExitStack() as cleanup:
            for file in self._writable(digests):
                with _explained(file):
                    if _is_stream(file):
                        _pour(contents[file], file)
                    else:
                        drafts[file] = _draft(contents[file], self._place(file), cleanup)
            self.check(drafts)  # a large draft takes a while
            self._record(digests, drafts)
            try:
                commit()
            except (KeyboardInterrupt, SystemExit):
                commit()  # or half of the files would be the earlier run's
                raise

    @abstractmethod
    def _place(self, file: Path) -> Path: ...

    @abstractmethod
    def _is_ours(self, place: Path) -> bool: ...

    @abstractmethod
    def _record(self, digests: Mapping[Path, str], drafts: Mapping[Path, Path]) -> None: ...


class OutputFiles(_Outputs):
    """Files that the user names one by one, such as a plot. They are checked at once.

    Nothing is put in or beside them. A hash of each one's name and content is kept twice: in the
    user's state folder, which knows a copy, and as an extended attribute, which outlives a
    container. Without either, a second run is refused.
    """

    def __init__(self, *files: Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
        super().__init__(inputs)
        self.check(filter(None, files))

    def write(self, contents: Mapping[Path, Content]) -> None:
        """Write all of the files whole, or none of them."""
        self._write(contents, lambda: None)

    def _place(self, file: Path) -> Path:
        return Path(os.path.realpath(file))

    def _is_ours(self, place: Path) -> bool:
        if not place.stat().st_size:  # as `mktemp` leaves it, with nothing to lose
            return True
        receipt = _receipt(place, digest_of(place))
        with suppress(OSError):
            if os.getxattr(place, _ATTRIBUTE) == receipt.name.encode():
                return True
        return os.path.lexists(receipt)

    def _record(self, digests: Mapping[Path, str], drafts: Mapping[Path, Path]) -> None:
        for file, draft in drafts.items():
            receipt = _receipt(self._place(file), digests[file])
            with suppress(OSError):
                os.setxattr(draft, _ATTRIBUTE, receipt.name.encode())
            with suppress(OSError):
                receipt.parent.mkdir(parents=True, exist_ok=True)
                receipt.touch()


class OutputFolder(_Outputs):
    """A folder that a command fills. Its digests travel with it, in `.attnsim-COMMAND.json`.

    `recognise` tells which files are ours in a folder that has no such record.
    """

    def __init__(
        self,
        path: Path,
        command: str,
        inputs: Iterable[str | Path | None] = (),
        recognise: Callable[[Path], Digests] = lambda _: {},
    ) -> None:
        super().__init__(inputs)
        self.path, self._recognise = path, recognise
        self._record_file = path / f".attnsim-{command}.json"
        #: What earlier runs of the command wrote here.
        self.written = self._read_record()

    def write(self, contents: Mapping[Path, Content], stale: Iterable[Path] = ()) -> None:
        """Write all of the files whole, or none. Of `stale`, remove what is ours and unchanged."""
        unwanted = set(stale) - set(contents)

        def tidy() -> None:
            for file in unwanted:
                if file.is_file() and not _is_stream(file) and not self.objection(file):
                    file.unlink()
                    with suppress(OSError):
                        for folder in file.relative_to(self.path).parents[:-1]:
                            (self.path / folder).rmdir()
            self.written = {
                file: digests[-1:] if file in contents else digests
                for file, digests in self.written.items()
                if file.exists()
            }
            self._save_record()

        with _explained(self.path), _locked(self.path):
            self.written = self._read_record()  # another run may have ended meanwhile
            self._write(contents, tidy)

    def adopt(self, file: Path) -> None:
        """Record a file that one of our tools has just written in place."""
        with _explained(file), _locked(self.path):
            self.written = self._read_record() | {file: [digest_of(file)]}
            self._save_record()

    def _place(self, file: Path) -> Path:
        return file  # attnsim makes no links, so one in its folder is the user's

    def _is_ours(self, place: Path) -> bool:
        return place in self.written and digest_of(place) in self.written[place]

    def _record(self, digests: Mapping[Path, str], drafts: Mapping[Path, Path]) -> None:
        # Both contents are listed until the renames are done, in case the process is killed.
        for file in digests.keys() & {*drafts, *self.written}:
            self.written[file] = [*self.written.get(file, ()), digests[file]]
        self._save_record()

    def _read_record(self) -> Digests:
        try:
            stored = json.loads(self._record_file.read_bytes())["files"]
            found = {self.path / name: list(digests) for name, digests in stored.items()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            found = self._recognise(self.path)
        return {file: digests for file, digests in found.items() if lies_in(self.path, file)}

    def _save_record(self) -> None:
        files = {str(file.relative_to(self.path)): each for file, each in self.written.items()}
        text = json.dumps({"version": 1, "files": files}, indent=2, sort_keys=True) + "\n"
        with ExitStack() as cleanup:
            _draft(text.encode(), self._record_file, cleanup).replace(self._record_file)


def files_in(folder: Path) -> list[str]:
    """The names of the regular files below a folder."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def staged(scratch: Path, folder: Path) -> dict[Path, Content]:
    """Each file below `scratch`, by the place that it takes in `folder`."""
    return {folder / name: scratch / name for name in files_in(scratch)}


def lies_in(folder: Path, file: Path) -> bool:
    """Whether a name that came from a record or a server stays below the folder."""
    return folder in file.parents and ".." not in file.relative_to(folder).parts


def digest_of(content: Content) -> str:
    """The SHA-256 that a record holds."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _receipt(place: Path, digest: str) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state / "attnsim" / "written" / digest_of(os.fsencode(f"{place.name}/{digest}"))


def _identities(file: Path) -> set[object]:
    """Its real path sees through symbolic links, and its inode through hard ones."""
    found: set[object] = set()
    with suppress(OSError, ValueError):
        found.add(os.path.realpath(file))
        status = file.stat()
        found.add((status.st_dev, status.st_ino))
    return found


def _descriptor(file: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        if file.name.isdigit() and os.path.realpath(file.parent) == os.path.realpath("/dev/fd"):
            return int(file.name)
        if file.is_symlink():
            file = file.parent / file.readlink()
    return None


def _is_stream(file: Path) -> bool:
    return _descriptor(file) is not None or file.is_fifo() or file.is_char_device()


def _pour(content: Content, stream: Path) -> None:
    # To open /dev/stdout anew would lose its position, where the shell sends it to a file.
    number = _descriptor(stream)
    with stream.open("wb") if number is None else os.fdopen(os.dup(number), "wb") as opened:
        opened.write(content if isinstance(content, bytes) else content.read_bytes())


def _draft(content: Content, place: Path, cleanup: ExitStack) -> Path:
    place.parent.mkdir(parents=True, exist_ok=True)
    draft = place.with_name(f".attnsim-{os.urandom(8).hex()}.part")
    cleanup.callback(draft.unlink, missing_ok=True)
    if isinstance(content, bytes):
        draft.write_bytes(content)
    else:
        shutil.move(content, draft)
    if place.is_file():
        shutil.copymode(place, draft)
    return draft


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS locks no folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Refused("usage", f"cannot write: {error.strerror}", file=str(file)) from None
