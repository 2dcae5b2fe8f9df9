"""The run that a stage works on: it reads what the earlier stages left, and writes its own tables."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from vaersmine.errors import VaersmineError, warn
from vaersmine.parallel import parallel_map
from vaersmine.rundir import old_formats, publishing
from vaersmine.rundir.manifest import CONFIG, MANIFEST, Manifest, StageRecord
from vaersmine.rundir.publishing import is_edited
from vaersmine.rundir.reader import StoredRun, find_run
from vaersmine.rundir.table_names import NARRATIVES, PARSED, Table
from vaersmine.settings_files import read_stored, to_toml
from vaersmine.sources.files.input_files import hash_file

# Look-ups load this module too, and should not wait for PyArrow or SciPy.
if TYPE_CHECKING:
    from vaersmine.arrays import Sparse
    from vaersmine.rundir.coded_cases import Cases, Codes
    from vaersmine.sources.file_cache import FileCache
    from vaersmine.sources.files.parquet_writer import TableWriter


class DraftRun(StoredRun):
    """The next result of `folder`. A table can be read back at once, but nothing shows there before `publish`."""

    def __init__(self, folder: Path, previous: StoredRun | None) -> None:
        super().__init__(folder, Manifest())
        self.previous = previous  # The result whose stages may be reused: that of `folder`, or a history's last.
        self.decisions_file: Path | None = None  # The user's file that `report.decisions` stands for in this run.
        self.kept = set[str]()  # Files of `previous` that the running stage need not write again.
        self.warnings: list[str] = []  # About this call, and so not for the manifest.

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
            self.new_path(CONFIG).write_bytes(to_toml(self.settings).encode())
        if self._written() or self.manifest != old:
            self.new_path(MANIFEST).write_bytes(f"{self.manifest.model_dump_json(indent=2)}\n".encode())
            self.warnings += publishing.publish(self.folder, set(old.file_names() if old else ()) - stay)

    def _written(self) -> list[str]:
        return publishing.names_in(publishing.draft_folder(self.folder))

    def _config_is_current(self, old: Manifest) -> bool:
        """An edited config.toml stays, with its comments, for as long as it states the settings."""
        config, settings = self.folder / CONFIG, self.settings
        try:
            return not settings.changes_from(read_stored(config)) and (
                config.read_bytes() == to_toml(settings).encode() or is_edited(config, CONFIG, old)
            )
        except VaersmineError:
            return False

    def write(self, table: Table, rows: pl.DataFrame) -> None:
        with self.writer(table) as writer:
            writer.write(rows)

    def writer(self, table: Table) -> "TableWriter":
        """For a table that is written a piece at a time. With no piece, there is no table."""
        from vaersmine.sources.files.parquet_writer import TableWriter

        # Scores are nearly all distinct. To pack them takes most of the time, and spares an eighth of the bytes.
        return TableWriter(self.new_path(table), packs_floats=table not in (Table.COUNTS, Table.SCORES))

    def write_file(self, name: str, content: Iterable[bytes]) -> None:
        """A `Document` or a `Table.csv`, a piece at a time."""
        with self.new_path(name).open("wb") as file:
            file.writelines(content)

    def write_incidence(self, links: Table, matrix: "Sparse") -> None:
        from vaersmine.rundir.coded_cases import LINKS, links_as_rows

        with self.writer(links) as writer:
            for rows in links_as_rows(matrix, *LINKS[links].columns):
                writer.write(rows)

    def write_codes(self, codes: "Codes") -> None:
        self.write(Table.PRODUCTS, codes.products)
        self.write(Table.EVENTS, codes.events)
        self.write(Table.STRATA, codes.strata)

    def write_cases(self, cases: "Cases") -> None:
        self.write(Table.CASES, cases.fields)
        # By item, so that a look-up reads only the rows of one product and one event.
        self.write_incidence(Table.PRODUCT_CASES, cases.products.T.tocsr())
        self.write_incidence(Table.EVENT_CASES, cases.events.T.tocsr())
        # The later stages are spared reading them back. Sorted, they are just what a reader gets.
        self._products_of_cases, self._events_of_cases = cases.products.sorted_indices(), cases.events.sorted_indices()

    def file_cache(self) -> "FileCache":
        """Where a source stores what it reads of each file, and finds what the previous run stored."""
        from vaersmine.sources.file_cache import FileCache

        record = self.previous.manifest.ingest if self.previous else None
        content = record.content if record and record.is_by_this_version else {}
        return FileCache(_Folder(self, NARRATIVES, "parquet"), _Folder(self, PARSED, "arrow"), content)


@contextmanager
def drafting(folder: Path, previous: StoredRun | None = None) -> Iterator[DraftRun]:
    """The caller holds the lock. What a dead writer left is cleared first."""
    old_formats.settle_links(folder)
    warn(*publishing.settle(folder))
    own = find_run(folder)
    if own is None:
        publishing.refuse_to_overwrite(folder, [MANIFEST, CONFIG])
    try:
        publishing.draft_folder(folder).mkdir(parents=True)
        yield DraftRun(folder, own or previous)
    finally:
        warn(*publishing.settle(folder))


class _Folder:
    def __init__(self, draft: DraftRun, folder: str, suffix: str) -> None:
        self._draft, self._file = draft, f"{folder}/{{}}.{suffix}".format

    def new_path(self, name: str) -> Path:
        return self._draft.new_path(self._file(name))

    def path(self, name: str) -> Path | None:
        file = self._file(name)
        return self._draft.path(file) if self.new_path(name).exists() or file in self._draft.kept else None

    def earlier(self, name: str) -> Path | None:
        previous, file = self._draft.previous, self._file(name)
        if previous is None or file not in previous.names() or previous.is_damaged(file):
            return None
        return previous.path(file)

    def keep(self, name: str) -> None:
        self._draft.kept.add(self._file(name))
