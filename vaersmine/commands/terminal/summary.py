"""What a stage prints when it is done."""

import polars as pl

from vaersmine.columns import ALL, NOT_PROOF
from vaersmine.commands.terminal.console import heading, say, show_commands
from vaersmine.commands.terminal.findings import show_findings
from vaersmine.commands.terminal.scores import show_scores
from vaersmine.commands.terminal.tables import figures_of, show_grid
from vaersmine.errors import command
from vaersmine.outputs import wording
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.phrases import counted, listed
from vaersmine.pipeline.running import Run
from vaersmine.rundir import DEFAULT_RUN_DIR
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.manifest import STAGES
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Document, Table

_FINDINGS_SHOWN, _WATCHED_SHOWN, _COMBINATIONS_SHOWN, _NAMES_IN_A_SENTENCE = 5, 12, 5, 8


def show_next_step(stage: str, run: Run) -> None:
    for note in run.manifest.stages()[stage].notes:
        say(note)
    if missing := [name for name in STAGES if name not in run.manifest.stages()]:
        say(f"Next: {command(missing[0], *_place(run)).strip('`')}")


def show_summary(run: Run) -> None:
    stored, lists = read_current(run.path, "report", lambda stored: (stored, SignalLists.read(stored)))
    say(wording.data_sentence(lists.manifest))
    _show_first_findings(stored, lists)
    _show_watch_lists(lists)
    _show_combinations(
        lists.top_interactions, Table.INTERACTIONS, ["ITEM1", "ITEM2", "EVENT"], ["N12", "E12", "INTEB", "INT05"]
    )
    _show_combinations(lists.top_triples, Table.TRIPLES, ["ITEM1", "ITEM2", "ITEM3"], ["N", "E", "EB05", "INTSS"])
    _show_subsets(lists)
    say()
    say(wording.rows_sentence(lists.manifest))
    for sentence in filter(None, [wording.capped_sentence(lists, _NAMES_IN_A_SENTENCE), *lists.manifest.notes()]):
        say(sentence)
    say()
    _show_where_to_go(run, lists)
    say(NOT_PROOF, "bold")


def _show_first_findings(run: StoredRun, lists: SignalLists) -> None:
    heading(wording.findings_sentence(lists))
    in_review = lists.findings.filter(pl.col("STANDING").first().over("SUBSET", "FINDING") == "review", SUBSET=ALL)
    shown = run.findings_in_focus(in_review)
    outside = wording.outside_focus_sentence(in_review.filter("LEAD").height - shown.filter("LEAD").height)
    say(f"{wording.candidates_sentence(lists)} {outside}")
    if not shown.is_empty():
        say()
        show_findings(run, shown, _FINDINGS_SHOWN)


def _show_watch_lists(lists: SignalLists) -> None:
    if lists.watch is None:
        return
    for name in dict.fromkeys([*lists.settings.report.watch, *lists.watch["WATCH"]]):
        rows = lists.watch.filter(WATCH=name)
        heading(f'Watch list "{name}": {counted(rows.height, "pair")}.')
        if not rows.is_empty():
            show_scores(rows, lists.settings.report.rule, _WATCHED_SHOWN, f"All are in {Table.WATCH}.")


def _show_combinations(top: pl.DataFrame | None, table: Table, items: list[str], figures: list[str]) -> None:
    if top is None:
        return
    if top.is_empty():
        heading(f"No {table.name.lower()} have enough reports.")
        return
    heading(f"The strongest {table.name.lower()}, by {figures[-1]}. All are in {table}.")
    rows = top.head(_COMBINATIONS_SHOWN).to_dicts()
    show_grid({item: [row[item] for row in rows] for item in items}, figures_of(rows, figures))


def _show_subsets(lists: SignalLists) -> None:
    record = lists.manifest.counted
    if names := list(lists.settings.count.subsets):
        heading(f"Subsets, side by side in {Table.BY_SUBSET}.")
        rows = [
            {
                "Reports": record.subset(name).reports,
                "Left out as unknown": record.subset(name).condition_unknown,
                "Signals": lists.signals.filter(SUBSET=name).height,
                "To review": lists.findings.filter("LEAD", SUBSET=name, STANDING="review").height,
            }
            for name in names
        ]
        show_grid({"Subset": names}, figures_of(rows, list(rows[0])))
    if periods := record.period_names:
        say()
        say(
            f'{counted(len(periods), "cumulative period")}, named "{periods[0]}" through "{periods[-1]}". '
            f"FIRST_SIGNAL in {Table.SIGNALS} is the first of these in which each pair passed."
        )


def _show_where_to_go(run: Run, lists: SignalLists) -> None:
    main = (Document.PAGE, Document.WORKBOOK, Table.FINDINGS.csv, Table.SIGNALS.csv, Table.SCORES)
    say(f"In {run.path}: {listed([name for name in main if name in lists.manifest.file_names()])}.")
    if not lists.findings.is_empty():
        standing = [] if "review" in lists.findings.filter("LEAD", SUBSET=ALL)["STANDING"] else ["--standing", "all"]
        show_commands([("The findings, each with its reason", ["findings", *standing, *_place(run)])])


def _place(run: Run) -> list[str]:
    return [] if run.path == DEFAULT_RUN_DIR else ["-d", str(run.path)]
