"""The brief: what a run has to tell beside an earlier one. docs/cron.md has the rules."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import polars as pl
from pydantic import BaseModel

from vaersmine.columns import ALL, CLASS, GROUP, KEYS, MONITOR, PAIR_KEYS, PLAIN_PRODUCT, SUPPORTS, TOPIC
from vaersmine.phrases import about, counted, listed
from vaersmine.pipeline.changes import case_ids, comparability_notes, pair_changes
from vaersmine.review.stories import EVENT, title_of, with_story_keys
from vaersmine.review.term_kinds import IS_DIAGNOSIS
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sql import score_conditions

_FEWEST_TO_DOUBLE, _MOST_NAMED = 10, 3
_TAKES_IN = "takes in"
_STORY = ["SUBSET", "class", "subject"]
_IN_REVIEW = pl.col("STANDING") == "review"
_IS_BUILT_IN = (pl.col("PRODUCT_KIND") == CLASS) | (pl.col("EVENT_KIND") == TOPIC)


class Item(BaseModel):
    TITLE: str
    SUBSET: str
    PRODUCT: str
    EVENT: str
    N: int
    REPORTS: int | None = None
    FINDING: int | None = None
    NEWS: str = ""  # What has changed, as a clause.
    WHY: str = ""
    CLASS_NOTE: str | None = None


class NewProduct(BaseModel):
    PRODUCT: str
    TITLE: str
    REPORTS: int
    REPORTS_BEFORE: int


class Brief(BaseModel):
    """Each list is in order of priority, and within the focus."""

    reports: int
    reports_added: int | None  # None where there is no earlier run.
    last_received: date | None
    warnings: list[str] = []  # Lost reports, changes of settings or version, and the run's own that are new.
    repeated_warnings: list[str] = []
    new_products: list[NewProduct] = []
    new: list[Item] = []
    back: list[Item] = []
    stronger: list[Item] = []
    rising: list[Item] = []
    watch: list[Item] = []
    left_out: list[str] = []  # Counts, each with its words.
    has_focus: bool
    has_new_signals: bool = False  # What --alert goes by.


def make_brief(new: StoredRun, old: StoredRun | None = None, redone: StoredRun | None = None) -> Brief:
    """After a change of version, `redone` is what today's methods make of the old run's reports and settings."""
    record, warned = new.manifest.counted, old.manifest.warnings() if old else []
    brief = Brief(
        reports=record.whole.reports,
        reports_added=None,
        last_received=record.last_received,
        warnings=[warning for warning in new.manifest.warnings() if warning not in warned],
        repeated_warnings=[warning for warning in new.manifest.warnings() if warning in warned],
        has_focus=new.has(Table.FOCUS),
    )
    earlier = [run for run in (old, redone) if run]
    changes = pair_changes(earlier[-1], new) if earlier else None
    if old:
        brief.warnings[:0] = comparability_notes(old, new)
        ids = new.scan(Table.CASES).select("VAERS_ID").collect().to_series()
        brief.reports_added = int((~ids.is_in(case_ids(old, Table.CASES, like=new).implode())).sum())
        brief.new_products = _new_products(old, new)
    every = _with_past(new, earlier, changes)
    findings = new.findings_in_focus(every)
    _sort_findings(brief, new, findings)
    brief.rising = _rising(new, every)
    brief.watch = list(_watched(new, earlier, changes))

    passing = findings.filter("newly_passes", ~_IS_BUILT_IN, pl.col("STANDING") != "decided", new.is_in_focus)
    brief.has_new_signals = bool(brief.new or brief.back or passing.height)
    outside = int(
        every.filter("LEAD", _IN_REVIEW, SUBSET=ALL).height - findings.filter("LEAD", _IN_REVIEW, SUBSET=ALL).height
    )
    counts = {
        ("new signal that is doubted or non-clinical", "new signals that are doubted or non-clinical"): passing.filter(
            ~_IN_REVIEW
        ).height
        if old
        else 0,
        ("signal gone", "signals gone"): 0
        if changes is None
        else changes.filter(new.is_in_focus, ~_IS_BUILT_IN, CHANGE="gone").height,
        ("finding outside the focus", "findings outside the focus"): outside,
    }
    brief.left_out += [counted(count, *words) for words, count in counts.items() if count]
    return brief


def _new_products(old: StoredRun, new: StoredRun) -> list[NewProduct]:
    def reports(run: StoredRun, name: str) -> pl.DataFrame:
        scores = run.scan(Table.SCORES).filter(SUBSET=ALL, PRODUCT_KIND=PLAIN_PRODUCT)
        return scores.group_by("PRODUCT").agg((pl.first("PRR_A") + pl.first("PRR_C")).alias(name)).collect()

    now, before = pl.col("REPORTS"), pl.col("REPORTS_BEFORE")
    both = reports(new, "REPORTS").join(reports(old, "REPORTS_BEFORE"), "PRODUCT", "left").fill_null(0)
    grown = both.filter(new.is_in_focus, (before == 0) | ((now >= 2 * before) & (now >= _FEWEST_TO_DOUBLE)))
    return [
        NewProduct(TITLE=new.label(row["PRODUCT"]), **row) for row in grown.sort(before > 0, -now, "PRODUCT").to_dicts()
    ]


def _stories(run: StoredRun) -> pl.DataFrame:
    return with_story_keys(run.codes.of_pairs(run.read(Table.FINDINGS)), run.codes)


def _with_past(new: StoredRun, earlier: Sequence[StoredRun], changes: pl.DataFrame | None) -> pl.DataFrame:
    """The findings, each pair with what was true of it, and of its story, in any of the `earlier` runs."""
    rows = _stories(new)

    def was(name: str, tables: Sequence[pl.DataFrame], keys: Sequence[str]) -> pl.Series:
        past = pl.concat([rows.select(keys).clear(), *(table.select(keys) for table in tables)])
        return rows.select(pl.struct(keys).is_in(past.to_struct().implode())).to_series().alias(name)

    before = [_stories(run) for run in earlier if run.has(Table.FINDINGS)]
    signals = [run.scan(Table.SIGNALS).select(KEYS).collect() for run in earlier]
    # Where no earlier run has findings, all its candidates count as seen.
    seen = [one.filter(pl.col("STANDING").is_in(["review", "decided"])) for one in before]
    seen_pairs = seen or [*signals, *(run.read(Table.RGPS_ONLY) for run in earlier if run.has(Table.RGPS_ONLY))]
    gained = [
        (
            ~was(name, [one.filter(pl.col("SUPPORTS").str.contains(name)) for one in before], keys)
            & rows["SUPPORTS"].str.contains(name)
        )
        .fill_null(False)
        .alias(f"{whose} gains {name}")
        for name in SUPPORTS
        for whose, keys in (("pair", KEYS), ("story", _STORY))
    ]
    rows = rows.with_columns(
        *gained,
        was("was_seen", seen_pairs, KEYS),
        was("story_was_seen", seen, _STORY),
        was("kind_was_seen", seen, ["SUBSET", "class", "STORY"]),
        was("is_back", _outgrown_decisions(new, earlier), KEYS),
        was("inherits", [new.read(Table.DECISIONS).filter("INHERITED")] if new.has(Table.DECISIONS) else [], KEYS),
        newly_passes=pl.col("PASSES") & ~was("", signals, KEYS),
    )
    if changes is None:
        return rows.with_columns(added=pl.lit(None, pl.Int64))
    added = changes.select(*KEYS, added=pl.col("N_ADDED") + pl.col("N_RECODED").clip(0))
    return rows.join(added, KEYS, "left", maintain_order="left")


def _outgrown_decisions(new: StoredRun, earlier: Sequence[StoredRun]) -> list[pl.DataFrame]:
    """Those that had not been outgrown before."""

    def outgrown(run: StoredRun) -> pl.DataFrame:
        return run.read(Table.DECISIONS).filter(~pl.col("DECIDED"), pl.col("DECISION") != MONITOR)

    if not new.has(Table.DECISIONS):
        return []
    decisions = outgrown(new)
    for run in (run for run in earlier if run.has(Table.DECISIONS)):
        decisions = decisions.join(outgrown(run), [*KEYS, "DECIDED_AT_N"], "anti")
    return [decisions]


def _sort_findings(brief: Brief, run: StoredRun, findings: pl.DataFrame) -> None:
    """Put each finding under new, back or stronger, or nowhere. What is told of the whole is not told of a subset."""
    notes = run.read(Table.CLASS_NOTES).rows() if run.has(Table.CLASS_NOTES) else []
    note_of, told, without_reports = {(subset, name): note for subset, name, note in notes}, set[tuple[str, str]](), 0
    gains = {whose: pl.any_horizontal(f"^{whose} gains .*$") for whose in ("pair", "story")}
    is_decided, is_unseen = pl.col("STANDING") == "decided", ~pl.col("was_seen") & ~pl.col("story_was_seen")
    has_added = pl.col("added").fill_null(1) > 0
    # A finding is back once. While it waits for a new decision, further pairs that return only make it stronger.
    is_waiting = (_IN_REVIEW & (pl.col("DECISION") != MONITOR) & ~pl.col("is_back")).any().over("SUBSET", "FINDING")
    returns = pl.col("is_back") & (_IN_REVIEW | pl.col("PASSES"))
    flagged = findings.with_columns(
        comes_back=(returns & ~is_waiting)
        | (is_decided & pl.col("inherits") & has_added & (pl.col("newly_passes") | gains["pair"])),
        is_newcomer=_IN_REVIEW & is_unseen & pl.col("DECISION").is_null(),
        rejoins=returns & is_waiting,
        has_added=has_added,
        is_grave=IS_DIAGNOSIS & (2 * pl.col("N_SERIOUS") >= pl.col("N")).fill_null(False),
    )
    has_news = (
        pl.any_horizontal("comes_back", "is_newcomer", "rejoins", "newly_passes", gains["story"])
        .any()
        .over("SUBSET", "FINDING")
    )

    def tell(items: list[Item], row: dict[str, Any], news: str, **other: str) -> None:
        if row["SUBSET"] == ALL or (row["class"], row["subject"]) not in told:
            told.add((row["class"], row["subject"]))
            note = note_of.get((row["SUBSET"], row["class"])) if "dominant" in (row["CAUTIONS"] or "") else None
            items.append(Item.model_validate(row | other | {"NEWS": news, "CLASS_NOTE": note}))

    def own_title(row: dict[str, Any]) -> str:
        return title_of(run.label(row["PRODUCT"]), row["EVENT"])

    folded: list[Item] = []
    for finding in (
        flagged.filter(has_news).sort(pl.col("SUBSET") != ALL, maintain_order=True).partition_by("SUBSET", "FINDING")
    ):
        lead, newcomers = finding.row(0, named=True), finding.filter("is_newcomer", "has_added")
        if (back := finding.filter("comes_back")).height:
            row = back.row(0, named=True)
            title = row["TITLE"] if row["LEAD"] else own_title(row)
            gained = _gains(back[:1].with_columns(TITLE=pl.lit(title)), "pair", run)
            tell(brief.back, row, _growth(row) if row["is_back"] else gained, TITLE=title)
        elif _is_new(finding):
            if newcomers.height:
                tell(brief.new, lead, _growth(lead))
            without_reports += not newcomers.height
            continue
        elif brief.reports_added is not None and lead["STANDING"] in ("review", "decided"):
            rows = finding.filter(STANDING=lead["STANDING"]).with_columns(pl.col("newly_passes") & _IN_REVIEW)
            members = finding.filter((pl.col("is_newcomer") & pl.col("has_added")) | pl.col("rejoins"))
            if news := _gains(rows, "story", run) if lead["STORY"] == EVENT else _new_members(members):
                tell(brief.stronger, lead, news)
        for row in newcomers.filter("is_grave").unique(_STORY, maintain_order=True).to_dicts():
            tell(folded, row, f"in finding {row['FINDING']}", TITLE=own_title(row))
    brief.new += folded
    brief.stronger.sort(key=lambda item: item.NEWS.startswith(_TAKES_IN))
    if without_reports:
        brief.left_out.append(f"{counted(without_reports, 'new finding')} with no added report")


def _is_new(finding: pl.DataFrame) -> bool:
    """A class's finding of many kinds is new only once, though all its members change."""
    lead = finding.row(0, named=True)
    goes_on = finding.filter(_IN_REVIEW)["was_seen"].any() or (lead["STORY"] != EVENT and lead["kind_was_seen"])
    return bool(lead["is_newcomer"]) and not goes_on


def _growth(row: dict[str, Any]) -> str:
    return f"{counted(row['added'], 'report')} added" if row["added"] and row["added"] < row["N"] else ""


def _gains(rows: pl.DataFrame, whose: str, run: StoredRun) -> str:
    """The supports that the first row's story has gained, and which of the rows now pass the rule."""
    own = rows.filter(pl.col("class", "subject").pipe(lambda keys: pl.all_horizontal(keys == keys.first())))
    gains = (
        [f"is now supported by {listed(names)}"]
        if (names := [one for one in SUPPORTS if own[f"{whose} gains {one}"].any()])
        else []
    )
    if (passing := rows.filter("newly_passes")).height:
        product, event = passing.select("PRODUCT", "EVENT").row(0)
        is_title = title_of(run.label(product), event) == rows["TITLE"][0]
        more = f" and {passing.height - 1:,} more" if passing.height > 1 else ""
        gains.append(
            "passes the rule" + ("" if is_title else f" for {title_of(run.label(product), event, ' with ')}{more}")
        )
    return ", and ".join(gains)


def _new_members(newcomers: pl.DataFrame) -> str:
    terms = newcomers["EVENT"].unique(maintain_order=True).to_list()
    return f"{_TAKES_IN} {listed(terms, _MOST_NAMED)}" if terms else ""


def _rising(run: StoredRun, findings: pl.DataFrame) -> list[Item]:
    """Each story once, under its widest pair. Doubted and non-clinical leads are not told."""
    if not run.has(Table.RISING):
        return []
    rising = with_story_keys(run.codes.of_pairs(run.read_subset(Table.RISING, ALL)), run.codes).filter(run.is_in_focus)
    stories = (
        findings.filter(pl.col("STANDING").is_in(["review", "decided"]))
        .group_by(_STORY)
        .agg(pl.min("FINDING"), pl.max("PRIORITY"))
    )
    rising = rising.join(stories, _STORY, "left").filter(
        pl.col("FINDING").is_not_null() | (pl.col("EVENT_KIND") == TOPIC)
    )
    rising = rising.sort("N", *PAIR_KEYS, descending=True).unique(_STORY, keep="first")
    return [
        Item(
            **row,
            NEWS=(
                f"{row['N_RECENT']:,} of {counted(row['N'], 'report')}, at "
                f"{about(row['RATIO'])} times the earlier share"
            ),
        )
        for row in rising.sort(-pl.col("PRIORITY"), "Q_VALUE", *PAIR_KEYS, nulls_last=True).to_dicts()
    ]


def _watched(new: StoredRun, earlier: Sequence[StoredRun], changes: pl.DataFrame | None) -> Iterator[Item]:
    """Scores drift with every release, so a watched pair is news only when its reports or its place change."""

    def members(run: StoredRun) -> dict[tuple[str, ...], int]:
        rows = run.scan(Table.WATCH).select("WATCH", *KEYS, "N").collect().rows() if run.has(Table.WATCH) else []
        return {row[:-1]: row[-1] for row in rows}

    now, before = members(new), list(map(members, earlier))
    keys = pl.DataFrame(
        [key[1:] for some in (now, *before) for key in some], dict.fromkeys(KEYS, pl.String), orient="row"
    )
    change_of = {} if changes is None else changes.join(keys, KEYS, "semi").rows_by_key(KEYS, named=True, unique=True)
    for key in dict.fromkeys(
        [*now, *(key for key in (before[-1] if before else ()) if all(key in some for some in before))]
    ):
        name, subset, product, _, event, _ = key
        change = change_of.get(key[1:], {})
        n, moved = (
            change.get("N_NEW", now.get(key, 0)),
            any(change.get(part) for part in ("N_ADDED", "N_DELETED", "N_RECODED")),
        )
        news = [f"{change['N_OLD']:,} to {counted(n, 'report')}" if moved else counted(n, "report")]
        news += (
            ["left the list"]
            if key not in now
            else ["new on the list"]
            if before and not any(key in some for some in before)
            else []
        )
        news += {"new": ["now passes the rule"], "gone": ["no longer passes the rule"]}.get(
            change.get("CHANGE", ""), []
        )
        if moved or news[1:] or not before:
            yield Item(
                TITLE=f"[{name}] {title_of(new.label(product), event)}",
                SUBSET=subset,
                PRODUCT=product,
                EVENT=event,
                N=n,
                NEWS=", ".join(news),
            )
    groups = new.codes.events.filter(pl.col("EVENT_KIND").is_in([GROUP, TOPIC]))["EVENT"]
    for name, condition in score_conditions(new.settings, new.score_columns)[1].items():
        unlisted = {text.casefold() for text in condition.texts_compared_with("EVENT")} - {
            key[4].casefold() for key in now if key[0] == name
        }
        for group in groups.filter(groups.str.to_lowercase().is_in(unlisted)):
            n = len(new.cases_with_events((new.codes.events["EVENT"] == group).arg_true().to_list()))
            told = f"0 pairs, and {counted(n, 'report')} in all" if n else "0 reports"
            yield Item(TITLE=f"[{name}] {group}", SUBSET=ALL, PRODUCT="", EVENT=group, N=0, NEWS=told)
