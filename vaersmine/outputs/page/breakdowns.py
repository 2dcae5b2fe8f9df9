"""Each pair's and each product's reports, counted in bins of onset, dose, age and sex, and time of receipt."""

from itertools import pairwise
from typing import NamedTuple

import polars as pl

from vaersmine.arrays import Flags, Ints
from vaersmine.columns import ALL
from vaersmine.methods.pair_reports import Links
from vaersmine.outputs.page.item_names import ItemNames
from vaersmine.outputs.page.packed_tables import PAIR, Json
from vaersmine.outputs.page.pair_tables import FEWEST_DESCRIBED, PairTables, is_too_few
from vaersmine.rundir.cases import FIRST_DOSE, is_member
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.sources.source import Words

FIELDS = ("onset_days", "age", "sex", "received")
_FIRST_DAYS = (0, 1, 2, 3, 5, 8, 11, 15, 31, 61)
_FIRST_AGES = (0, 2, 6, 12, 18, 30, 50, 65)
_SEXES = {"F": "Female", "M": "Male"}
_MOST_TIMES = 40


class Bins(NamedTuple):
    of_report: pl.Expr  # From 0; null where the report does not say.
    size: int
    shown: Json


def report_bins(fields: pl.DataFrame, words: Words, has_doses: bool) -> dict[str, Bins]:
    """Those for which some report has a value. A field that the source lacks is all null."""
    known = {column.name for column in fields if column.null_count() < len(column)}
    bins = {}
    if "onset_days" in known:
        bins["onset"] = _onset(words)
    if has_doses:
        place = pl.col("dose") - FIRST_DOSE
        bins["dose"] = Bins(place, 2, {"labels": ["First", "Later"], "axis": "Dose"})
    if {"age", "sex"} & known:
        bins["people"] = _people()
    if "received" in known:
        bins["time"] = _time(fields["received"])
    return bins


def _ranges(field: str, firsts: tuple[int, ...]) -> tuple[pl.Expr, list[str]]:
    labels = [f"{first}–{after - 1}" if after > first + 1 else str(first) for first, after in pairwise(firsts)]
    place = pl.sum_horizontal(pl.col(field) >= first for first in firsts[1:])
    return pl.when(pl.col(field) >= 0).then(place), [*labels, f"{firsts[-1]}+"]


def _onset(words: Words) -> Bins:
    place, labels = _ranges("onset_days", _FIRST_DAYS)
    return Bins(place, len(labels), {"labels": labels, "axis": f"Days from {words.exposure} to onset"})


def _people() -> Bins:
    age, labels = _ranges("age", _FIRST_AGES)
    ages, groups = [*labels, "?"], [*_SEXES.values(), "Sex unknown"]
    sex = pl.col("sex").cast(pl.String).cast(pl.Enum(list(_SEXES)), strict=False).to_physical().fill_null(len(_SEXES))
    shown = {"labels": ages, "groups": groups, "axis": "Age in years (? is unknown)"}
    return Bins(sex * len(ages) + age.fill_null(len(labels)), len(groups) * len(ages), shown)


def _time(received: pl.Series) -> Bins:
    """Months, quarters or years: the finest that are few enough. The first year may stand for earlier ones too."""
    month = pl.col("received").dt.year() * 12 + pl.col("received").dt.month() - 1
    first_month, last_month = received.to_frame().select(first=month.min(), last=month.max()).row(0)
    months = next((size for size in (1, 3) if last_month // size - first_month // size < _MOST_TIMES), 12)
    last = last_month // months
    first = max(first_month // months, last - _MOST_TIMES + 1)
    unit, pattern = {1: ("Month", "{}-{:02}"), 3: ("Quarter", "{} Q{}"), 12: ("Year", "{}")}[months]
    labels = [pattern.format(at * months // 12, at % (12 // months) + 1) for at in range(first, last + 1)]
    if first > first_month // months:
        labels[0] = f"≤{labels[0]}"
    return Bins((month // months - first).clip(0), len(labels), {"labels": labels, "axis": f"{unit} of receipt"})


# Besides the candidates and watched pairs, the most reported: of the whole, and of each named subset.
_OTHER_PAIRS, _OTHER_PAIRS_OF_SUBSET = 20_000, 2000


class Breakdowns:
    def __init__(self, run: StoredRun, names: ItemNames) -> None:
        self._codes = {item: held["code"] for item, held in names.held.items()}
        cases = run.cases()
        self._cases, self._links = cases.fields, Links(cases.products.T.tocsr(), cases.events)

        fields = run.case_fields(["VAERS_ID", *(name for name in FIELDS if name in run.report_fields)])
        fields = fields.with_columns(pl.lit(None, pl.Int32).alias(name) for name in FIELDS if name not in fields)
        doses, own_onsets = run.doses, run.own_onsets
        self._received, self._bins = fields["received"], report_bins(fields, run.words, doses is not None)
        self._died = run.case_fields(["died"])["died"] if run.knows("died") else None

        # One bin more takes the reports that do not say.
        places = {key: bins.of_report.fill_null(bins.size).cast(pl.UInt8) for key, bins in self._bins.items()}
        self._bin_of_link: dict[str, Ints] = {}
        # These two differ between the products of one report.
        for key, field, entries, offset in (("dose", "dose", doses, 0), ("onset", "onset_days", own_onsets, 1)):
            if entries is not None and key in places:
                of_links = pl.Series(self._links.of_entries(entries)).replace(0, None) - offset
                self._bin_of_link[key] = of_links.to_frame(field).select(places.pop(key)).to_series().to_numpy()
        self._bin_of_link |= {one.name: self._links.of_cases(one.to_numpy()) for one in fields.select(**places)}

    @property
    def bins(self) -> Json:
        return {key: bins.shown for key, bins in self._bins.items()}

    def dates(self, subset: Subset) -> Json:
        received = self._received.filter(self._members(subset)).drop_nulls()
        return {"first": str(received.min()), "last": str(received.max())} if len(received) else {}

    def with_deaths(self, totals: pl.DataFrame, subset: Subset) -> pl.DataFrame:
        """Add `died` to the products' totals, where they have enough reports to be described."""
        if self._died is None:
            return totals
        is_fatal = self._members(subset) & self._died.fill_null(False).to_numpy()
        died = self._links.cases_of_product @ is_fatal.astype(int)
        own = pl.Series(died[self._codes["product"].gather(totals["product"]).to_numpy()])
        return totals.with_columns(died=pl.when(pl.col("reports") >= FEWEST_DESCRIBED).then(own))

    def of_subset(self, tables: PairTables, whole: PairTables) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A table of pairs and one of their products, with a column for each bin."""
        pairs, in_subset = _chosen_pairs(tables, whole), self._links.of_cases(self._members(tables.subset)) == 1
        described = pairs.filter(~pl.col("withheld")).sort("product", maintain_order=True)
        by_pair, by_product = described.select(PAIR), described.select("product").unique(maintain_order=True)
        links = self._links if in_subset.all() else self._links.where(in_subset)
        reports = links.behind(*(self._codes[item].gather(described[item]).to_numpy() for item in PAIR))
        products = self._codes["product"].gather(by_product["product"]).to_numpy()
        for key, bins in self._bins.items():
            cell = self._bin_of_link[key][in_subset]
            by_pair = by_pair.with_columns(_columns(key, reports.count(cell, bins.size)))
            by_product = by_product.with_columns(_columns(key, links.count(cell, bins.size)[products]))
        return (
            pairs.drop("N").join(by_pair, on=PAIR, how="left", maintain_order="left").fill_null(0),
            by_product.join(_safe_products(described, tables, whole), on="product", how="semi", maintain_order="left"),
        )

    def _members(self, subset: Subset) -> Flags:
        return self._cases.select(is_member(subset)).to_series().fill_null(False).to_numpy()


def _columns(key: str, counts: Ints) -> list[pl.Series]:
    return [pl.Series(f"{key} {at}", column, pl.Int32) for at, column in enumerate(counts.T)]


def _chosen_pairs(tables: PairTables, whole: PairTables) -> pl.DataFrame:
    """`withheld` marks those that the whole has only a few more reports of."""
    others = tables.scores.head(_OTHER_PAIRS if tables.subset.name == ALL else _OTHER_PAIRS_OF_SUBSET)
    pairs = pl.concat([tables.listed, others.select(*PAIR, "N")]).filter(pl.col("N") >= FEWEST_DESCRIBED)
    pairs = pairs.unique(PAIR, keep="first", maintain_order=True)
    in_whole = pl.concat([whole.listed, whole.scores.select(*PAIR, "N").filter(pl.col("N") >= FEWEST_DESCRIBED)])
    both = pairs.join(in_whole.unique(PAIR), on=PAIR, how="left", suffix="_whole", maintain_order="left")
    return both.select(*PAIR, "N", withheld=is_too_few(pl.col("N_whole") - pl.col("N")).fill_null(False))


def _safe_products(pairs: pl.DataFrame, tables: PairTables, whole: PairTables) -> pl.DataFrame:
    """Those whose counts leave no small group when a pair's are taken from them, or they from the whole's."""
    reports = tables.totals("product").join(whole.totals("product"), on="product", suffix="_whole")
    rest, outside = pl.col("reports") - pl.col("N"), pl.col("reports_whole") - pl.col("reports")
    risks = (
        pairs.join(reports, on="product").group_by("product").agg(risk=(is_too_few(rest) | is_too_few(outside)).any())
    )
    return risks.filter(~pl.col("risk"))
