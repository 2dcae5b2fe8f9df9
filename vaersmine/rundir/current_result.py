"""Reading one whole result without a lock, and whether it still answers to its settings."""

from collections.abc import Callable
from typing import TypeVar

from vaersmine.errors import VaersmineError, command
from vaersmine.paths import typed_path
from vaersmine.rundir import PathLike
from vaersmine.rundir.history import history_of, how_to_run, run_meant_by
from vaersmine.rundir.manifest import CONFIG, MANIFEST, STAGES, Manifest
from vaersmine.rundir.reader import DamagedFileError, StoredRun, find_run
from vaersmine.rundir.table_names import is_table
from vaersmine.settings import Settings
from vaersmine.settings_files import read_stored

T = TypeVar("T")
_SECTIONS = {"count": ("groups", "reports", "count")}


def read_current(run_dir: PathLike, stage: str, read: Callable[[StoredRun], T]) -> T:
    """Call `read` on one whole result in which every stage up to `stage` is there and current.

    If a writer publishes meanwhile, `read` is called again, so that it never sees parts of two results.
    """
    folder = typed_path(run_dir)

    def find() -> StoredRun | None:
        return find_run(run_meant_by(folder))

    while run := find() or find():  # One look can fall between two renames.
        run.typed_name = str(run_dir)
        try:
            result = _read_checked(run, stage, read)
        except Exception:
            if (now := find()) and (now.folder, now.manifest, now.moved) == (run.folder, run.manifest, run.moved):
                raise
        else:
            if (now := find_run(run.folder)) and now.manifest == run.manifest:
                return result
    if (manifest := run_meant_by(folder) / MANIFEST).exists():
        raise VaersmineError(f"{manifest} is damaged, or not vaersmine's. Name another run with -d.")
    raise VaersmineError(
        f"{folder} holds no run. Make one with {command('run', 'INPUT', '-d', folder)}, or name another with -d."
    )


def stored_settings(run: StoredRun | None) -> Settings:
    """config.toml, which the user may have edited since the manifest was written. A history's runs never change."""
    if run is None:
        return Settings()
    config = run.path(CONFIG)
    return read_stored(config) if config.exists() and not history_of(run.folder) else run.settings


def changed_keys(stage: str, settings: Settings, manifest: Manifest) -> list[str]:
    sections = _SECTIONS.get(stage, (stage,))
    return [key for key in settings.changes_from(manifest.recorded_settings()) if key.partition(".")[0] in sections]


def _read_checked(run: StoredRun, stage: str, read: Callable[[StoredRun], T]) -> T:
    # Narratives and parsed files are most of the bytes, so they are hashed only when they are read.
    _require_stages(run, stage, lambda name: is_table(name) and not name.startswith(("narratives/", "parsed/")))
    try:
        return read(run)
    except DamagedFileError as error:
        damaged = error.name
        for its_stage, record in run.manifest.stages().items():
            if damaged in record.files:  # This names the command that mends it.
                _require_stages(run, its_stage, lambda name: name == damaged)
        raise


def _require_stages(run: StoredRun, last: str, checked: Callable[[str], bool]) -> None:
    settings, manifest = stored_settings(run), run.manifest
    stages = STAGES[: STAGES.index(last) + 1]
    for position, stage in enumerate(stages):
        record = manifest.stages().get(stage)
        if record is None:
            why = f"`{stage}` has not run with the present input and settings"
        elif changed := changed_keys(stage, settings, manifest):
            why = f"{', '.join(changed)} changed in {CONFIG} since `{stage}` ran"
        elif damaged := run.damaged_file(record, checked):
            why = f"{damaged} is missing or changed"
        else:
            continue
        raise VaersmineError(f"{run.folder} has no current results: {why}. {how_to_run(stages[position:], run.folder)}")
