"""Where reports come from. To add a source, write a `Source` and add it here."""

from vaersmine.settings import IngestSettings
from vaersmine.sources.faers import Faers
from vaersmine.sources.long_table import LongTable
from vaersmine.sources.source import Source
from vaersmine.sources.vaers import Vaers

# The first that the settings or the files choose is used. VAERS takes whatever is left, so it stays last.
SOURCES: list[Source] = [LongTable(), Faers(), Vaers()]


def source_for(settings: IngestSettings) -> Source:
    return next(source for source in SOURCES if source.is_chosen(settings))


def source_named(name: str) -> Source:
    return next(source for source in SOURCES if source.name == name)
