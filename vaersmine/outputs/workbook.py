"""signals.xlsx: the findings and each list, then the run's description, its settings and the columns' meanings."""

from collections.abc import Iterator

import polars as pl

from vaersmine import columns
from vaersmine.columns import ALL
from vaersmine.methods import methods_named
from vaersmine.methods.rgps import RGPS_ONLY_RULE
from vaersmine.outputs import wording
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.outputs.wording import input_files, shown_settings
from vaersmine.outputs.worksheets import Sheet, WorkbookWriter
from vaersmine.phrases import counted, listed
from vaersmine.rundir.table_names import Table

# Excel holds more, but nobody reads them there, and the file should stay small enough to send.
MOST_SIGNALS, MOST_OTHER_ROWS = 10_000, 2_500

_PAIR_MEANINGS = columns.SCORE_COLUMNS | columns.LIST_COLUMNS | columns.JUDGEMENT_COLUMNS | columns.FINDING_COLUMNS
_FIRST_OF_A_FINDING = (
    "FINDING",
    "TITLE",
    "PRODUCT",
    "EVENT",
    "WHY",
    "STANDING",
    "DOUBTS",
    "CAUTIONS",
    "DECISION",
    "NOTE",
)
# The columns on which a judgement shows, with its sign and its style.
_MARKS = {"PRR_B": ("†", "few", "FEW_COMPARISONS"), "EB05_YEAR": ("‡", "year", "GOES_WITH_YEAR")}
_HOW_TO_DECIDE = (
    "Fill in DECISION and NOTE on the sheet Findings, save the workbook under another name, and give that as "
    "report.decisions. Later runs then set aside the pairs that are known or refuted, and watch those to monitor."
)


def make_workbook(signal_lists: SignalLists) -> bytes:
    lists = list(list_sheets(signal_lists))
    meanings = [(sheet.name, name, sheet.meanings[name]) for sheet in lists for name in sheet.rows.columns]
    writer = WorkbookWriter("Findings and signals")
    for sheet in lists:
        writer.add_list(sheet)
    writer.add_prose("About", ["Topic", "Text"], list(_about(signal_lists, lists)))
    writer.add_prose("Settings", ["Setting", "Value"], list(shown_settings(signal_lists.settings).items()))
    writer.add_prose("Columns", ["Column", "Meaning", "Sheets"], _each_meaning_once(meanings))
    return writer.finish()


def list_sheets(signal_lists: SignalLists) -> Iterator[Sheet]:
    yield _findings_sheet(signal_lists)
    signals, notes = _capped(signal_lists.signals, MOST_SIGNALS, Table.SIGNALS, _subset_precedence(signal_lists))
    if signal_lists.whole_signals.is_empty():
        notes.insert(0, wording.signals_sentence(signal_lists))
    yield _score_sheet("Signals", signals, notes)
    if signal_lists.rgps_only is not None:
        rows, notes = _capped(signal_lists.rgps_only, MOST_OTHER_ROWS, Table.RGPS_ONLY, pl.col("SUBSET") != ALL)
        none = [f"No pair has {RGPS_ONLY_RULE}."] if rows.is_empty() else []
        yield _score_sheet("RGPS only", rows, none + notes)
    if signal_lists.watch is not None:
        in_turn = pl.int_range(pl.len()).over("WATCH")
        rows, notes = _capped(signal_lists.watch, MOST_OTHER_ROWS, Table.WATCH, in_turn)
        filled = set(signal_lists.watch["WATCH"].unique())
        none = [
            f'No pair is on the watch list "{name}".'
            for name in signal_lists.settings.report.watch
            if name not in filled
        ]
        yield _score_sheet("Watch lists", rows, none + notes)
    if signal_lists.by_subset is not None:
        rows, notes = _capped(signal_lists.by_subset, MOST_SIGNALS, Table.BY_SUBSET)
        strength, subsets = columns.strength_column(signals.columns), [ALL, *signal_lists.settings.count.subsets]
        meanings = {f"{strength}_{name}": f'{strength} in the subset "{name}"; empty where N is 0' for name in subsets}
        none = ["No pair passes the rule in any subset."] if rows.is_empty() else []
        yield Sheet("By subset", rows, columns.KEY_COLUMNS | meanings, none + notes)
    for name, top, described, file in (
        ("Interactions", signal_lists.top_interactions, columns.INTERACTION_COLUMNS, Table.INTERACTIONS),
        ("Triples", signal_lists.top_triples, columns.TRIPLE_COLUMNS, Table.TRIPLES),
    ):
        if top is not None:
            some = f"The strongest {top.height:,} of the whole. All are in {file}."
            yield Sheet(name, top, described, [some if top.height else f"No {name.lower()} have enough reports."])


def _subset_precedence(signal_lists: SignalLists) -> pl.Expr:
    """The whole, then the named subsets, then the periods, which repeat each other."""
    subset = pl.col("SUBSET")
    return (subset != ALL).cast(pl.Int8) + subset.is_in(signal_lists.manifest.counted.period_names).cast(pl.Int8)


def _capped(
    rows: pl.DataFrame, most: int, file: str, precedence: pl.Expr | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """The rows that come first by `precedence`, in their old order, and a note on the rest."""
    if rows.height <= most:
        return rows, []
    kept = rows.head(most) if precedence is None else rows.filter(precedence.rank("ordinal") <= most)
    return kept, [f"{counted(rows.height - most, 'row')} left out of this sheet. All {rows.height:,} are in {file}."]


def _findings_sheet(signal_lists: SignalLists) -> Sheet:
    """A copy with DECISION filled in serves as report.decisions, so the columns keep their names."""
    findings, notes = _capped(signal_lists.findings, MOST_SIGNALS, Table.FINDINGS, _finding_precedence())
    if findings.is_empty():
        notes.append(wording.candidates_sentence(signal_lists))
    first = [*(["SUBSET"] if signal_lists.settings.count.subsets else []), *_FIRST_OF_A_FINDING]
    return Sheet(
        "Findings",
        findings.select(*first, pl.exclude(first)),
        _PAIR_MEANINGS,
        notes,
        marks={
            "FINDING": {"rank": findings["LEAD"], "folded": ~findings["LEAD"]},
            "WHY": {"text": ~findings["LEAD"]},  # On one line, so that the next finding stays in sight.
            **{name: {"lead": findings["LEAD"]} for name in ("TITLE", "PRODUCT", "EVENT")},
        },
        wrapped={"TITLE": 34, "PRODUCT": 38, "EVENT": 30, "WHY": 70, "NOTE": 30},
        printed=len(first),
        choices={"DECISION": columns.DECISIONS},
    )


def _finding_precedence() -> pl.Expr:
    """The subsets take turns, so that the whole's last candidates do not crowd out a subset's first."""
    return pl.int_range(pl.len()).over("SUBSET")


def _score_sheet(name: str, rows: pl.DataFrame, notes: list[str]) -> Sheet:
    marks = {column: {style: rows[judgement]} for column, (_, style, judgement) in _MARKS.items()}
    return Sheet(name, _b_beside_eram(rows.drop(*columns.JUDGEMENT_COLUMNS)), _PAIR_MEANINGS, notes, marks)


def _b_beside_eram(rows: pl.DataFrame) -> pl.DataFrame:
    """Move PRR_B next to ERAM, whose limits are too narrow where it is small."""
    if "ERAM" not in rows.columns:
        return rows
    order = [name for name in rows.columns if name != "PRR_B"]
    order.insert(order.index("ERAM") + 1, "PRR_B")
    return rows[order]


def _about(signal_lists: SignalLists, lists: list[Sheet]) -> Iterator[tuple[str, str]]:
    manifest = signal_lists.manifest
    yield "Read first", columns.NOT_PROOF
    yield "Data", wording.data_sentence(manifest)
    yield "Input", wording.rows_sentence(manifest)
    yield "Findings", f"{wording.findings_sentence(signal_lists)} {wording.candidates_sentence(signal_lists)}"
    yield from ((f"Standing: {name}", f"{meaning}.") for name, meaning in columns.STANDINGS.items())
    yield from ((f"Check: {row['CHECK']}", row["QUESTION"]) for row in signal_lists.checks.iter_rows(named=True))
    yield from (("Dominant", note) for note in signal_lists.class_notes.filter(SUBSET=ALL)["NOTE"])
    yield "Decisions", _HOW_TO_DECIDE
    for method in methods_named(signal_lists.settings.score.methods):
        yield method.label, " ".join([method.reading, *method.caveats])
    for caveat in filter(None, [wording.year_sentence(signal_lists), wording.capped_sentence(signal_lists, 20)]):
        yield "Caveat", caveat
    for column, (sign, _, judgement) in _MARKS.items():
        if any(column in sheet.marks and column in sheet.rows.columns for sheet in lists):
            yield f"{sign} on {column}", f"{columns.JUDGEMENT_COLUMNS[judgement]}."
    for name, condition in signal_lists.settings.count.subsets.items():
        yield f"Subset {name}", f"{counted(manifest.counted.subset(name).reports, 'report')} where {condition}"
    for name, condition in signal_lists.settings.report.watch.items():
        yield f"Watch list {name}", f"Pairs where {condition}"
    yield from ((f"Sheet {sheet.name}", note) for sheet in lists for note in sheet.notes)
    yield from (("Note", note) for note in manifest.notes())
    yield from (("Warning", warning) for warning in manifest.shareable_warnings())
    yield "Input files", listed(input_files(manifest), 20)
    yield "Made by", f"{manifest.program} {manifest.program_version}"


def _each_meaning_once(meanings: list[tuple[str, str, str]]) -> list[tuple[str, ...]]:
    sheets: dict[tuple[str, str], list[str]] = {}
    for sheet, name, meaning in meanings:
        sheets.setdefault((name, meaning), []).append(sheet)
    return [(*column, ", ".join(names)) for column, names in sheets.items()]
