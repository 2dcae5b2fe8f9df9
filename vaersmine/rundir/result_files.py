"""The files of one result: as they lie in a run directory, or as they are being drafted."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vaersmine.errors import VaersmineError
from vaersmine.notices import warn
from vaersmine.parallel import parallel_map
from vaersmine.rundir import old_formats, publishing
from vaersmine.rundir.manifest import CONFIG, MANIFEST, Manifest, StageRecord
from vaersmine.rundir.publishing import is_edited
from vaersmine.settings_files import read_stored, to_toml
from vaersmine.sources.files.input_files import hash_file


class DamagedFileError(VaersmineError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} of a stored run is missing or changed.")
        self.name = name


@dataclass
class ResultFiles:
    folder: Path
    manifest: Manifest
    moved: dict[str, Path] = field(default_factory=dict)  # Files that a writer has on their way in or out.
    _sound: set[str] = field(default_factory=set, compare=False)  # Those whose hash has been checked.

    def refuse_if_damaged(self, names: Sequence[str]) -> None:
        """Hash each file before its first use, so that no figure or word is read from a damaged one."""
        unchecked = [name for name in names if name not in self._sound]
        for name, damaged in zip(unchecked, parallel_map(self._is_damaged, unchecked), strict=True):
            if damaged:
                raise DamagedFileError(name)

    def _is_damaged(self, name: str) -> bool:
        if name not in self._sound and not is_edited(self.path(name), name, self.manifest):
            self._sound.add(name)
        return name not in self._sound

    def names(self) -> list[str]:
        return list(self.manifest.file_hashes())

    def path(self, name: str) -> Path:
        return self.moved.get(name, self.folder / name)

    def damaged_file(self, record: StageRecord, checked: Callable[[str], bool] = bool) -> str | None:
        """The first of the stage's `checked` files that is not as the stage wrote it."""
        return next((n for n in filter(checked, record.files) if self._is_damaged(n)), None)


def find_result(folder: Path) -> ResultFiles | None:
    """The whole result in a run directory, even while a writer replaces it or after one died."""
    found = publishing.locate(folder)
    return ResultFiles(folder, *found) if found else None


@dataclass(kw_only=True)
class DraftFiles(ResultFiles):
    """The next result of `folder`. Nothing of it shows there before `publish`."""

    previous: ResultFiles | None  # The result whose stages may be reused: that of `folder`, or a history's last.
    decisions_file: Path | None = None
    kept: set[str] = field(default_factory=set)  # Files of `previous` that the running stage need not write again.
    warnings: list[str] = field(default_factory=list)  # About this call, and so not for the manifest.

    @property
    def replaces_previous(self) -> bool:
        return self.previous is not None and self.previous.folder == self.folder

    def names(self) -> list[str]:
        return sorted({*super().names(), *self.kept, *self._written()})

    def path(self, name: str) -> Path:
        return self.new_path(name) if self.new_path(name).exists() or not self.previous else self.previous.path(name)

    def refuse_if_damaged(self, names: Sequence[str]) -> None:
        """A draft's files are new, or were checked when their stage was reused."""

    def new_path(self, name: str) -> Path:
        return publishing.draft_folder(self.folder) / name

    def reuse(self, stage: str) -> None:
        assert self.previous is not None
        setattr(self.manifest, stage, self.previous.manifest.stages()[stage])

    def add(self, stage: str, record: StageRecord) -> None:
        """Record a stage that has just run, with the files that it wrote."""
        earlier = self.manifest.file_hashes()
        before = self.previous.manifest.file_hashes() if self.previous else {}
        names = [name for name in self._written() if name not in earlier]
        written = dict(zip(names, parallel_map(hash_file, map(self.new_path, names)), strict=True))
        record.files = dict(sorted(({name: before[name] for name in self.kept} | written).items()))
        self.kept = set()
        setattr(self.manifest, stage, record)

    def add_to_report(self, name: str, content: bytes) -> None:
        """A file that rests on more than this run, and so is made after its last stage."""
        self.new_path(name).write_bytes(content)
        self.manifest.stages()["report"].files[name] = hash_file(self.new_path(name))

    def copy_in(self, file: Path, name: str) -> None:
        self.new_path(name).parent.mkdir(exist_ok=True)
        shutil.copyfile(file, self.new_path(name))

    def publish(self) -> None:
        """Does nothing where the directory already holds this very result."""
        old = self.previous.manifest if self.previous and self.replaces_previous else None
        stay = set(super().names()) - set(self._written())
        if old is None:
            for name in stay:  # Copies and not links, so that each run of a history stands alone.
                self.copy_in(self.path(name), name)
        if old and self._config_is_current(old):
            stay.add(CONFIG)
        else:
            self.new_path(CONFIG).write_bytes(to_toml(self.manifest.recorded_settings()).encode())
        if self._written() or self.manifest != old:
            self.new_path(MANIFEST).write_bytes(f"{self.manifest.model_dump_json(indent=2)}\n".encode())
            self.warnings += publishing.publish(self.folder, set(old.file_names() if old else ()) - stay)

    def _written(self) -> list[str]:
        return publishing.names_in(publishing.draft_folder(self.folder))

    def _config_is_current(self, old: Manifest) -> bool:
        """An edited config.toml stays, with its comments, for as long as it states the settings."""
        config, settings = self.folder / CONFIG, self.manifest.recorded_settings()
        try:
            return not settings.changes_from(read_stored(config)) and (
                config.read_bytes() == to_toml(settings).encode() or is_edited(config, CONFIG, old)
            )
        except VaersmineError:
            return False


@contextmanager
def drafting(folder: Path, previous: ResultFiles | None = None) -> Iterator[DraftFiles]:
    """The caller holds the lock. What a dead writer left is cleared first."""
    old_formats.settle_links(folder)
    warn(*publishing.settle(folder))
    own = find_result(folder)
    if own is None:
        publishing.refuse_to_overwrite(folder, [MANIFEST, CONFIG])
    try:
        publishing.draft_folder(folder).mkdir(parents=True)
        yield DraftFiles(folder, Manifest(), previous=own or previous)
    finally:
        warn(*publishing.settle(folder))


def is_table(name: str) -> bool:
    """Whether vaersmine reads this file back, as it does not the CSVs, the page and the workbook."""
    return name.endswith(".parquet") or "/" in name
