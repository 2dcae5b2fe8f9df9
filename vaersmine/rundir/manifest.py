"""manifest.json: what went into a run, and which files each stage wrote."""

import json
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vaersmine.columns import ALL
from vaersmine.errors import VaersmineError
from vaersmine.fields import PERIOD_FIELDS, Kind
from vaersmine.names import fold
from vaersmine.settings import Settings
from vaersmine.sources.source import Words
from vaersmine.version import __version__

FORMAT_VERSION = 3  # See old_formats.py for the earlier ones.
PROGRAM = "vaersmine"
MANIFEST, CONFIG = "manifest.json", "config.toml"
STAGES = ("ingest", "count", "fit", "score", "report")

# Files are deleted by these names, so none may lead out of the directory.
FileName = Annotated[str, Field(pattern=r"^((tables|narratives|parsed)/)?\w[\w.]*$")]


class NewerFormatError(VaersmineError):
    """Unlike a damaged run, a run of a later release is never passed over."""


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class InputRecord(Record):
    path: str
    bytes: int
    xxh128: str
    members: dict[str, str] = {}  # The hash of each file used from a zip.
    deflated_members: dict[str, str] = {}  # That of its bytes in the zip, by which a later zip need not unpack it.


class Remarks(Record):
    notes: list[str] = []  # What a reader of the results should know.
    warnings: list[str] = []  # What the user may want to correct.


class StageRecord(Remarks):
    program_version: str = __version__
    format_version: int = FORMAT_VERSION  # A run of an earlier format keeps the stages that have not run again.
    files: dict[FileName, str] = {}  # With their hashes.

    @property
    def is_by_this_version(self) -> bool:
        return (self.program_version, self.format_version) == (__version__, FORMAT_VERSION)


class MeddraRecord(Record):
    version: str
    unmapped_terms: list[str]


class IngestRecord(StageRecord):
    source: str = "vaers"
    fields: dict[str, Kind] = {}  # The report fields that the run has. Format 1 did not record them.
    vaccine_fields: dict[str, Kind] = {}
    content: dict[str, str]  # The hash of each file read, under its published name.
    reports: int
    repeated_rows: int
    left_out: dict[str, int] = {}  # Reports that the source did not keep, under LEFT_OUT_BY_SOURCE.
    negative_ages: int
    unreadable_values: dict[str, int] = {}  # By the input's column. They are taken as unknown.
    meddra: MeddraRecord | None


class Fate(NamedTuple):
    """One reason why rows of the input are not counted, in the words of every output."""

    words: str  # After their number.
    remaining: str  # What is left after them.
    cure: str

    def described(self, source: Words) -> str:
        return self.words.format(product=source.product)


FATES = {
    "repeated": Fate("repeated", "Distinct reports", "a row that repeats another counts once"),
    "broken": Fate("broken", "Whole rows", "a row with too few or too many fields cannot be read"),
    "earlier_version": Fate("superseded", "Latest versions", "only the latest version of a case counts"),
    "deleted": Fate("deleted", "Not deleted", "the publisher has deleted the case"),
    "follow_up": Fate("follow-up", "One report for each case", 'reports.follow_ups = "merge" counts follow-ups'),
    "foreign": Fate("foreign", "Domestic", "reports.foreign = true counts foreign reports"),
    "filtered": Fate("filtered out", "Not excluded by the run's filters", "the filters are set under [reports]"),
    "filter_unknown": Fate(
        "unknown in a field of the filter", "With the fields that the filters need", "see reports.where"
    ),
    "no_vaccine": Fate("without a {product}", "With a product", "a report must name one"),
    "no_term": Fate("without a term", "With a term", "a report must have one outside count.exclude_events"),
    "duplicate": Fate("probable duplicate", "Without probable duplicates", 'reports.duplicates = "keep" counts them'),
}
LEFT_OUT_BY_SOURCE = ("broken", "earlier_version", "deleted")


class RowAccount(Record):
    """Where the input's rows of reports went. Each is under the first heading that applies."""

    read: int
    repeated: int
    broken: int = 0
    earlier_version: int = 0
    deleted: int = 0
    follow_up: int
    foreign: int
    filtered: int
    filter_unknown: int
    no_vaccine: int
    no_term: int
    duplicate: int = 0
    counted: int

    def losses(self) -> list[tuple[Fate, int]]:
        return [(fate, count) for name, fate in FATES.items() if (count := getattr(self, name))]


class Subset(Record):
    name: str
    period_end: date | None = None
    reports: int
    condition_unknown: int = 0
    products: int = 0
    terms: int = 0
    pairs: int = 0


class CountRecord(StageRecord):
    rows: RowAccount
    cases_with_only_follow_ups: int
    first_received: date | None  # None where no report has a date.
    last_received: date | None
    subsets: list[Subset]  # In the order of their names.

    def subset(self, name: str) -> Subset:
        return next(subset for subset in self.subsets if subset.name == name)

    @property
    def whole(self) -> Subset:
        return self.subset(ALL)

    @property
    def periods(self) -> list[Subset]:
        return [subset for subset in self.subsets if subset.period_end]

    @property
    def period_names(self) -> list[str]:
        return [period.name for period in self.periods]


class Manifest(Record):
    program: str = PROGRAM
    program_version: str = __version__
    format_version: int = FORMAT_VERSION
    inputs: list[InputRecord] = []
    ingest: IngestRecord | None = None
    count: CountRecord | None = None
    fit: StageRecord | None = None
    score: StageRecord | None = None
    report: StageRecord | None = None
    # Every stage recorded above is current for these.
    settings: dict[str, Any] = {}

    @property
    def ingested(self) -> IngestRecord:
        assert self.ingest is not None
        return self.ingest

    @property
    def counted(self) -> CountRecord:
        assert self.count is not None
        return self.count

    @property
    def strata(self) -> list[str]:
        """The fields of count.strata that the reports have, spelt as in their table."""
        asked: list[str] = self.settings["count"]["strata"]
        fields = {fold(name): name for name in [*PERIOD_FIELDS, "alone", *(self.ingested.fields or asked)]}
        return [fields[fold(name)] for name in asked if fold(name) in fields]

    def recorded_settings(self) -> Settings:
        return Settings.model_validate(self.settings)

    def stages(self) -> dict[str, StageRecord]:
        return {name: record for name in STAGES if (record := getattr(self, name))}

    def file_hashes(self) -> dict[str, str]:
        return {name: digest for record in self.stages().values() for name, digest in record.files.items()}

    def file_names(self) -> list[str]:
        return [MANIFEST, CONFIG, *self.file_hashes()]

    def notes(self) -> list[str]:
        return [note for record in self.stages().values() for note in record.notes]

    def shareable_warnings(self) -> list[str]:
        """For files that are sent on. Warnings name no folders, but those that earlier releases stored may."""
        withheld = "An earlier release gave a warning on this run. manifest.json has it."
        records = self.stages().values()
        return [one if record.format_version >= 3 else withheld for record in records for one in record.warnings]

    def warnings(self) -> list[str]:
        return [warning for record in self.stages().values() for warning in record.warnings]


def read_manifest(folder: Path, name: str = MANIFEST) -> Manifest | None:
    """None where the folder has no manifest of ours."""
    path = folder / name
    try:
        raw = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise VaersmineError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    if not re.search(rf'"program":\s*"{PROGRAM}"'.encode(), raw):
        return None
    try:
        tree = json.loads(raw)
        if tree["format_version"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{folder} has format version {tree['format_version']}, from a newer vaersmine; this one "
                f"({__version__}) knows up to version {FORMAT_VERSION}. Upgrade vaersmine."
            )
        Settings.model_validate(tree["settings"])
        for record in filter(None, map(tree.get, STAGES)):
            record.setdefault("format_version", 1)
        return Manifest.model_validate(tree)
    except (ValueError, KeyError, TypeError, AttributeError, ValidationError):
        raise VaersmineError(f"{path} is damaged. Move it away, and run again into a new directory.") from None
