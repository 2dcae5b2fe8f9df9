"""What every source is, and the one case table that it yields."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from vaersmine.settings import IngestSettings
    from vaersmine.sources.file_cache import FileCache
    from vaersmine.sources.files.finder import FileFinder
    from vaersmine.sources.files.input_files import InputFile


@dataclass(frozen=True)
class Target:
    """What a product is given to prevent."""

    disease: str
    terms: str  # A regular expression that finds the disease, or its germ, in a term's name in lower case.
    live: bool | None  # The disease can be the doing of a living germ. None where it may as well be live as not.


def shared_targets(members: Sequence[Sequence[Target]]) -> list[Target]:
    """The targets of a product that stands for several: a type of vaccine, or a group.

    One live member is enough to cause a disease, but a disease is a mere failure only if every member prevents it.

    >>> live, killed = Target("polio", "polio", live=True), Target("polio", "polio", live=False)
    >>> shared_targets([[live], [killed]]) == [live], shared_targets([[killed], []])
    (True, [])
    """
    targets = dict.fromkeys(target for member in members for target in member)
    return [target for target in targets if target.live is not False or all(target in member for member in members)]


@dataclass(frozen=True)
class Words:
    """How text speaks of a source's data."""

    source: str  # "VAERS", as in "VAERS reports". Empty where the data has no name.
    product: str  # "vaccine"
    exposure: str  # "vaccination"
    unit: str = "report"  # What the input has one of for each report.
    delay_from: str = ""  # What `delay_days` counts from, if not from the exposure.


@dataclass(frozen=True)
class CaseTable:
    """`report` is a row of `reports`. Rows of `vaccines` and `terms` may repeat, and come in any order."""

    reports: pl.DataFrame  # VAERS_ID, ORDER and report fields: one row for each (VAERS_ID, ORDER), in that order.
    products: pl.DataFrame  # A row for each product, and a column for each choice of count.product that there is.
    vaccines: pl.DataFrame  # report, vaccine (a row of `products`), and vaccine fields.
    terms: pl.DataFrame  # report, term (categorical, as coded).
    repeated_rows: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # Reports that are not among `reports`, by their fate.
    notes: list[str] = field(default_factory=list)
    # report, field, message: each value that could not be read, and is unknown. `count` refuses those that it rests
    # on. The field "vaccines" or "terms" marks a report whose rows of that table seem to be lost.
    bad_values: pl.DataFrame | None = None
    unreadable_cells: dict[str, int] = field(default_factory=dict)  # By the input's column.
    warnings: list[str] = field(default_factory=list)


class Source(ABC):
    """Every command imports its source, so the methods import what they need themselves."""

    name: str
    words: Words
    knows_targets = False  # Whether it can tell what its products prevent.
    # For a paper's methods. One with a date holds only where reports were received before it.
    facts: Sequence[tuple[str, date | None]] = ()
    classes: Collection[str] = ()  # All that `class_of` can give.

    @abstractmethod
    def is_chosen(self, settings: IngestSettings) -> bool: ...

    @abstractmethod
    def find(self, finder: FileFinder, settings: IngestSettings) -> dict[str, InputFile]:
        """The files to read among `settings.inputs`. These labels and the files' hashes identify the input."""

    @abstractmethod
    def read(self, files: Mapping[str, InputFile], settings: IngestSettings, cache: FileCache) -> CaseTable:
        """Free text is too large to hold, and goes to the `cache` as it is read."""

    def targets(self, product: Mapping[str, str | None]) -> list[Target]:
        """What the product in this row of `CaseTable.products` is given to prevent, if the source knows."""
        return []

    def class_of(self, product: Mapping[str, str | None]) -> str | None:
        """The class of the product in this row of `CaseTable.products`, if the source knows."""
        return None

    def label_of(self, product: Mapping[str, str | None]) -> str | None:
        """Its name as a reader would say it, if that is not the name in the files."""
        return None
