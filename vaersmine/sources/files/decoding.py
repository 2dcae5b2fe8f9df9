"""Bytes of an input file to text."""

import re
from functools import lru_cache

import ftfy
import numpy as np
import pyarrow as pa

# These repairs guess at lost bytes, and would rewrite text that is already right.
_NO_GUESSES = ftfy.TextFixerConfig(restore_byte_a0=False, replace_lossy_sequences=False, decode_inconsistent_utf8=False)
_BEYOND_ASCII = re.compile(rb"([\x80-\xff][^ ]*)")


@lru_cache(maxsize=1 << 14)
def decode(raw: bytes) -> str:
    """Right for Windows-1252, as published, and for UTF-8, as saved again. No byte makes it fail."""
    return ftfy.fix_encoding(raw.decode("sloppy-windows-1252"), _NO_GUESSES)


def decode_column(cells: pa.Array) -> pa.Array:
    """A column of bytes as text. ASCII is text already, and `decode` would take minutes over all narratives."""
    if pa.types.is_string(cells.type):
        return cells
    _, offsets, buffer = cells.buffers()
    if not buffer or not len(cells):
        return cells.view(pa.string())
    starts = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    data = np.frombuffer(buffer, np.uint8, starts[-1])
    if data[starts[0] :].max(initial=0) <= 0x7F:
        return cells.view(pa.string())
    beyond_ascii = np.unique(starts.searchsorted(np.flatnonzero(data[starts[0] :] > 0x7F) + starts[0], "right") - 1)
    pieces: list[bytes | memoryview] = []
    growth, done = np.zeros(len(starts), np.int32), 0
    for row in beyond_ascii.tolist():
        start, end = starts[row : row + 2].tolist()
        pieces += [data[done:start].data, _decode_words(data[start:end].tobytes()).encode()]
        growth[row + 1], done = len(pieces[-1]) - (end - start), end
    buffers = starts + np.cumsum(growth, dtype=np.int32), b"".join([*pieces, data[done:].data])
    return pa.StringArray.from_buffers(len(cells), *map(pa.py_buffer, buffers), cells.is_valid().buffers()[1])


def _decode_words(raw: bytes) -> str:
    """Only the words beyond ASCII are decoded, and together, since each is evidence for the others."""
    pieces = _BEYOND_ASCII.split(raw)
    for place in range(0, len(pieces) - 1, 2):
        before, space, start = pieces[place].rpartition(b" ")
        pieces[place : place + 2] = before + space, start + pieces[place + 1]
    words = decode(b" %s " % b" ".join(pieces[1::2])).split(" ")[1:]
    return "".join(plain.decode("ascii") + word for plain, word in zip(pieces[::2], words, strict=True))
