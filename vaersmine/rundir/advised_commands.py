"""The commands that an error advises. Each is whole, so that it does just what is said when it is pasted."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from vaersmine.errors import VaersmineError
from vaersmine.rundir.history import history_of


def command(*words: str | Path) -> str:
    return f"`vaersmine {shlex.join(map(str, words))}`"


def how_to_run(stages: Sequence[str], folder: Path) -> str:
    """A sentence on how to run these stages again, with the stored settings."""
    history = history_of(folder)
    if history and folder.resolve() == history.runs()[-1]:
        return f"Runs of a history never change: add a new one with {command('run', '--history', history.folder)}."
    place = "COPY" if history else folder
    start = "Runs of a history never change: copy this one, and run" if history else "Run"
    if "ingest" in stages:
        return f"{start} {command('run', '-d', place)}, which reads the input again and keeps the settings."
    return f"{start} {', then '.join(command(stage, '-d', place) for stage in stages)}."


def refuse_run_of_history(folder: Path) -> None:
    """Refuse to write into a history's run, since changing it would hide news from the next one."""
    if history := history_of(folder):
        raise VaersmineError(
            f"{folder} is part of a history, whose runs never change. To add a run, give `vaersmine run` "
            f"--history {shlex.quote(str(history.folder))} in place of -d. To try other settings, copy a run."
        )
