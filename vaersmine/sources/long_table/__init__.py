"""Any long table as a source: a row for each report, product and event."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from vaersmine.sources.source import CaseTable, Source, Words

if TYPE_CHECKING:
    from vaersmine.settings import IngestSettings
    from vaersmine.sources.file_cache import FileCache
    from vaersmine.sources.files.finder import FileFinder
    from vaersmine.sources.files.input_files import InputFile


class LongTable(Source):
    name = "table"
    words = Words(source="", product="product", exposure="exposure")

    def is_chosen(self, settings: IngestSettings) -> bool:
        return settings.table is not None

    def find(self, finder: FileFinder, settings: IngestSettings) -> dict[str, InputFile]:
        from vaersmine.sources.long_table.files import find_files

        return find_files(finder, settings)

    def read(self, files: Mapping[str, InputFile], settings: IngestSettings, cache: FileCache) -> CaseTable:
        from vaersmine.sources.long_table.cases import to_case_table
        from vaersmine.sources.long_table.rows import read_rows

        assert settings.table is not None
        return to_case_table(read_rows(list(files.values()), settings), settings.table.split, cache)
