"""Replacing a directory's results under a lock and by renames, so that one whole result is always there."""

import os
import shutil
import time
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from itertools import count
from pathlib import Path

import tomli_w

from vaersmine.errors import DirectoryBusyError, VaersmineError
from vaersmine.rundir.manifest import CONFIG, MANIFEST, Manifest, read_manifest
from vaersmine.settings_files import read_stored
from vaersmine.sources.files.input_files import hash_file

# A file that differs from what vaersmine wrote is the user's. It is set aside, and never replaced or removed.


def is_edited(path: Path, name: str, manifest: Manifest) -> bool:
    """Whether the file at `path` differs from the one that `manifest` lists as `name`."""
    if name != CONFIG:
        return not path.is_file() or hash_file(path) != manifest.file_hashes()[name]
    # The manifest has the settings and no hash of them. A comment or another layout shows in a round trip.
    try:
        text = path.read_text(encoding="utf-8")
        return tomli_w.dumps(tomllib.loads(text)) != text or read_stored(path) != manifest.recorded_settings()
    except (ValueError, VaersmineError):
        return True


def move_beside(file: Path, home: Path) -> Path:
    """Give `file` a free name beside `home`, with the day on which it was last edited."""
    day = date.fromtimestamp(file.lstat().st_mtime)
    names = (f"{home.stem}.edited-{day}{f'-{n}' if n > 1 else ''}{home.suffix}" for n in count(1))
    return file.rename(next(path for path in map(home.with_name, names) if not os.path.lexists(path)))


def set_aside(file: Path, home: Path) -> str:
    """Move `file`, which belongs at `home`, to a free name beside that. Returns what to tell the user."""
    aside = move_beside(file, home)
    return f"{home.name} was changed after vaersmine wrote it, so it is kept as {aside}."


def versions_set_aside(home: Path) -> list[Path]:
    start = f"{home.stem}.edited-"
    beside = home.parent.iterdir() if home.parent.is_dir() else ()
    return [path for path in beside if path.name.startswith(start) and path.suffix == home.suffix]


# One writer at a time. The system holds the lock for the process, so a dead writer leaves none.


LOCK = ".vaersmine.lock"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold `folder` for writing. If it had to be made and stays empty, it is removed again."""
    from filelock import FileLock, Timeout  # Slow to load, and look-ups take no lock.

    made = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / LOCK).acquire(blocking=False)
        except Timeout:
            raise DirectoryBusyError(f"Another run is writing to {folder}. Try again when it ends.") from None
        with lock:
            try:
                yield
            finally:
                # FileLock sees that a file was unlinked, and locks a fresh one. Windows removes no open file.
                with suppress(OSError):
                    (folder / LOCK).unlink()
    except OSError as error:
        raise VaersmineError(f"Cannot write to {folder}: {_cause(error)} No result is left half written.") from error
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()


def _cause(error: OSError) -> str:
    if isinstance(error, PermissionError) and error.filename:
        cure = "If a program such as Excel has it open, close it. Otherwise check the permissions."
        return f"{error.strerror}: {error.filename}. {cure}"
    return f"{error.strerror or error}. It needs free space and write permission."


# Replacing a directory's results by plain renames, so that one whole result is there whenever the process dies.
#
# 1. The old manifest moves to `old`, and then the old files that are not reused.
# 2. The new manifest moves from `new` into the work folder. This one rename decides for the new result.
# 3. The new files move in, and last the new manifest.
#
# So the directory never shows old and new files together, and has a manifest only when it is whole.
# From any state in between, `locate` finds a whole result without writing, and `settle` brings it into place.


WORK = ".vaersmine-draft"
# On Windows a virus scanner, a sync client or a look-up may hold a file for a moment.
_PAUSES = (0.1, 0.4, 1.5)


def draft_folder(folder: Path) -> Path:
    return folder / WORK / "new"


def names_in(folder: Path) -> list[str]:
    walk = os.walk(folder)  # Unlike rglob, it passes over a folder that a writer has just removed.
    return sorted(Path(inner, name).relative_to(folder).as_posix() for inner, _, names in walk for name in names)


def publish(folder: Path, replaced: Iterable[str]) -> list[str]:
    """Put the draft's files in place of those `replaced`. Returns a sentence for each file that was set aside."""
    work, old_names = folder / WORK, set(replaced)
    refuse_to_overwrite(folder, set(names_in(work / "new")) - old_names)
    for name in sorted(old_names, key=lambda name: (name != MANIFEST, name)):
        if os.path.lexists(folder / name):
            _move(folder / name, work / "old" / name)
    _move(work / "new" / MANIFEST, work / MANIFEST)
    return settle(folder)


def locate(folder: Path) -> tuple[Manifest, dict[str, Path]] | None:
    """The whole result's manifest, and where those of its files lie that are not in their places."""
    work = folder / WORK
    if manifest := read_manifest(folder):
        return manifest, {}
    for holder, files in ((work, work / "new"), (work / "old", work / "old")):
        if manifest := read_manifest(holder):
            return manifest, {name: files / name for name in names_in(files)}
    return None


def settle(folder: Path) -> list[str]:
    """Finish or undo what a writer began, and remove its work folder. Returns what `publish` does."""
    work, told = folder / WORK, []
    if (work / MANIFEST).exists():
        told = _set_edited_aside(work / "old", folder) + _move_in(work / "new", folder, work / MANIFEST)
    elif (work / "old" / MANIFEST).exists() and not (folder / MANIFEST).exists():
        told = _move_in(work / "old", folder, work / "old" / MANIFEST)
    if work.exists():
        remove_emptied_folders(folder, names_in(work / "old"))
        shutil.rmtree(work)
    return told


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    for name in sorted(names):
        inner = (folder / name).parent
        path = inner if inner != folder and (inner.is_symlink() or inner.is_file()) else folder / name
        if os.path.lexists(path):
            raise VaersmineError(
                f"{path} was not written by vaersmine and would be overwritten. Move it, or choose another directory."
            )


def remove_emptied_folders(folder: Path, names: Iterable[str]) -> None:
    for inner in {(folder / name).parent for name in names} - {folder}:
        with suppress(OSError):
            inner.rmdir()


def _set_edited_aside(old: Path, folder: Path) -> list[str]:
    manifest = read_manifest(old)
    if manifest is None:
        return []
    names = [name for name in manifest.file_names() if name != MANIFEST and (old / name).exists()]
    return [set_aside(old / name, folder / name) for name in names if is_edited(old / name, name, manifest)]


def _move_in(source: Path, folder: Path, manifest: Path) -> list[str]:
    told = []
    for name in names_in(source):
        if name != MANIFEST:
            if os.path.lexists(folder / name):  # Saved there since the writer died.
                told.append(set_aside(folder / name, folder / name))
            _move(source / name, folder / name)
    _move(manifest, folder / MANIFEST)
    return told


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.rename(target)
            return
        time.sleep(pause)
    source.rename(target)
