"""What a history's newest run has to tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from vaersmine.columns import ALL, KEYS, MONITOR, PAIR_KEYS
from vaersmine.phrases import counted
from vaersmine.pipeline.changes import Difference, compare
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table


def with_standings(pairs: pl.DataFrame, old: StoredRun | None, new: StoredRun) -> pl.DataFrame:
    """Add the new run's STANDING and FINDING, and BACK for a pair that has outgrown its decision."""
    now = new.scan(Table.FINDINGS).select(*KEYS, "STANDING", "FINDING", "DECISION")
    if old and old.has(Table.FINDINGS):
        before = old.scan(Table.FINDINGS).select(*KEYS, was_decided=pl.col("STANDING") == "decided")
        now = now.join(before, on=KEYS, how="left")
        outgrown = pl.col("was_decided") & (pl.col("STANDING") != "decided") & (pl.col("DECISION") != MONITOR)
    else:
        outgrown = pl.lit(False)
    standings = now.select(*KEYS, "STANDING", "FINDING", BACK=outgrown).collect()
    pairs = pairs.join(standings, on=KEYS, how="left", maintain_order="left")
    return pairs.with_columns(pl.col("BACK").fill_null(False))


def new_in_review(earlier: list[StoredRun], new: StoredRun) -> pl.DataFrame:
    """All rows of the findings whose lead is in review, and was not in any of the `earlier` runs.

    A lead that is new in the whole is not told again for each subset.
    """
    findings = new.read(Table.FINDINGS)
    leads = findings.filter("LEAD", STANDING="review")
    for known in _known_pairs(earlier):
        leads = leads.join(known.select(KEYS).collect(), on=KEYS, how="anti")
    of_whole = leads.filter(SUBSET=ALL)
    leads = pl.concat([of_whole, leads.join(of_whole, on=PAIR_KEYS, how="anti")])
    return findings.join(leads, on=["SUBSET", "FINDING"], how="semi", maintain_order="left")


def _known_pairs(earlier: list[StoredRun]) -> list[pl.LazyFrame]:
    """Where no earlier run has findings, all its candidates count as known."""
    reviewed = [run.scan(Table.FINDINGS).filter(STANDING="review") for run in earlier if run.has(Table.FINDINGS)]
    return reviewed or [run.scan(t) for run in earlier for t in (Table.SIGNALS, Table.RGPS_ONLY) if run.has(t)]


_LISTS = {"CHANGE": Table.SIGNALS, "RGPS_ONLY_CHANGE": Table.RGPS_ONLY}


@dataclass(frozen=True)
class News:
    previous_run: str | None  # None where no earlier run is whole, so that every signal counts as new.
    notes: list[str]
    findings: pl.DataFrame  # All rows of the findings that are new in review.
    # As from `diff`, with STANDING, FINDING and BACK. A pair that joined or left a list
    # only because a method changed has the change "method".
    pairs: pl.DataFrame
    watch: pl.DataFrame  # The same columns, with WATCH, and WATCH_CHANGE: new, gone or changed.

    @property
    def has_new_signals(self) -> bool:
        """Whether a pair newly passes the rule and is not decided, or passes and has outgrown its decision."""
        newly = (pl.col("CHANGE") == "new") & pl.col("STANDING").ne_missing("decided")
        return not self.pairs.filter(newly | (pl.col("BACK") & (pl.col("CHANGE") == "continuing"))).is_empty()


def gather_news(old: StoredRun, new: StoredRun, redone: StoredRun | None = None) -> News:
    """After a change of version, `redone` is what today's methods make of the old run's reports and settings."""
    difference = compare(old, new)
    pairs, notes = difference.pairs, difference.notes
    if redone:
        pairs = _mark_changes_of_method(pairs, redone)
        notes = [*notes, _method_note(pairs)]
    return News(
        previous_run=Path(old.location).name,
        notes=notes,
        findings=new_in_review([old, redone] if redone else [old], new),
        pairs=with_standings(Difference(pairs, notes).listed, old, new),
        watch=_watch_changes(pairs, old, redone or old, new),
    )


def news_without_comparison(new: StoredRun) -> News:
    same = compare(new, new).listed
    pairs = same.with_columns(pl.col(*_LISTS).replace("continuing", "new"))
    pairs = pairs.with_columns(pl.lit(None, pairs.schema[n]).alias(n) for n in pairs.columns if _needs_old_run(n))
    note = "No earlier run is whole, so every signal counts as new."
    return News(
        None,
        [note],
        new_in_review([], new),
        with_standings(pairs, None, new),
        _watch_changes(pairs, new, new, new).clear(),
    )


def _needs_old_run(column: str) -> bool:
    return column.endswith("_OLD") or column in ("N_ADDED", "N_DELETED", "N_RECODED")


def _mark_changes_of_method(pairs: pl.DataFrame, redone: StoredRun) -> pl.DataFrame:
    """A pair changed by method if the old reports already give it its new place."""
    for column, table in _LISTS.items():
        listed, change = pl.col("listed").fill_null(False), pl.col(column)
        by_method = ((change == "new") & listed) | ((change == "gone") & ~listed)
        pairs = pairs.join(_members(redone, table, KEYS, "listed"), on=KEYS, how="left", maintain_order="left")
        pairs = pairs.with_columns(pl.when(by_method).then(pl.lit("method")).otherwise(change).alias(column))
        pairs = pairs.drop("listed")
    return pairs


def _method_note(pairs: pl.DataFrame) -> str:
    signals, rgps_only = (int((pairs[column] == "method").sum()) for column in _LISTS)
    return (
        f"The change of version alone added or removed {counted(signals, 'signal')} and "
        f"{counted(rgps_only, 'RGPS_ONLY pair')}. Those are left out below."
    )


def _watch_changes(pairs: pl.DataFrame, old: StoredRun, redone: StoredRun, new: StoredRun) -> pl.DataFrame:
    keys = ["WATCH", *KEYS]
    members = (
        _members(old, Table.WATCH, keys, "was")
        .join(_members(new, Table.WATCH, keys, "now"), on=keys, how="full", coalesce=True)
        .join(_members(redone, Table.WATCH, keys, "redone"), on=keys, how="left")
        .fill_null(False)
    )
    was, now, was_by_todays_methods = pl.col("was"), pl.col("now"), pl.col("redone")
    # Scores drift with every release. A watched pair is news when its reports or its standing change.
    moved = pl.any_horizontal(pl.col("N_ADDED", "N_DELETED", "N_RECODED") != 0, pl.col(*_LISTS).is_in(["new", "gone"]))
    change = (
        pl.when(now & ~was & ~was_by_todays_methods)
        .then(pl.lit("new"))
        .when(~now & was & was_by_todays_methods)
        .then(pl.lit("gone"))
        .when(now & moved)
        .then(pl.lit("changed"))
    )
    watch = pairs.join(members, on=KEYS, maintain_order="left").with_columns(WATCH_CHANGE=change)
    return watch.drop_nulls("WATCH_CHANGE").drop("was", "now", "redone").sort("WATCH", maintain_order=True)


def _members(run: StoredRun, table: Table, keys: Sequence[str], flag: str) -> pl.DataFrame:
    rows = run.scan(table) if run.has(table) else pl.LazyFrame(schema=dict.fromkeys(keys, pl.String))
    return rows.select(keys).with_columns(pl.lit(True).alias(flag)).collect()
