"""The VAERS source. No other part of vaersmine knows its files."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING

from vaersmine.sources.source import CaseTable, Source, Words
from vaersmine.sources.vaers.vaccines import CLASSES, class_of, label_of, targets_of

if TYPE_CHECKING:
    from vaersmine.settings import IngestSettings
    from vaersmine.sources.file_cache import FileCache
    from vaersmine.sources.files.finder import FileFinder
    from vaersmine.sources.files.input_files import InputFile
    from vaersmine.sources.source import Target


class Vaers(Source):
    name = "vaers"
    words = Words(source="VAERS", product="vaccine", exposure="vaccination", unit="row")
    knows_targets = True
    facts = (
        ("VAERS is kept by the US CDC and FDA, and its events are coded in preferred terms of MedDRA.", None),
        ("Reports received before 17 January 2007 were coded in COSTART, and converted later.", date(2007, 1, 17)),
    )
    classes = CLASSES

    def is_chosen(self, settings: IngestSettings) -> bool:
        return True

    def find(self, finder: FileFinder, settings: IngestSettings) -> dict[str, InputFile]:
        from vaersmine.sources.vaers.files import find_files

        return find_files(finder, settings.inputs)

    def read(self, files: Mapping[str, InputFile], settings: IngestSettings, cache: FileCache) -> CaseTable:
        from vaersmine.sources.vaers.release import read_release

        return read_release(files, cache, settings.narratives)

    def targets(self, product: Mapping[str, str | None]) -> list[Target]:
        return targets_of(product["type"], product["name"])

    def class_of(self, product: Mapping[str, str | None]) -> str | None:
        return class_of(product["type"], product["name"])

    def label_of(self, product: Mapping[str, str | None]) -> str | None:
        return label_of(product["type"], product["name"])
