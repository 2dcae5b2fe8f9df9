"""The files inside a zip, a tar or a compressed file."""

import bz2
import copy
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

import inflate64
from isal import isal_zlib

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.input_files import InputFile, loose_file

DEFLATE64 = 9
_RAW_DEFLATE = -15
# The inflaters have no limit on their output, so only small bites keep memory bounded. Deflate64 can grow the most.
_BITES = {zipfile.ZIP_DEFLATED: 1 << 16, DEFLATE64: 2048}


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Python's zipfile cannot read Deflate64, and ISA-L inflates the usual kind much faster than its zlib."""
    if member.compress_type not in _BITES:
        return archive.open(member)
    as_stored = copy.copy(member)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del as_stored.CRC  # It is that of the inflated bytes, and is checked below.
    return io.BufferedReader(_Inflating(archive.open(as_stored), member))


class _Inflating(io.RawIOBase):
    def __init__(self, packed: IO[bytes], member: zipfile.ZipInfo) -> None:
        self._packed, self._member = packed, member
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
        while not self._ready and (bite := self._packed.read(len(self._bite))):
            if len(bite) == len(self._bite):
                self._bite[:] = bite
            self._inflate(self._bite if len(bite) == len(self._bite) else bite)
        if not self._ready and self._crc != self._member.CRC:
            raise zipfile.BadZipFile("its checksum is wrong")
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size

    def close(self) -> None:
        self._packed.close()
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
            yield InputFile(outer.path, (*outer.members, name), info.file_size, partial(open_member, archive, info))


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
