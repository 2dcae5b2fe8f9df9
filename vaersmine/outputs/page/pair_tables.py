"""One subset's tables of pairs, each with its most important rows first."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from vaersmine.columns import ALL, PAIR_KEYS, STANDINGS
from vaersmine.outputs.page.item_names import ItemNames
from vaersmine.outputs.page.packed_tables import PAIR, Json, with_rounding
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

# Onset, age and sex, and time are counted apart and in wide bins, so they cannot be joined into a report.
# That fails for a very small group, of which each count would tell of the same few people.
FEWEST_DESCRIBED = 5


def is_too_few(reports: pl.Expr) -> pl.Expr:
    """Whether a group, or the difference between two that are shown, is too small to describe."""
    return reports.is_between(1, FEWEST_DESCRIBED - 1)


_PAIRS_IN_THE_ROOM_OF_DETAILS = 100  # For so many pairs that are read, the page could hold one's details.
_OF_A_FINDING = (
    *("FINDING", "LEAD", "STANDING", "WHY", "DECISION", "NOTE", "TERM_KIND", "DOUBTS", "CAUTIONS", "PASSES"),
    *("RGPS_ONLY", "N_DIED", "N_DISTINCT", "ONSET_P", "ONSET_FROM", "ONSET_TO", "DOSE_RATIO"),
    *("TITLE", "STORY", "FOUND_BY", "SUPPORTS", "RISING", "N_RECENT"),
)


@dataclass
class PairTables:
    run: StoredRun
    lists: SignalLists
    names: ItemNames
    subset: Subset
    main_scores: list[str]  # The columns that every table of pairs shows.
    most_pairs: int  # More could never fit, so they are not read.

    @cached_property
    def findings(self) -> pl.DataFrame:
        rows = self.names.numbered(self._in_focus)
        rows = rows.select(*PAIR, "inFocus", *(name for name in _OF_A_FINDING if name in rows.columns))
        scores = self._listed_scores.select(*PAIR, *self.main_scores)
        return self._dated(with_rounding(rows).join(scores, on=PAIR, maintain_order="left"))

    def details(self) -> pl.DataFrame:
        """What only the view of one pair shows: its other scores and, as JSON, its views and checks."""
        first = self.listed.select(PAIR).head(self.most_pairs // _PAIRS_IN_THE_ROOM_OF_DETAILS)
        rows = first.join(self._listed_scores.drop(self.main_scores), on=PAIR, maintain_order="left")
        views, checks = (
            self.run.read_subset(table, self.subset.name).drop("SUBSET")
            for table in (Table.FINDING_VIEWS, Table.FINDING_CHECKS)
        )
        shown = [*self.main_scores, *(["E_RGPS"] if "E_RGPS" in rows.columns else [])]
        # The run's own view has the scores that the pair has anyway.
        figures = [pl.when(pl.col("VIEW") != "run").then(name) for name in shown if name in views.columns]
        views = views.select(*PAIR_KEYS, "VIEW", "TITLE", "HOLDS", *figures)
        for name, table in (("views", views), ("checks", checks)):
            parts = with_rounding(self.names.numbered(table).join(first, PAIR, "semi", maintain_order="left"))
            as_json = pl.struct(pl.exclude(PAIR)).struct.json_encode().str.join(",").alias(name)
            nested = parts.group_by(PAIR).agg(as_json).with_columns(pl.format("[{}]", name).alias(name))
            rows = rows.join(nested, on=PAIR, how="left", maintain_order="left")
        return rows

    @cached_property
    def watch(self) -> pl.DataFrame:
        """`list` is a place among the watch lists, which take turns so that a cut leaves each its strongest rows."""
        if self.lists.watch is None:
            return self.findings.clear().with_columns(list=0)
        rows = self.names.numbered(self._of_subset(self.run.with_decisions(self.lists.watch)))
        place = pl.col("WATCH").cast(pl.Enum(watch_names(self.lists))).to_physical()
        rows = with_rounding(rows.select(*PAIR, *self.main_scores, "DECISION", "NOTE", list=place))
        return self._with_standing(rows).sort(pl.int_range(pl.len()).over("list"), maintain_order=True)

    @cached_property
    def listed(self) -> pl.DataFrame:
        """The candidates and the watched pairs, with N."""
        both = pl.concat(rows.select(*PAIR, "N") for rows in (self.findings, self.watch))
        return both.unique(PAIR, keep="first", maintain_order=True)

    @cached_property
    def fewest_read(self) -> int:
        """The lowest N at which there are few enough pairs."""
        largest = self._stored_scores.select(pl.col("N").top_k(self.most_pairs + 1)).collect().to_series()
        return int(largest.sort()[0]) + 1 if len(largest) > self.most_pairs else 1

    @cached_property
    def scores(self) -> pl.DataFrame:
        """Every pair, the most reported first. Pairs of like N and E have like scores, and so deflate well."""
        stored = self._stored_scores.filter(pl.col("N") >= self.fewest_read).select(*PAIR_KEYS, *self.main_scores)
        rows = with_rounding(self.names.numbered(stored.collect()).filter(self.names.is_shown))
        if "N_SERIOUS" in rows.columns:
            rows = rows.with_columns(pl.when(pl.col("N") >= FEWEST_DESCRIBED).then("N_SERIOUS"))
        return self._with_standing(rows).sort("N", "E", *PAIR, descending=[True, False, False, False])

    def totals(self, item: str) -> pl.DataFrame:
        """Each product's or event's reports, and its candidates of each standing."""
        margins = self.run.scan(Table.MARGINS).filter(SUBSET=self.subset.name, item=item)
        reports = margins.group_by(pl.col("code").cast(pl.UInt32)).agg(reports=pl.sum("N")).collect()
        of_standing = {name: (pl.col("STANDING") == name).sum() for name in STANDINGS}
        tallies = self.findings.group_by(item).agg(candidates=pl.len(), **of_standing)
        return (
            self.names.held[item]
            .filter(pl.col("absent").is_null())
            .join(reports, on="code")
            .select(item, "reports")
            .join(tallies, on=item, how="left")
            .fill_null(0)
            .sort("reports", item, descending=[True, False])
        )

    def tallies(self) -> Json:
        """Of all the candidates, whether or not the page has room for them."""
        rows = self._in_focus
        leads = rows.group_by("FINDING").agg(pl.first("STANDING", "inFocus"), pairs=pl.len())
        by_standing = leads.group_by("STANDING").agg(pl.sum("pairs", "inFocus"), findings=pl.len()).sort("STANDING")
        return {
            "standings": by_standing.rows_by_key("STANDING", named=True, unique=True),
            "signals": int(rows["PASSES"].sum()),
            "adjustedOnly": int(rows.get_column("RGPS_ONLY", default=pl.Series([0])).sum()),
            "foundBy": dict(rows["FOUND_BY"].value_counts().sort("FOUND_BY").iter_rows()),
        }

    def class_notes(self) -> Json:
        """What holds for all the findings of a class, by the number of each of its products."""
        notes = self._of_subset(self.lists.class_notes).join(self.run.codes.products, "CLASS")
        notes = notes.join(self.names.held["product"], ["PRODUCT", "PRODUCT_KIND"]).sort("product")
        return dict(notes.select(pl.col("product").cast(pl.String), "NOTE").iter_rows())

    @cached_property
    def _in_focus(self) -> pl.DataFrame:
        return self._of_subset(self.lists.findings).with_columns(inFocus=self.run.is_in_focus.any().over("FINDING"))

    @property
    def _stored_scores(self) -> pl.LazyFrame:
        return self.run.scan(Table.SCORES).filter(SUBSET=self.subset.name)

    @cached_property
    def _listed_scores(self) -> pl.DataFrame:
        lists = (rows for rows in (self.lists.findings, self.lists.watch) if rows is not None)
        wanted = pl.concat(self._of_subset(rows).select(PAIR_KEYS) for rows in lists).lazy()
        rows = self._stored_scores.join(wanted, on=PAIR_KEYS, how="semi").drop("SUBSET").collect()
        return with_rounding(self.names.numbered(rows))

    def _of_subset(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(SUBSET=self.subset.name).drop("SUBSET")

    def _with_standing(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self._dated(rows.join(self.findings.select(*PAIR, "STANDING"), PAIR, "left", maintain_order="left"))

    def _dated(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.run.settings.count.over_time or self.subset.name != ALL:
            return rows
        return rows.join(_first_signals(self.lists, self.names), on=PAIR, how="left", maintain_order="left")


def watch_names(lists: SignalLists) -> list[str]:
    """Those of the settings, empty or not, and any that the decisions made."""
    stored = [] if lists.watch is None else lists.watch["WATCH"].unique(maintain_order=True).to_list()
    return list(dict.fromkeys([*lists.settings.report.watch, *stored]))


def _first_signals(lists: SignalLists, names: ItemNames) -> pl.DataFrame:
    dated = lists.signals.drop_nulls("FIRST_SIGNAL").select(*PAIR_KEYS, "FIRST_SIGNAL")
    return names.numbered(dated.unique(PAIR_KEYS, keep="first", maintain_order=True))
