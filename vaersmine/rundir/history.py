"""A history: dated run directories, and `latest`, which leads to the newest.

The dated names alone say which run is the newest. `latest` is a link where the file system has them, and
otherwise a text file with the run's name.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from vaersmine.errors import VaersmineError, command, warn
from vaersmine.rundir.manifest import MANIFEST, read_manifest
from vaersmine.rundir.publishing import is_edited, move_beside, remove_emptied_folders, set_aside

# Under this name the manifest no longer makes its folder a run, but still lists what is left to remove.
_REMOVING = ".vaersmine-removing"


def is_being_removed(run: Path) -> bool:
    return not run.is_symlink() and os.path.lexists(run / _REMOVING)


def begin_removal(run: Path) -> bool:
    """False where no manifest can say which files are vaersmine's, so that all must stay."""
    with suppress(VaersmineError):
        if read_manifest(run):
            (run / MANIFEST).replace(run / _REMOVING)
    return is_being_removed(run)


def finish_removal(run: Path) -> None:
    """What a user added or edited there stays, and with it the folder."""
    manifest = read_manifest(run, _REMOVING)
    assert manifest is not None
    names = [name for name in manifest.file_names() if name != MANIFEST]
    for name in names:
        if (run / name).exists() and is_edited(run / name, name, manifest):
            warn(set_aside(run / name, run / name))
        (run / name).unlink(missing_ok=True)
    remove_emptied_folders(run, names)
    (run / _REMOVING).unlink()
    with suppress(OSError):
        run.rmdir()


LATEST = "latest"
_STAMP = "%Y-%m-%dT%H%M%SZ"
_RUN_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d{6}Z")


class History:
    """To change a history, hold its folder's lock and call `clean_up` first."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._latest, self._work = folder / LATEST, folder / ".vaersmine-next"
        self.pending_alert = (
            folder / ".vaersmine-alert"
        )  # There from before a run with news joins until a job exits with 3.
        self.next_run = self._work / "run"
        # Names a run whose news has not been told, and which is therefore not yet part of the history.
        self._unwanted = self._work / "unwanted"

    def runs(self) -> list[Path]:
        """Oldest first."""
        present = [run for run in self._dated_folders() if (run / MANIFEST).is_file()]
        unwanted = _run_named_by(self._unwanted)
        return [run for run in present if run.name != unwanted]

    @contextmanager
    def adding_next_run(self) -> Iterator[Path]:
        """The run has its dated name inside the block, and joins the history only if the block succeeds."""
        run = self.folder / self._next_name()
        self._unwanted.write_text(run.name, encoding="ascii")
        self.next_run.rename(run)
        yield run
        self._unwanted.unlink()
        self._point_latest_at(run)

    def keep_newest(self, count: int) -> None:
        for run in self.runs()[:-count]:
            self._remove(run)

    def clean_up(self) -> None:
        """Undo an addition that was never told, finish any removal, and mend `latest`."""
        self._remove_copied_latest()
        if (unwanted := _run_named_by(self._unwanted)) and begin_removal(self.folder / unwanted):
            finish_removal(self.folder / unwanted)
        for run in filter(is_being_removed, list(self.folder.iterdir())):
            self._remove(run)
        if runs := self.runs():
            self._point_latest_at(runs[-1])
        else:
            self._latest.unlink(missing_ok=True)
        if self._work.exists():
            shutil.rmtree(self._work)

    def _remove(self, run: Path) -> None:
        """An old run that someone has open must not stop the job."""
        try:
            if begin_removal(run):
                finish_removal(run)
        except PermissionError as error:
            warn(f"Cannot remove {error.filename}, which may be open in another program. The next run tries again.")

    def _point_latest_at(self, run: Path) -> None:
        if _run_named_by(self._latest) == run.name and self._latest.is_symlink():
            return
        self._work.mkdir(exist_ok=True)
        spare = self._work / LATEST
        spare.unlink(missing_ok=True)
        try:
            spare.symlink_to(run.name, target_is_directory=True)
        except (OSError, NotImplementedError):
            if _run_named_by(self._latest) == run.name:
                return
            spare.write_text(f"{run.name}\n", encoding="ascii")
        try:
            spare.replace(self._latest)
        except PermissionError:  # Windows does not rename over a link to a folder.
            self._latest.unlink()
            spare.replace(self._latest)

    def _remove_copied_latest(self) -> None:
        """`zip` and `cp -rL` turn the link into a copy of its run, and some archivers into an empty folder."""
        latest = self._latest
        if not os.path.lexists(latest) or _run_named_by(latest):
            return
        if latest.is_symlink() or not latest.is_dir() or not self._latest_is_a_copy():
            said = f"{latest} is not the link that vaersmine keeps there"
            if not self.runs():
                raise VaersmineError(f"{said}. Move it, or choose another directory.")
            aside = move_beside(latest, latest)
            warn(f"{said}, nor a copy of a run of this history, so it is kept as {aside}.")
        elif begin_removal(latest):
            # It moves first, since files of the user's would keep the folder in the link's way.
            moved = move_beside(latest, latest)
            finish_removal(moved)
            if moved.exists():
                warn(f"{latest} was a copy of a run, with files of yours. Those are now in {moved}.")
        else:
            latest.rmdir()

    def _latest_is_a_copy(self) -> bool:
        if (self._latest / MANIFEST).is_file():
            return (self._latest / MANIFEST).read_bytes() in ((run / MANIFEST).read_bytes() for run in self.runs())
        return is_being_removed(self._latest) or not any(self._latest.iterdir())

    def _dated_folders(self) -> list[Path]:
        dated = (path for path in self.folder.glob("*Z") if _RUN_NAME.fullmatch(path.name))
        return sorted(path for path in dated if path.is_dir() and not path.is_symlink())

    def _next_name(self) -> str:
        """Now, or just after the newest run, so that names sort by age whatever the clock does."""
        taken = [datetime.strptime(run.name, _STAMP).replace(tzinfo=UTC) for run in self._dated_folders()[-1:]]
        return max([datetime.now(UTC), *(time + timedelta(seconds=1) for time in taken)]).strftime(_STAMP)


def history_of(folder: Path) -> History | None:
    """The history that `folder` is, or lies in a run of. Dated folders without `latest` are the user's own."""
    path = folder.resolve()
    runs = [inner for inner in (path, *path.parents) if inner.name == LATEST or _RUN_NAME.fullmatch(inner.name)]
    for history in map(History, [path, *(run.parent for run in runs)]):
        if os.path.lexists(history.folder / LATEST) and history.runs():
            return history
    return None


def run_meant_by(folder: Path) -> Path:
    """A history and its `latest` both mean its newest run, on any file system."""
    if folder.name == LATEST and not (folder / MANIFEST).exists() and (runs := History(folder.parent).runs()):
        return runs[-1].resolve()
    runs = [] if (folder / MANIFEST).exists() else History(folder).runs()
    return (runs[-1] if runs else folder).resolve()


def _run_named_by(pointer: Path) -> str | None:
    """The run that a link, or a text file in its place, leads to."""
    try:
        name = pointer.readlink().name if pointer.is_symlink() else pointer.read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        return None
    return name if _RUN_NAME.fullmatch(name) else None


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
