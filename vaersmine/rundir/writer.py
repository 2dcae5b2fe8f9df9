"""The run that a stage works on: it reads what the earlier stages left, and writes its own tables."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from vaersmine.rundir.publishing import is_edited
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.result_files import DraftFiles
from vaersmine.rundir.table_names import NARRATIVES, PARSED, Table

# Look-ups load this module too, and should not wait for PyArrow or SciPy.
if TYPE_CHECKING:
    from vaersmine.arrays import Sparse
    from vaersmine.rundir.coded_cases import Cases, Codes
    from vaersmine.sources.file_cache import FileCache
    from vaersmine.sources.files.parquet_writer import TableWriter


class DraftRun(StoredRun):
    """A table can be read back as soon as it is written. Nothing shows in the run directory yet."""

    def __init__(self, draft: DraftFiles) -> None:
        super().__init__(draft)
        self._draft = draft

    @property
    def decisions_file(self) -> Path | None:
        """The user's file that `report.decisions` stands for in this run."""
        return self._draft.decisions_file

    def write(self, table: Table, rows: pl.DataFrame) -> None:
        with self.writer(table) as writer:
            writer.write(rows)

    def writer(self, table: Table) -> "TableWriter":
        """For a table that is written a piece at a time. With no piece, there is no table."""
        from vaersmine.sources.files.parquet_writer import TableWriter

        return TableWriter(self._draft.new_path(table))

    def write_file(self, name: str, content: bytes) -> None:
        """A `Document` or a `Table.csv`."""
        self._draft.new_path(name).write_bytes(content)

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

        record = self._draft.previous.manifest.ingest if self._draft.previous else None
        content = record.content if record and record.is_by_this_version else {}
        return FileCache(_Folder(self._draft, NARRATIVES, "parquet"), _Folder(self._draft, PARSED, "arrow"), content)


class _Folder:
    def __init__(self, draft: DraftFiles, folder: str, suffix: str) -> None:
        self._draft, self._file = draft, f"{folder}/{{}}.{suffix}".format

    def new_path(self, name: str) -> Path:
        return self._draft.new_path(self._file(name))

    def path(self, name: str) -> Path | None:
        file = self._file(name)
        return self._draft.path(file) if self.new_path(name).exists() or file in self._draft.kept else None

    def earlier(self, name: str) -> Path | None:
        previous, file = self._draft.previous, self._file(name)
        if previous is None or file not in previous.names() or is_edited(previous.path(file), file, previous.manifest):
            return None
        return previous.path(file)

    def keep(self, name: str) -> None:
        self._draft.kept.add(self._file(name))
