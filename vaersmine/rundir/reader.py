"""The one reader of a run, of any format version. Nothing else knows where a table lies or how it is stored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from vaersmine.columns import KEYS
from vaersmine.errors import VaersmineError, warn
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS, kinds_of, schema_of
from vaersmine.names import fold
from vaersmine.parallel import parallel_map
from vaersmine.rundir import old_formats
from vaersmine.rundir.cases import (
    CaseReports,
    distinct_in_order,
    is_alone,
    is_received_by,
    merge_follow_ups,
    reports_at,
    with_alone,
)
from vaersmine.rundir.decisions_file import awaits_report
from vaersmine.rundir.history import how_to_run
from vaersmine.rundir.manifest import FORMAT_VERSION, Manifest, StageRecord, Subset
from vaersmine.rundir.publishing import is_edited, locate
from vaersmine.rundir.table_names import NARRATIVES, Document, Table
from vaersmine.settings import Settings
from vaersmine.sources import source_named
from vaersmine.sources.source import Source, Words
from vaersmine.sources.timing import with_periods

# SciPy is slow to load, so the methods that need it import it, and a plain query does without.
if TYPE_CHECKING:
    from vaersmine.arrays import Sparse
    from vaersmine.rundir.coded_cases import Cases, Codes


DECISION_TYPES = {"DECISION": pl.String, "NOTE": pl.String, "DECIDED_AT_N": pl.Int64}


class DamagedFileError(VaersmineError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} of a stored run is missing or changed.")
        self.name = name


class StoredRun:
    """One whole result: its manifest, the settings that made it, and its tables."""

    def __init__(self, folder: Path, manifest: Manifest, moved: Mapping[str, Path] | None = None) -> None:
        self.folder, self.manifest = folder, manifest
        self.moved = moved or {}  # Files that a writer has on their way in or out.
        self.typed_name = str(folder)  # As the user named it, for the commands that an answer suggests.
        self._sound = set[str]()  # Files whose hash has been checked.

    @cached_property
    def settings(self) -> Settings:
        return self.manifest.recorded_settings()

    def names(self) -> list[str]:
        return list(self.manifest.file_hashes())

    def path(self, name: str) -> Path:
        return self.moved.get(name, self.folder / name)

    def refuse_if_damaged(self, names: Sequence[str]) -> None:
        """Hash each file before its first use, so that no figure or word is read from a damaged one."""
        unchecked = [name for name in names if name not in self._sound]
        for name in compress(unchecked, parallel_map(self.is_damaged, unchecked)):
            raise DamagedFileError(name)

    def damaged_file(self, record: StageRecord, checked: Callable[[str], bool] = bool) -> str | None:
        """The first of the stage's `checked` files that is not as the stage wrote it."""
        return next(filter(self.is_damaged, filter(checked, record.files)), None)

    def is_damaged(self, name: str) -> bool:
        if name not in self._sound and not is_edited(self.path(name), name, self.manifest):
            self._sound.add(name)
        return name not in self._sound

    @property
    def source(self) -> Source:
        return source_named(self.manifest.ingested.source)

    @property
    def words(self) -> Words:
        """How text speaks of this run's data."""
        return self.source.words

    def label(self, product: str) -> str:
        """The name of a product, class or group for a reader."""
        return self._labels.get(product, product)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return dict(self.read(Table.PRODUCTS).select("PRODUCT", "LABEL").iter_rows())

    def has(self, name: str) -> bool:
        """Whether the run has this `Table`, `Table.csv` or `Document`."""
        return name in self.names()

    def require(self, table: Table) -> None:
        """Refuse a run that lacks the table. For a run of an earlier release, name the command that adds it."""
        if not self.has(table):
            self._refuse_if_old("report", f"has no {table}")
            raise VaersmineError(f"{self.folder} has no {table}, since its settings do not ask for it.")

    def require_fields(self, names: Iterable[str]) -> None:
        """Refuse report and vaccine fields that the input has, but that the release which read it did not keep."""
        kept = {*self.report_fields, *self.vaccine_fields}
        added = old_formats.fields_added_since(self._format_of(Table.REPORTS))
        if lacking := [name for name in names if name not in kept and name in added]:
            self._refuse_if_old("ingest", f"did not keep {', '.join(lacking)}")

    def how_to_run(self, stage: str) -> str:
        """A sentence with the one command that makes this stage's results anew."""
        return how_to_run([stage], self.folder)

    @property
    def has_outdated_rgps(self) -> bool:
        """Format 1's RGPS pooled strata, so its scores cannot stand beside any that are made today."""
        return self._format_of(Table.SCORES) == 1 and "rgps" in self.settings.score.methods

    def warn_of_newer_decisions(self) -> None:
        if awaits_report(self):
            warn(f"The decisions have changed since this run read them. {self.how_to_run('report')}")

    def scan(self, table: Table) -> pl.LazyFrame:
        self.require(table)
        self.refuse_if_damaged([table])
        rows = old_formats.upgrade(table, self._scan(table), self._format_of(table))
        return with_periods(with_alone(rows, lambda: self._alone)) if table == Table.REPORTS else rows

    @cached_property
    def _alone(self) -> pl.Series:
        """For a run of an earlier release, which did not store it."""
        ids, vaccines = (
            self._scan(Table.REPORTS).select("VAERS_ID"),
            self.scan(Table.REPORT_VACCINES).select("report", "vaccine"),
        )
        return is_alone(ids.collect(), self.read(Table.VACCINES), vaccines.collect(), self.source)

    def read(self, table: Table) -> pl.DataFrame:
        return self.scan(table).collect()

    def read_subset(self, table: Table, subset: str) -> pl.DataFrame:
        return self.scan(table).filter(pl.col("SUBSET") == subset).collect()

    @cached_property
    def score_columns(self) -> pl.Schema:
        """The columns of the scores with their types, which depend on the methods that ran."""
        return self.scan(Table.SCORES).collect_schema()

    @cached_property
    def report_fields(self) -> pl.Schema:
        """The fields that this run's reports have, with their types."""
        return self.scan(Table.REPORTS).drop("report", "ORDER").collect_schema()

    @cached_property
    def vaccine_fields(self) -> pl.Schema:
        return self.scan(Table.REPORT_VACCINES).drop("report", "vaccine").collect_schema()

    @property
    def nameable_fields(self) -> dict[str, pl.DataType]:
        """What a user may name. An earlier release kept fewer, and `require_fields` then says how to get them."""
        known, added = REPORT_FIELDS | VACCINE_FIELDS, old_formats.fields_added_since(self._format_of(Table.REPORTS))
        unkept = schema_of(kinds_of({name: known[name] for name in added}))
        return {**unkept, **self.report_fields, **self.vaccine_fields}

    @cached_property
    def is_in_focus(self) -> pl.Expr:
        """For rows of pairs: whether report.focus takes in the product. Without a focus, it takes in all."""
        product = pl.col("PRODUCT")
        return (
            product.is_in(self.read(Table.FOCUS)["PRODUCT"].implode())
            if self.has(Table.FOCUS)
            else product.is_not_null()
        )

    def findings_in_focus(self, findings: pl.DataFrame) -> pl.DataFrame:
        return findings.filter(self.is_in_focus.any().over("SUBSET", "FINDING"))

    def with_decisions(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Add DECISION, NOTE, DECIDED and DECIDED_AT_N, as `report` stored them."""
        if not self.has(Table.DECISIONS):
            empty = (pl.lit(None, kind).alias(name) for name, kind in DECISION_TYPES.items())
            return pairs.with_columns(*empty, DECIDED=False)
        joined = pairs.join(self.read(Table.DECISIONS), on=KEYS, how="left", maintain_order="left")
        return joined.with_columns(pl.col("DECIDED").fill_null(False))

    @cached_property
    def hidden_events(self) -> list[str]:
        """The names of the run's events that report.hide_events keeps off the lists."""
        hidden = set(map(fold, self.settings.report.hide_events))
        return [name for name in self.read(Table.EVENTS)["EVENT"] if fold(name) in hidden] if hidden else []

    @cached_property
    def codes(self) -> "Codes":
        from vaersmine.rundir.coded_cases import Codes

        return Codes(self.read(Table.PRODUCTS), self.read(Table.EVENTS), self.read(Table.STRATA))

    def cases(self, with_events: bool = True) -> "Cases":
        """The counted reports, with matrices of cases × products and cases × events."""
        from vaersmine.rundir.coded_cases import Cases

        products = self._products_of_cases
        return Cases(self.read(Table.CASES), products, self._events_of_cases if with_events else products[:, :0])

    def case_fields(self, names: Sequence[str], cases: pl.Series | None = None) -> pl.DataFrame:
        """Report fields of these rows of `Table.CASES`, or of all, with follow-ups taken as counted."""
        self.require_fields(names)
        distinct = None if cases is None else distinct_in_order(cases)
        reports = self.case_reports.reports_of(distinct)["report"]
        merge = self.settings.reports.follow_ups == "merge"
        fields = reports_at(self.scan(Table.REPORTS), reports, list({*names, "VAERS_ID"} if merge else set(names)))
        fields = (merge_follow_ups(fields.lazy()).collect() if merge else fields).select(names)
        return (
            fields if cases is None or distinct is None or distinct is cases else fields[distinct.search_sorted(cases)]
        )

    @cached_property
    def case_reports(self) -> CaseReports:
        cases, reports = (self.scan(table).select("VAERS_ID").collect() for table in (Table.CASES, Table.REPORTS))
        merged = self.settings.reports.follow_ups == "merge"
        return CaseReports(cases.to_series(), reports.to_series(), merged, self._late_follow_ups["report"])

    def product_rows(self, field: str) -> pl.DataFrame:
        """`case`, the code of a `product` or of its group, and each known value of one of the products' own fields."""
        rows = self.scan(Table.REPORT_VACCINES).select("report", "vaccine", field).drop_nulls().collect()
        names = self.codes.products["PRODUCT"][: self.codes.plain_products]
        named = self.read(Table.VACCINES)[self.settings.count.product]
        product = named.replace_strict(names, range(len(names)), default=None).cast(pl.Int32).gather(rows["vaccine"])
        plain = rows.select(self.case_reports.cases_of(rows["report"]), product.alias("product"), field).drop_nulls()
        groups = self.codes.products.select(group=pl.int_range(pl.len(), dtype=pl.Int32), product="members")
        of_groups = plain.join(groups.explode("product"), "product").select("case", product="group", **{field: field})
        return pl.concat([plain, of_groups])

    @cached_property
    def doses(self) -> "Sparse | None":
        """Cases × products: FIRST_DOSE or LATER_DOSE. A group has a later one where any of its members has."""
        from vaersmine.arrays import incidence

        if not self.knows("vax_dose"):
            return None
        rows, shape = self.product_rows("vax_dose"), (self.height(Table.CASES), self.codes.products.height)
        case, product, dose = (column.to_numpy() for column in rows)
        return incidence(case, product, shape) + incidence(case[dose > 1], product[dose > 1], shape)

    @cached_property
    def own_onsets(self) -> "Sparse | None":
        """Cases × products: 1 + the days to onset from the product's own first start, where the source has that."""
        from vaersmine.arrays import count_matrix

        if "days_from_start" not in self.vaccine_fields:
            return None
        rows = self.product_rows("days_from_start").group_by("case", "product").max()
        case, product, days = (column.to_numpy() for column in rows)
        return count_matrix(case, product, days + 1, (self.height(Table.CASES), self.codes.products.height))

    def as_of(self, subset: Subset) -> "StoredRun":
        """For a period, the run with its cases as they were before any later follow-up."""
        if subset.period_end and self.has(Table.EARLIER_VERSIONS):
            return _RunAsOf(self, subset.period_end)
        return self

    def knows(self, field: str) -> bool:
        """Whether any report has a value of this field. A file may have the column, and leave every cell empty."""
        table = Table.REPORTS if field in self.report_fields else Table.REPORT_VACCINES
        return field in (*self.report_fields, *self.vaccine_fields) and _has_a_value(self.scan(table), field)

    def has_narratives(self) -> bool:
        texts = self.narratives()
        return texts is not None and _has_a_value(texts, "narrative")

    def cases_with_products(self, products: Sequence[int]) -> pl.Series:
        """The rows of `Table.CASES` that have any of these product codes, read without loading the others."""
        return self._cases_with(Table.PRODUCT_CASES, "product", products)

    def cases_with_events(self, events: Sequence[int]) -> pl.Series:
        """The rows of `Table.CASES` that have any of these event codes."""
        return self._cases_with(Table.EVENT_CASES, "event", events)

    def incidence(self, links: Table) -> "Sparse":
        """A table of links as a 0/1 matrix, with a row for each row of the table that it links from."""
        from vaersmine.rundir.coded_cases import LINKS, read_links

        self.refuse_if_damaged([links])
        rows, columns = (self.height(table) for table in LINKS[links].tables)
        return read_links(self.path(links), (rows, columns))

    def read_parquet_file(self, name: str) -> pl.DataFrame:
        """Any of the run's Parquet files, by its path within the run directory."""
        if name in list(Table):
            return self.read(Table(name))
        self.refuse_if_damaged([name])
        return self._scan(name).collect()

    def read_text(self, document: Document) -> str:
        self.refuse_if_damaged([document])
        return self.path(document).read_text(encoding="utf-8")

    def height(self, table: Table) -> int:
        """The number of rows, without reading them."""
        return int(self.scan(table).select(pl.len()).collect().item())

    def narratives(self, ids: pl.Series | None = None) -> pl.LazyFrame | None:
        """The free text of the reports with these VAERS_IDs, or of all. None where the run kept no text."""
        parts = [name for name in self.names() if name.startswith(f"{NARRATIVES}/")]
        if not parts:
            return None
        self.refuse_if_damaged(parts)
        texts = self._scan(*parts)
        if ids is not None:
            texts = texts.filter(pl.col("VAERS_ID").is_in(ids.implode()))
        return old_formats.upgrade(NARRATIVES, texts, self._format_of(parts[0]))

    def counted_narratives(self, ids: pl.Series | None = None) -> pl.LazyFrame | None:
        """As `narratives`, without those of the follow-ups that the run does not count."""
        texts = self.narratives(ids)
        if texts is None or self.settings.reports.follow_ups == "first":
            return None if texts is None else texts.filter(ORDER=1)
        return texts.join(self._late_follow_ups.lazy(), ["VAERS_ID", "ORDER"], "anti")

    @property
    def _last_day_of_follow_ups(self) -> date | None:
        return self.settings.reports.received_to if self._format_of(Table.CASES) >= 3 else None

    @cached_property
    def _late_follow_ups(self) -> pl.DataFrame:
        reports, day = self.scan(Table.REPORTS), self._last_day_of_follow_ups
        late = reports.remove(is_received_by(day)) if day else reports.clear()
        return late.select("report", "VAERS_ID", "ORDER").collect()

    @cached_property
    def _products_of_cases(self) -> "Sparse":
        return self.incidence(Table.PRODUCT_CASES).T.tocsr()

    @cached_property
    def _events_of_cases(self) -> "Sparse":
        return self.incidence(Table.EVENT_CASES).T.tocsr()

    def _format_of(self, name: str) -> int:
        """The format in which this file was written. A run keeps old files until their stage runs again."""
        records = (record for record in self.manifest.stages().values() if name in record.files)
        return next((record.format_version for record in records), FORMAT_VERSION)

    def _refuse_if_old(self, stage: str, fault: str) -> None:
        record = self.manifest.stages().get(stage)
        if record and record.format_version < FORMAT_VERSION:
            raise VaersmineError(
                f"The run in {self.folder} is by vaersmine {record.program_version}, and {fault}. "
                + self.how_to_run(stage)
            )

    def _cases_with(self, links: Table, item: str, codes: Sequence[int]) -> pl.Series:
        found = self.scan(links).filter(pl.col(item).is_in(list(codes))).select("case").collect().to_series()
        return distinct_in_order(found)

    def _scan(self, *names: str) -> pl.LazyFrame:
        # A folder's name may hold brackets or an equals sign, which mean nothing here.
        return pl.scan_parquet([self.path(name) for name in names], glob=False, hive_partitioning=False)


class _RunAsOf(StoredRun):
    """A run that merges follow-ups, with each case's products, events and fields as they stood on one day."""

    def __init__(self, run: StoredRun, day: date) -> None:
        super().__init__(run.folder, run.manifest, {name: run.path(name) for name in run.names()})
        self._run, self._day, versions = run, day, run.scan(Table.EARLIER_VERSIONS)
        self._versions = versions.filter(pl.col("period") <= day, pl.col("until") > day).collect()

    def names(self) -> list[str]:
        return list(self.moved)

    def refuse_if_damaged(self, names: Sequence[str]) -> None:
        self._run.refuse_if_damaged(names)

    @property
    def _last_day_of_follow_ups(self) -> date | None:
        return min(self._day, self.settings.reports.received_to or self._day)

    def scan(self, table: Table) -> pl.LazyFrame:
        rows, versions = super().scan(table), self._versions.lazy()
        if table == Table.CASES:
            fields = versions.drop("period", "until", "product", "event")
            return rows.with_row_index("case").update(fields, "case", include_nulls=True).drop("case")
        if table not in (Table.PRODUCT_CASES, Table.EVENT_CASES):
            return rows
        item = "product" if table == Table.PRODUCT_CASES else "event"
        then = versions.select(item, "case").explode(item).cast(pl.Int32)
        return pl.concat([rows.join(then, "case", "anti"), then]).sort(item, "case")

    def incidence(self, links: Table) -> "Sparse":
        from vaersmine.arrays import incidence
        from vaersmine.rundir.coded_cases import LINKS

        row, column = (codes.to_numpy() for codes in self.scan(links).select(LINKS[links].columns).collect())
        rows, columns = map(self.height, LINKS[links].tables)
        return incidence(row, column, (rows, columns))


def find_run(folder: Path) -> StoredRun | None:
    """The whole result in a run directory, even while a writer replaces it or after one died."""
    found = locate(folder)
    return StoredRun(folder, *found) if found else None


def _has_a_value(table: pl.LazyFrame, column: str) -> bool:
    # The first rows nearly always tell, which spares reading the rest.
    return any(
        rows.select(pl.col(column).count()).collect(engine="streaming").item() for rows in (table.head(100), table)
    )
