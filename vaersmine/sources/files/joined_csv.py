"""Where files that were joined end to end begin, so that each can be read as quickly as it was alone."""

from collections.abc import Iterator
from typing import IO, NamedTuple

_BLOCK_BYTES = 4 << 20
_BOM = b"\xef\xbb\xbf"


class Span(NamedTuple):
    """The bytes below a header."""

    header_line: int
    start: int
    end: int | None = None  # With the file.


def spans_under(header: bytes, stream: IO[bytes], whole: Span) -> list[Span]:
    """The parts of `whole` between repeats of this very line, outside quotes. The stream is at its start."""
    header, spans = header.removeprefix(_BOM), [whole]
    offset, lines, quotes = whole.start, whole.header_line, 0
    while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
        for start, end in _lines_like(header, block):
            if (quotes + block.count(b'"', 0, start)) % 2 == 0:
                spans[-1] = spans[-1]._replace(end=offset + start)
                spans.append(Span(lines + _count_lines(block[:end]), offset + end))
        offset, lines, quotes = offset + len(block), lines + _count_lines(block), quotes + block.count(b'"')
    spans[-1] = spans[-1]._replace(end=offset)
    return [span for span in spans if span.start != span.end]


def _lines_like(line: bytes, block: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := block.find(line, end)) >= 0:
        end = start + len(line)
        start -= len(_BOM) * block.endswith(_BOM, 0, start)
        if start == 0 or block.endswith(b"\n", 0, start):
            yield start, end


def _count_lines(block: bytes) -> int:
    return block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n")
