"""Finding wanted files among paths, folders and archives, within limits."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from vaersmine.sources.files.archives import (
    CONTAINERS,
    most_unpacked,
    packed_too_well,
    past_limit,
    unpacker_of,
)
from vaersmine.sources.files.input_files import WILL_NOT_OPEN, FileError, InputFile, damaged, loose_file, unreadable

MAX_UNPACKED_BYTES = 64 * 10**9
MAX_DEPTH = 3
MAX_MEMBERS = 10_000
OTHER_ARCHIVES = (".7z", ".rar", ".zst", ".lz4", ".z01", ".zipx")


@dataclass(frozen=True)
class Search:
    worth_a_look: Callable[[str], bool]  # By a file's name. Archives always are.
    wanted: Callable[[InputFile], bool]  # It may raise the reason why the file cannot be read.
    must_open: Callable[[InputFile], bool]  # Such a file is refused if it cannot be read; others get a warning.
    shows_itself: Callable[[InputFile], bool] | None = None  # Worth a look by its content, whatever its name.


class FileFinder(ExitStack):
    """Holds the archives open, so its files can be read until it is closed."""

    def __init__(self, passed_over: Callable[[Path], Iterable[Path]] = lambda _: ()) -> None:
        """`passed_over` lists the files under a folder that are no input."""
        super().__init__()
        self._passed_over = passed_over
        self._members = 0
        self._unpacked: Counter[Path] = Counter()
        self.found: list[InputFile] = []
        self.warnings: list[str] = []

    def find(self, path: Path, search: Search) -> list[InputFile]:
        try:
            if path.is_dir():
                paths = (file for file in self._walk(path) if _may_be_wanted(file.name, search))
                found = [file for one in paths for file in self._expand(one, search, named=False)]
            else:
                found = list(self._expand(path, search, named=True))
        except OSError as error:
            if error.filename is None:
                raise
            raise unreadable(error, error.filename) from None
        self.found += found
        return found

    def _expand(self, where: Path | InputFile, search: Search, named: bool, depth: int = 0) -> Iterator[InputFile]:
        if isinstance(where, Path) and where.exists() and not where.is_file() and not named:
            return  # A pipe or a device would never end.
        file = where if isinstance(where, InputFile) else InputFile(where, (), 0, lambda: where.open("rb"))
        if search.shows_itself and not (named or _worth_a_look(file.name, search) or search.shows_itself(file)):
            return
        try:
            file = loose_file(file.path) if isinstance(where, Path) else file
            if file.name.lower().endswith(OTHER_ARCHIVES):
                raise file.error("is a kind of archive that vaersmine cannot open. Unpack it.")
            members = self._members_of(file, search, depth)
            wanted = members is None and search.wanted(file)
        except FileError as error:
            if named or search.must_open(file):
                raise
            self.warnings.append(f"A file was passed over: {file.name} {error.cause}")
            return
        if wanted:
            self._count(file)
            yield file
        for member in members or ():
            yield from self._expand(member, search, named=False, depth=depth + 1)

    def _members_of(self, file: InputFile, search: Search, depth: int) -> list[InputFile] | None:
        unpack = unpacker_of(file)
        if unpack is None:
            return None
        if depth >= MAX_DEPTH:
            raise past_limit(file, f"is an archive nested more than {MAX_DEPTH} deep")
        if file.members:
            self._count(file)
        try:
            return list(unpack(file, lambda name: _may_be_wanted(name, search), self))
        except WILL_NOT_OPEN as error:
            raise damaged(file, error) from None

    def _count(self, file: InputFile) -> None:
        self._unpacked[file.path] += file.size
        self._members += bool(file.members)
        if self._unpacked.total() > MAX_UNPACKED_BYTES:
            raise past_limit(file, f"brings the input to over {MAX_UNPACKED_BYTES // 10**9} GB unpacked")
        if self._unpacked[file.path] > most_unpacked(file):
            raise packed_too_well(file)
        if self._members > MAX_MEMBERS:
            raise past_limit(file, f"brings the input to over {MAX_MEMBERS:,} packed files")

    def _walk(self, folder: Path) -> Iterator[Path]:
        def fail(error: OSError) -> None:
            raise error

        seen, passed_over = set(), set[Path]()
        for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
            seen.add(Path(parent).resolve())
            passed_over.update(self._passed_over(Path(parent)))
            visible = (name for name in folders if not name.startswith(".") and name not in ("__MACOSX", "lost+found"))
            folders[:] = sorted(name for name in visible if Path(parent, name).resolve() not in seen)
            yield from (path for name in sorted(names) if (path := Path(parent, name)) not in passed_over)


def _may_be_wanted(path: str, search: Search) -> bool:
    *folders, name = path.split("/")
    if not name or name.startswith((".", "~$")) or "__MACOSX" in folders:
        return False
    return search.shows_itself is not None or _worth_a_look(name, search)


def _worth_a_look(name: str, search: Search) -> bool:
    return name.lower().endswith((*CONTAINERS, *OTHER_ARCHIVES)) or search.worth_a_look(name)
