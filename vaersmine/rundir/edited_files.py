"""A file that differs from what vaersmine wrote is the user's. It is set aside, and never replaced or removed."""

import os
import tomllib
from datetime import date
from itertools import count
from pathlib import Path

import tomli_w

from vaersmine.errors import VaersmineError
from vaersmine.rundir.manifest import CONFIG, Manifest
from vaersmine.settings_files import read_stored
from vaersmine.sources.files.hashing import hash_file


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
