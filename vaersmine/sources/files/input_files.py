"""One file of the input, loose or packed, and content hashes: XXH3, 128 bits, as `xxh128sum` prints them."""

import hashlib
import lzma
import re
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import xxhash

from vaersmine.errors import VaersmineError
from vaersmine.paths import as_text

_HEAD_BYTES, CHUNK_BYTES = 1 << 16, 8 << 20
DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
# Also a password, an unknown compression, or a name or offset that is nonsense.
WILL_NOT_OPEN = (*DAMAGED, RuntimeError, ValueError, OverflowError)


class FileError(VaersmineError):
    """A file that cannot be read. `cause` goes on from its name, so that a warning can be worded without the path."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


@dataclass
class InputFile:
    """A loose file, or one that is packed in the file at `path`."""

    path: Path
    members: tuple[str, ...]
    size: int  # Packed, where only unpacking would tell more.
    opener: Callable[[], IO[bytes]]
    deflated: "InputFile | None" = None  # The same file as it lies in its zip.
    known_digest: str | None = None
    _tail: bytes | None = None

    def chunks(self, size: int | None = None) -> Generator[bytes]:
        """Read the content, and learn its hash and its end on the way, so that it is unpacked only once."""
        digest, before, tail = None if self.known_digest else xxhash.xxh3_128(), b"", b""
        with self.open() as stream:
            while chunk := stream.read(size or CHUNK_BYTES):
                before, tail = tail, chunk
                if digest:
                    digest.update(chunk)
                yield chunk
        self.known_digest = digest.hexdigest() if digest else self.known_digest
        self._tail = (before[-_HEAD_BYTES:] + tail[-_HEAD_BYTES:])[-_HEAD_BYTES:]

    def digest(self) -> str:
        if self.known_digest is None:
            deque(self.chunks(), maxlen=0)
        assert self.known_digest is not None
        return self.known_digest

    def unended_line(self) -> bytes:
        """The end of a last line that has no line break. Only that gives away a file cut in its last field."""
        if b"\0" in self.head[:100]:
            return b""  # A workbook or Parquet file has no lines.
        if self._tail is None:
            deque(self.chunks(), maxlen=0)
        return re.split(rb"[\r\n]", self._tail or b"")[-1]

    def error(self, cause: str) -> FileError:
        return FileError(f"{self} {cause}", cause)

    @cached_property
    def head(self) -> bytes:
        """Its first bytes, which say what it is."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @property
    def is_lfs_pointer(self) -> bool:
        return self.head.startswith(b"version https://git-lfs")

    @property
    def name(self) -> str:
        return str(self).rpartition("/")[2] if self.members else as_text(Path(self.path.name))

    def __str__(self) -> str:
        return "/".join([as_text(self.path), *self.members])

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            stream = self.opener()
        except OSError as error:
            raise (damaged(self, error) if self.members else unreadable(error, self)) from None
        except WILL_NOT_OPEN as error:
            raise damaged(self, error) from None
        try:
            with stream:
                yield stream
        except (*DAMAGED, OSError) as error:
            # Bad gzip or bzip2 data is an OSError without a number. One with a number comes from the caller's writing.
            if getattr(error, "errno", None):
                raise
            raise damaged(self, error) from None


def loose_file(path: Path) -> InputFile:
    try:
        return InputFile(path, (), path.stat().st_size, lambda: path.open("rb"))
    except OSError as error:
        raise unreadable(error, path) from None


def unreadable(error: OSError, where: object) -> FileError:
    cause = f"{error.strerror}. Check the path and its permissions."
    return FileError(f"Cannot read {where}: {cause}", f"cannot be read: {cause}")


def damaged(file: InputFile, error: Exception) -> FileError:
    if "password" in str(error):
        return file.error("is packed with a password. Unpack it, and name the folder.")
    return file.error(
        f"cannot be unpacked ({error}). It may be cut off, or a web page saved in its place. Download it again."
    )
