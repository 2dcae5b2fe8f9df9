"""FAERS as the FDA publishes it: a zip of tables for each quarter."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from vaersmine.sources.source import CaseTable, Source, Words

if TYPE_CHECKING:
    from vaersmine.settings import IngestSettings
    from vaersmine.sources.file_cache import FileCache
    from vaersmine.sources.files.finder import FileFinder
    from vaersmine.sources.files.input_files import InputFile


class Faers(Source):
    name = "faers"
    words = Words(source="FAERS", product="drug", exposure="the drug's start", delay_from="the event")
    facts = (("FAERS is kept by the US FDA, and its events are coded in preferred terms of MedDRA.", None),)

    def is_chosen(self, settings: IngestSettings) -> bool:
        from vaersmine.sources.faers.files import holds_faers

        return holds_faers(settings.inputs)

    def find(self, finder: FileFinder, settings: IngestSettings) -> dict[str, InputFile]:
        from vaersmine.sources.faers.files import find_files

        return find_files(finder, settings.inputs)

    def read(self, files: Mapping[str, InputFile], settings: IngestSettings, cache: FileCache) -> CaseTable:
        from vaersmine.sources.faers.cases import to_case_table
        from vaersmine.sources.faers.files import parse_files

        return to_case_table(parse_files(files, cache), settings.faers.roles)
