"""What changed between two runs, and how much of it is new data, a rewritten past or other settings."""

import polars as pl

from vaersmine.arrays import cross_count
from vaersmine.columns import DIFF_COLUMNS, DIFF_SCORES, KEYS, PAIR_KEYS, STRENGTH_COLUMNS
from vaersmine.methods.score_rows import with_subset
from vaersmine.phrases import counted, listed, setting_value
from vaersmine.rundir.cases import STARTS_A_CASE, is_member
from vaersmine.rundir.decisions_file import decisions_digest
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import PATH_KEYS

# Every release drops a few reports as duplicates. More than this share of a year is worth a look.
_MANY_LOST, _FEWEST_LOST = 0.02, 10
_MOST_NAMED = 12


def loss_notes(old: StoredRun, new: StoredRun) -> list[str]:
    parts = _losses_by_part(old, new)
    lacking = (pl.col("lost") == pl.col("had")) | _is_many("lost", of="had")
    # In a part that is named as lacking reports, only a further fall is news.
    fallen = pl.when(lacking).then(_is_many("left_out", of="counted")).otherwise(_is_many("uncounted", of="counted"))
    notes = []
    if not (named := parts.filter(lacking)).is_empty():
        notes.append(_lacking_note(named, int(parts["lost"].sum()), old, new))
    if not (named := parts.filter(fallen)).is_empty():
        notes.append(_uncounted_note(named, old, new))
    return notes


def case_ids(run: StoredRun, table: Table, like: StoredRun) -> pl.Series:
    """The IDs in one run's table, in the type that another run's have. One source's may be text, and another's not."""
    ids = pl.col("VAERS_ID").cast(like.report_fields["VAERS_ID"], strict=False).drop_nulls()
    return run.scan(table).select(ids).collect().to_series()


def _losses_by_part(old: StoredRun, new: StoredRun) -> pl.DataFrame:
    def among(run: StoredRun, table: Table) -> pl.Expr:
        return pl.col("VAERS_ID").is_in(case_ids(run, table, like=old).implode())

    cases = old.scan(Table.REPORTS).filter(STARTS_A_CASE)
    flags = cases.select(
        part=_part(old),
        had=True,
        lost=~among(new, Table.REPORTS),
        counted=among(old, Table.CASES),
        counted_now=among(new, Table.CASES),
    ).with_columns(uncounted=pl.col("counted") & ~pl.col("counted_now"))
    flags = flags.with_columns(left_out=pl.col("uncounted") & ~pl.col("lost"))
    return flags.group_by("part").agg(pl.all().sum()).sort("part").collect()


def _part(run: StoredRun) -> pl.Expr:
    """A report's year. Foreign reports come in a file of their own, so they are a part of their own."""
    year = pl.col("year").cast(pl.String).fill_null("the reports without a date")
    part = year if "year" in run.report_fields else pl.lit("the input")
    is_foreign = ~pl.col("domestic") if "domestic" in run.report_fields else pl.lit(False)
    return pl.when(is_foreign).then(pl.lit("the foreign reports")).otherwise(part)


def _is_many(column: str, of: str) -> pl.Expr:
    return (pl.col(column) > _MANY_LOST * pl.col(of)) & (pl.col(column) >= _FEWEST_LOST)


def _lacking_note(parts: pl.DataFrame, lost: int, old: StoredRun, new: StoredRun) -> str:
    whole = parts.filter(pl.col("lost") == pl.col("had"))["part"].to_list()
    what = [f"all of {listed(whole)}"] if whole else []
    what += [f"{n:,} of {had:,} from {part}" for part, had, n in parts["part", "had", "lost"].iter_rows() if n < had]
    files = sorted(old.manifest.ingested.content.keys() - new.manifest.ingested.content.keys())
    return (
        f"The new input lacks {counted(lost, 'report')} that the old one had: {listed(what, _MOST_NAMED)}. "
        + (f"It has no {listed(files, 3)}. " if files else "")
        + "Check that the download is complete."
    )


def _uncounted_note(parts: pl.DataFrame, old: StoredRun, new: StoredRun) -> str:
    what = [f"{n:,} of {had:,} from {part}" for part, had, n in parts["part", "counted", "uncounted"].iter_rows()]
    before, now = (run.manifest.counted.whole.reports for run in (old, new))
    return (
        f"Reports that were counted no longer are: {listed(what, _MOST_NAMED)}. Counted reports went from {before:,} "
        f"to {now:,}. Unless the settings leave them out, check that the download has their products and terms."
    )


def comparability_notes(old: StoredRun, new: StoredRun) -> list[str]:
    """Sentences on lost reports, the likeliest mistake, then on changes of settings and of version."""
    notes = loss_notes(old, new)
    changes = _changed_settings(old, new)
    # Reviewers add decisions every week, so those are named only where nothing else can explain the run.
    if _decisions_changed(old, new) and _same_input(old, new):
        changes.append("the decisions (report.decisions)")
    if changes:
        notes.append(f"The settings changed, so differences may not be news in the data: {'; '.join(changes)}.")
    before, after = _version(old), _version(new)
    if before != after:
        cause = "nothing else did" if same_question(old, new) else "a method may have changed with it"
        notes.append(f"vaersmine changed from version {before} to {after}, and {cause}: see CHANGELOG.md.")
    return notes


def same_question(old: StoredRun, new: StoredRun) -> bool:
    """Whether two runs had the same input and settings, so that only the program can have made them differ."""
    return _same_input(old, new) and not _changed_settings(old, new) and not _decisions_changed(old, new)


def _same_input(old: StoredRun, new: StoredRun) -> bool:
    return sorted(old.manifest.ingested.content.values()) == sorted(new.manifest.ingested.content.values())


def _decisions_changed(old: StoredRun, new: StoredRun) -> bool:
    return decisions_digest(old.manifest) != decisions_digest(new.manifest)


def _changed_settings(old: StoredRun, new: StoredRun) -> list[str]:
    changes = [
        f"{key} from {setting_value(before)} to {setting_value(after)}"
        for key, (before, after) in new.settings.changes_from(old.settings).items()
        if key not in PATH_KEYS
    ]
    if _dictionary(old) != _dictionary(new):
        versions = (run.manifest.ingested.meddra for run in (old, new))
        changes.append(
            "the dictionary (ingest.meddra) from "
            + " to ".join(f"version {v.version}" if v else "none" for v in versions)
        )
    return changes


def _dictionary(run: StoredRun) -> dict[str, str]:
    return {name: digest for name, digest in run.manifest.ingested.content.items() if name.endswith(".asc")}


def _version(run: StoredRun) -> str:
    """The version that made the scores, which a later one may have reused."""
    return run.manifest.stages()["score"].program_version


def pair_changes(old: StoredRun, new: StoredRun) -> pl.DataFrame:
    """Every pair of either run, periods aside."""
    before, after = _side(old, new, "OLD"), _side(new, old, "NEW")
    in_both = {subset.name for subset in old.manifest.counted.subsets} & {s.name for s in new.manifest.counted.subsets}
    pairs = before.join(after, on=KEYS, how="full", coalesce=True).with_columns(
        pl.col("N_OLD", "N_NEW", "own_OLD", "own_NEW").fill_null(0),
        CHANGE=_change("signal"),
        RGPS_ONLY_CHANGE=_change("rgps_only"),
    )
    parts = {
        "N_ADDED": pl.col("own_NEW"),
        "N_DELETED": -pl.col("own_OLD"),
        "N_RECODED": (pl.col("N_NEW") - pl.col("own_NEW")) - (pl.col("N_OLD") - pl.col("own_OLD")),
    }
    # A subset that only one run has was not recoded into being, so its N is not split.
    pairs = pairs.with_columns(
        **{name: pl.when(pl.col("SUBSET").is_in(in_both)).then(part) for name, part in parts.items()}
    )
    figures = [name for figure in DIFF_SCORES for age in ("OLD", "NEW") if (name := f"{figure}_{age}") in pairs.columns]
    strength = next(name for name in STRENGTH_COLUMNS if {f"{name}_OLD", f"{name}_NEW"} <= set(figures))
    order = [
        pl.col("CHANGE").cast(pl.Enum(["new", "gone", "continuing"])),
        -pl.coalesce(f"{strength}_NEW", f"{strength}_OLD"),
    ]
    return pairs.sort(*order, *KEYS, nulls_last=True).select(*KEYS, *DIFF_COLUMNS, *figures)


def _side(run: StoredRun, other: StoredRun, age: str) -> pl.DataFrame:
    scores = run.scan(Table.SCORES).filter(~pl.col("SUBSET").is_in(run.manifest.counted.period_names))
    side = scores.select(*KEYS, "N", pl.selectors.by_name(DIFF_SCORES, require_all=False))
    side = side.join(_only_here(run, other).lazy(), on=KEYS, how="left")
    for flag, name in (("signal", Table.SIGNALS), ("rgps_only", Table.RGPS_ONLY)):
        listed = run.scan(name) if run.has(name) else scores.clear()
        side = side.join(listed.select(KEYS).with_columns(pl.lit(True).alias(flag)), on=KEYS, how="left")
    return side.select(*KEYS, pl.exclude(KEYS).name.suffix(f"_{age}")).collect()


def _only_here(run: StoredRun, other: StoredRun) -> pl.DataFrame:
    """For each pair, its reports that the other run does not count at all."""
    codes = run.codes
    other_ids = case_ids(other, Table.CASES, like=run)
    cases = run.cases().where(~pl.col("VAERS_ID").is_in(other_ids.implode()))
    tables = []
    for subset in run.manifest.counted.subsets:
        if not subset.period_end:
            members = cases.where(is_member(subset))
            n = cross_count(members.products, members.events).tocoo()
            names = codes.named(n.row, n.col).select(PAIR_KEYS)
            tables.append(with_subset(names.with_columns(own=n.data), subset.name))
    return pl.concat(tables)


def _change(flag: str) -> pl.Expr:
    was, is_now = pl.col(f"{flag}_OLD").fill_null(False), pl.col(f"{flag}_NEW").fill_null(False)
    return (
        pl.when(was & is_now).then(pl.lit("continuing")).when(is_now).then(pl.lit("new")).when(was).then(pl.lit("gone"))
    )
