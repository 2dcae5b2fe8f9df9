"""Writing to the terminal or a pipe. Text is never read as markup, and its control characters are spelt out."""

import errno
import io
import os
import shlex
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from vaersmine import progress
from vaersmine.errors import VaersmineError, VaersmineNotice, VaersmineWarning
from vaersmine.phrases import visible


class _Guarded(io.RawIOBase):
    """Writes through to a stream until that fails, and from then on discards."""

    def __init__(self, stream: TextIO | None, holds_results: bool) -> None:
        self._stream, self._holds_results = stream, holds_results
        self.failed = False

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno() if self._stream else super().fileno()

    def write(self, data: Any) -> int:
        try:
            if data and not self.failed:
                self._write_all(memoryview(data))
        except OSError as error:
            self.failed = True
            if self._stream:  # Python would try its buffer again at exit, and end with status 120.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            # A reader such as `head` has all it wants, which is no failure. Nor is a message that cannot be shown.
            if self._holds_results and not isinstance(error, BrokenPipeError):
                raise VaersmineError(f"Cannot write to stdout: {error.strerror}. The output is incomplete.") from None
        return len(data)

    def _write_all(self, data: memoryview) -> None:
        if self._stream is None:
            raise OSError(errno.EBADF, "it is closed")
        while data:  # With PYTHONUNBUFFERED, one write may take only a part.
            data = data[self._stream.buffer.write(data) :]
        self._stream.buffer.flush()


def guard_streams() -> None:
    """From here on, whoever prints, a failure on stdout is a `VaersmineError` and one on stderr is passed over."""
    sys.stdout, sys.stderr = _guarded(sys.stdout, holds_results=True), _guarded(sys.stderr, holds_results=False)


def reader_has_left() -> bool:
    return isinstance(stream := sys.stdout.buffer, _Guarded) and stream.failed


def _guarded(stream: TextIO | None, holds_results: bool) -> TextIO:
    raw: Any = _Guarded(stream, holds_results)
    # Cron's locale may be ASCII.
    return io.TextIOWrapper(raw, stream.encoding if stream else "utf-8", "backslashreplace", write_through=True)


_NARROWEST_LABEL = 8

out = Console(markup=False, highlight=False, emoji=False)
_err = Console(stderr=True, markup=False, highlight=False, emoji=False)


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    """A paragraph of the result, wrapped between words only, so that a path can be copied whole."""
    lines = textwrap.wrap(visible(text), max(out.width - indent, 1), break_long_words=False, break_on_hyphens=False)
    show_lines([" " * indent + line for line in lines] or [""], style)


def heading(text: str) -> None:
    say()
    say(text, "bold")


def show_labelled(lines: Iterable[tuple[str, str]]) -> None:
    """Paragraphs, each beside its label."""
    labelled = list(lines)
    width = max([_NARROWEST_LABEL, *(cell_len(visible(label)) for label, _ in labelled)])
    layout = [Column(width=width), Column(width=max(out.width - width - 2, 2))]
    show_lines([line for row in labelled for line in grid_lines(layout, row)])


def grid_lines(layout: Sequence[Column], cells: Sequence[str], indent: int = 0) -> list[str]:
    """One row of a table. Rows are laid out singly, since Rich has no cell that spans columns, as a note must."""
    grid = Table.grid(*(replace(column.copy(), overflow="fold") for column in layout), padding=(0, 2, 0, 0))
    grid.add_row(*map(plain, cells))
    lines = out.render_lines(grid, out.options.update_width(out.width - indent), pad=False)
    return [(" " * indent + "".join(segment.text for segment in line)).rstrip() for line in lines]


def show_lines(lines: Sequence[str], style: str = "") -> None:
    if lines:
        out.print(Text("\n".join(lines), style), soft_wrap=True)


def show_commands(commands: Iterable[tuple[str, Sequence[str]]]) -> None:
    """Each purpose, then its command: a name, and options with their values. A shell reads the folded lines as one."""
    for purpose, (name, *words) in commands:
        lines = [f"  vaersmine {name}"]
        for at in range(0, len(words), 2):
            option = visible(shlex.join(words[at : at + 2]))
            if cell_len(f"{lines[-1]} {option} \\") > out.width:
                lines[-1:] = [f"{lines[-1]} \\", "   "]
            lines[-1] += f" {option}"
        say(f"{purpose}:")
        show_lines(lines)


def tell(message: str) -> None:
    """A line on stderr. Code that a Python function also runs uses `notice` instead."""
    _err.print(plain(message), soft_wrap=True)


def tell_warning(warning: VaersmineWarning) -> None:
    tell(f"{'Note' if isinstance(warning, VaersmineNotice) else 'Warning'}: {warning}")


def emit(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    with Progress(
        "{task.description}", BarColumn(), TimeElapsedColumn(), console=_err, transient=True, redirect_stdout=False
    ) as bar:
        shown = {"": bar.add_task("Starting", total=None)}

        def show(task: str, done: int, total: int) -> None:
            if task not in shown:
                bar.remove_task(shown.popitem()[1])
                shown[task] = bar.add_task(task, total=total if total > 1 else None)
            bar.update(shown[task], completed=done)

        with progress.listening(show):
            yield
