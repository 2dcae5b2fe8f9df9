"""The errors and warnings that a user can act on. Anything else that is raised is a bug."""

import shlex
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
