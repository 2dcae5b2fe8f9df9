"""Finding wanted files among paths, folders, zips, tars and compressed files, within limits."""

import bz2
import copy
import gzip
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import inflate64
from isal import isal_zlib

from vaersmine.errors import VaersmineError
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


DEFLATE64 = 9
_RAW_DEFLATE = -15
# The inflaters have no limit on their output, so only small bites keep memory bounded. Deflate64 can grow the most.
_BITES = {zipfile.ZIP_DEFLATED: 1 << 16, DEFLATE64: 1 << 13}


def _zip_member(outer: InputFile, name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> InputFile:
    """Python's zipfile cannot read Deflate64, and ISA-L inflates the usual kind much faster than its zlib."""
    path, members = outer.path, (*outer.members, name)
    if member.compress_type not in _BITES:
        return InputFile(path, members, member.file_size, partial(archive.open, member))
    as_stored = copy.copy(member)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del as_stored.CRC  # It is that of the inflated bytes, and is checked with those.
    deflated = InputFile(path, members, member.compress_size, partial(archive.open, as_stored))
    return InputFile(path, members, member.file_size, lambda: io.BufferedReader(_Inflating(deflated, member)), deflated)


class _Inflating(io.RawIOBase):
    def __init__(self, deflated: InputFile, member: zipfile.ZipInfo) -> None:
        self._bites, self._member = deflated.chunks(_BITES[member.compress_type]), member
        is_deflate64 = member.compress_type == DEFLATE64
        self._inflater = (
            inflate64.Inflater().inflate if is_deflate64 else isal_zlib.decompressobj(_RAW_DEFLATE).decompress
        )
        # inflate64 never lets go of its input, so every full bite passes through this one buffer.
        self._bite = bytearray(_BITES[member.compress_type])
        self._ready = memoryview(b"")
        self._size = self._crc = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready and (bite := next(self._bites, None)):
            if len(bite) == len(self._bite):
                self._bite[:] = bite
            self._inflate(self._bite if len(bite) == len(self._bite) else bite)
        if not self._ready and self._crc != self._member.CRC:
            raise zipfile.BadZipFile("its checksum is wrong")
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size

    def close(self) -> None:
        self._bites.close()
        super().close()

    def _inflate(self, bite: bytes | bytearray) -> None:
        try:
            self._ready = memoryview(self._inflater(bite))
        except (ValueError, isal_zlib.error) as error:  # type: ignore[misc]
            raise zipfile.BadZipFile(str(error)) from None
        self._size += len(self._ready)
        self._crc = isal_zlib.crc32(self._ready, self._crc)
        if self._size > self._member.file_size:
            raise zipfile.BadZipFile("it is longer than the zip says")


# VAERS packs about 5 to 1. A file that unpacks to little may pack as well as it likes.
MAX_PACKING_RATIO, SMALL_BYTES = 100, 50 * 10**6
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
CONTAINERS = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}

Unpack = Callable[[InputFile, Callable[[str], bool], ExitStack], Iterator[InputFile]]


def unpacker_of(file: InputFile) -> Unpack | None:
    """The function that unpacks this file, chosen by its first bytes. None if it is no archive."""
    name = file.name.lower()
    if file.head.startswith(tuple(_COMPRESSED)):
        return _decompressed
    if file.head[257:262] == b"ustar":
        return _tar_members
    is_zip = file.head.startswith(b"PK\3\4") and not name.endswith(WORKBOOKS)
    return _zip_members if is_zip or (name.endswith(".zip") and not file.is_lfs_pointer) else None


def most_unpacked(file: InputFile) -> int:
    return max(SMALL_BYTES, MAX_PACKING_RATIO * file.path.stat().st_size)


def past_limit(file: InputFile, what: str) -> VaersmineError:
    return VaersmineError(f"{file} {what}, which is past the limit. Use the files as they were published.")


def packed_too_well(file: InputFile) -> VaersmineError:
    return past_limit(file, f"makes its archive unpack to over {MAX_PACKING_RATIO} times its size")


def _zip_members(outer: InputFile, wanted: Callable[[str], bool], stack: ExitStack) -> Iterator[InputFile]:
    # A zip needs seeking, which a packed stream can do only by starting again.
    path = outer.path
    if outer.members:
        with outer.open() as stream:
            path = _spooled(stream, stack)
    archive = stack.enter_context(zipfile.ZipFile(path))
    for info in sorted(archive.infolist(), key=lambda info: info.filename):
        name = info.filename.replace("\\", "/")
        if wanted(name):
            if archive.getinfo(info.filename).CRC != info.CRC:
                raise outer.error(f"holds two different files named {Path(name).name}. Pack it afresh.")
            yield _zip_member(outer, name, archive, info)


def _tar_members(outer: InputFile, wanted: Callable[[str], bool], stack: ExitStack) -> Iterator[InputFile]:
    with outer.open() as stream:
        with tarfile.open(fileobj=stream, mode="r|", errors="backslashreplace") as archive:
            for info in archive:
                if info.isfile() and wanted(info.name) and (content := archive.extractfile(info)):
                    copy = _spooled(content, stack)
                    yield InputFile(outer.path, (*outer.members, info.name), info.size, loose_file(copy).opener)
        while stream.read(1 << 20):
            pass  # A compressed file's checksum is at its end.


def _decompressed(outer: InputFile, _: Callable[[str], bool], __: ExitStack) -> Iterator[InputFile]:
    decompress = next(opener for start, opener in _COMPRESSED.items() if outer.head.startswith(start))
    name = Path(outer.name).stem if outer.name.lower().endswith(CONTAINERS) else outer.name

    def opener() -> IO[bytes]:
        packed = outer.opener()
        return io.BufferedReader(_Limited(outer, packed, decompress(packed)))

    yield InputFile(outer.path, (*outer.members, name), outer.size, opener)


def _spooled(stream: IO[bytes], stack: ExitStack) -> Path:
    path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "unpacked")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


class _Limited(io.RawIOBase):
    """A compressed file does not say how large it is, so it is measured as it is read."""

    def __init__(self, file: InputFile, packed: IO[bytes], unpacked: io.BufferedIOBase) -> None:
        self._file, self._packed, self._unpacked, self._left = file, packed, unpacked, most_unpacked(file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto(buffer)
        self._left -= size
        if self._left < 0:
            raise packed_too_well(self._file)
        return size

    def close(self) -> None:
        self._packed.close()
        super().close()
