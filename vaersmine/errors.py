"""The errors, warnings and notices that a user can act on. Anything else that is raised is a bug.

A command prints warnings and notices on stderr, and a Python function raises them through `warnings`.
"""

import shlex
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path


class VaersmineError(Exception):
    """Bad usage, settings or input. The message names the cause and the cure."""


class DirectoryBusyError(VaersmineError):
    """Another process is writing to the run directory or history."""


class PendingAlert(Exception):
    """A history has news that no job has yet signalled by its exit status. Its marker goes as the job exits."""

    def __init__(self, marker: Path) -> None:
        self.marker = marker


class VaersmineWarning(UserWarning):
    """What a command prints on stderr as a warning: something that the user may want to correct."""


class VaersmineNotice(VaersmineWarning):
    """What else a command prints on stderr, such as the names that a word was taken for."""


def command(*words: str | Path) -> str:
    """Quote a command that a message advises, so that it can be pasted into a shell."""
    return f"`vaersmine {shlex.join(map(str, words))}`"


Listener = Callable[[VaersmineWarning], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=warnings.warn)


def warn(*messages: str) -> None:
    """Something that the user may want to correct."""
    for message in messages:
        _listener.get()(VaersmineWarning(message))


def notice(*messages: str) -> None:
    """Something that the user should know in order to read the answer."""
    for message in messages:
        _listener.get()(VaersmineNotice(message))


def has_listener() -> bool:
    return _listener.get() is not warnings.warn


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Each message is passed on once, though a look-up starts again when a writer publishes under it."""
    heard: set[str] = set()

    def once(warning: VaersmineWarning) -> None:
        if str(warning) not in heard:
            heard.add(str(warning))
            listener(warning)

    token = _listener.set(once)
    try:
        yield
    finally:
        _listener.reset(token)
