"""Which file of decisions `report` reads. The run keeps a copy of it, so that a rerun is exact."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from vaersmine.errors import VaersmineError
from vaersmine.rundir.history import history_of
from vaersmine.rundir.manifest import Manifest, read_manifest
from vaersmine.rundir.publishing import is_edited, versions_set_aside
from vaersmine.sources.files.input_files import hash_file

if TYPE_CHECKING:
    from vaersmine.rundir.reader import StoredRun

_COPY = "tables/decisions_read"


def choose_decisions(
    named: Path | None, previous: StoredRun | None, repeated: StoredRun | None, warnings: list[str]
) -> Path | None:
    """`previous` is the result before this one, and `repeated` a run that is to be repeated exactly."""
    if named is None:
        return None
    file = _users_version(named)
    if repeated and (copy := _copy_in(repeated, named)):
        if not file.is_file() or hash_file(file) != hash_file(copy):
            warnings.append(
                f"{named} has changed or gone since the run in {repeated.folder}, so this rerun takes the decisions "
                "that that run read. To take the file as it is now, name it with --set report.decisions=FILE."
            )
        return copy
    if not file.exists() and previous and (copy := _copy_in(previous, named)):
        warnings.append(
            f"{named} is gone, so the decisions are those that the last run read. Correct report.decisions."
        )
        return copy
    if file != named:
        warnings.append(
            f"report.decisions names {named}, which vaersmine writes, so the decisions come from your version, {file}. "
            "Move that to a place of its own, and name it in report.decisions."
        )
    return file


def name_of_copy(file: Path) -> str:
    return _COPY + (file.suffix.lower() if file.suffix[1:].isalnum() else "")


def decisions_digest(manifest: Manifest) -> str | None:
    return next((digest for name, digest in manifest.file_hashes().items() if name.startswith(_COPY)), None)


def decisions_changed(file: Path | None, manifest: Manifest) -> bool:
    try:
        return decisions_digest(manifest) != (hash_file(file) if file else None)
    except OSError:  # `report` will say what is wrong with it.
        return True


def awaits_report(run: StoredRun) -> bool:
    """Whether the user has changed their decisions since the run read them."""
    named = run.settings.report.decisions
    return named is not None and (file := _users_version(named)).is_file() and decisions_changed(file, run.manifest)


def _copy_in(run: StoredRun, named: Path) -> Path | None:
    if run.settings.report.decisions != named:
        return None
    copies = (name for name in run.names() if name.startswith(_COPY))
    return next((run.path(name) for name in copies if not run.is_damaged(name)), None)


def _users_version(named: Path) -> Path:
    """An edited findings.csv is set aside by the next run, or left behind by `latest`. Its decisions still apply."""
    if _is_the_users(named):
        return named
    history = history_of(named.parent)
    runs = [named.parent, *(filter(Path.is_dir, history.folder.iterdir()) if history else ())]
    versions = [version for run in runs for version in versions_set_aside(run / named.name)]
    versions += [run / named.name for run in runs if _is_the_users(run / named.name)]
    return max(sorted(versions), key=lambda version: version.stat().st_mtime_ns, default=named)


def _is_the_users(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        manifest = read_manifest(file.parent)
    except VaersmineError:
        return False
    return manifest is None or file.name not in manifest.file_hashes() or is_edited(file, file.name, manifest)
