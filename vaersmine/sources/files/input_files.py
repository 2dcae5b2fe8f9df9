"""One file of the input, loose or packed."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from vaersmine.errors import VaersmineError
from vaersmine.paths import as_text
from vaersmine.sources.files.hashing import hash_stream

_HEAD_BYTES = 1 << 16
DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
# Also a password, an unknown compression, or a name or offset that is nonsense.
WILL_NOT_OPEN = (*DAMAGED, RuntimeError, ValueError, OverflowError)


@dataclass
class InputFile:
    """A loose file, or one that is packed in the file at `path`."""

    path: Path
    members: tuple[str, ...]
    size: int  # Packed, where only unpacking would tell more.
    opener: Callable[[], IO[bytes]]
    known_digest: str | None = None

    def digest(self) -> str:
        if self.known_digest is None:
            with self.open() as stream:
                self.known_digest = hash_stream(stream)
        return self.known_digest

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


def unreadable(error: OSError, where: object) -> VaersmineError:
    return VaersmineError(f"Cannot read {where}: {error.strerror}. Check the path and its permissions.")


def damaged(file: InputFile, error: Exception) -> VaersmineError:
    if "password" in str(error):
        return VaersmineError(f"{file} is packed with a password. Unpack it, and name the folder.")
    return VaersmineError(
        f"{file} cannot be unpacked ({error}). It may be cut off, or a web page saved in its place. Download it again."
    )
