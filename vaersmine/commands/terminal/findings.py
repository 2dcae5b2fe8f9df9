"""Findings for people: each title, with its reason and the pairs that are folded under it."""

from collections.abc import Callable, Sequence

import polars as pl

from vaersmine.commands.terminal.console import say
from vaersmine.outputs.wording import Row, event_name, product_name
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

_MOST_FOLDED = 3


def show_findings(run: StoredRun, findings: pl.DataFrame, most: int, asked: pl.Series | None = None) -> None:
    """The first `most` findings of one subset. The folded pairs that were `asked` for get their reasons too."""
    rows = first_findings(findings.with_columns(asked=False if asked is None else asked), most)

    def label(row: Row) -> str:
        return product_name({**row, "PRODUCT": run.label(row["PRODUCT"])})

    for finding in rows.partition_by("FINDING"):
        lead, *folded = finding.to_dicts()
        marks = [lead["STANDING"]] if lead["STANDING"] != "review" else []
        marks += ["rising"] if finding["RISING"].any() else []
        say(f"{lead['FINDING']}. {lead['TITLE']}" + "".join(f" [{mark}]" for mark in marks), "bold")
        lines = [*_reason(lead), *_companions(lead, [row for row in folded if not row["asked"]], label)]
        for row in (row for row in folded if row["asked"]):
            lines.append(" ".join([f"+ {label(row)} with {event_name(row)}{_standing(row, lead)}:", *_reason(row)]))
        for line in lines:
            say(line, indent=3)
    for note in class_notes(run, rows):
        say(note)


def class_notes(run: StoredRun, findings: pl.DataFrame) -> list[str]:
    """What holds for all the findings of a class, once for each class among these that has it."""
    if not run.has(Table.CLASS_NOTES):
        return []
    marked = findings.filter(pl.col("CAUTIONS").str.contains("dominant"), "LEAD")
    classes = marked.join(run.read(Table.PRODUCTS), ["PRODUCT", "PRODUCT_KIND"])
    return (
        run.read(Table.CLASS_NOTES).join(classes, ["SUBSET", "CLASS"], "semi", maintain_order="left")["NOTE"].to_list()
    )


def first_findings(findings: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """All the rows of the first `most` findings."""
    return findings if most is None else findings.filter(pl.col("LEAD").cum_sum() <= most)


def _reason(row: Row) -> list[str]:
    return [row["WHY"], f"Your note: {row['NOTE']}"] if row["NOTE"] else [row["WHY"]]


def _standing(pair: Row, lead: Row) -> str:
    return "" if pair["STANDING"] == lead["STANDING"] else f" [{pair['STANDING']}]"


def _companions(lead: Row, folded: Sequence[Row], label: Callable[[Row], str]) -> list[str]:
    """The other terms and products, each under the standing of its first pair."""
    lines = []
    for opening, column, built_in, name in (
        ("Other terms", "EVENT", "topic", event_name),
        ("Other products", "PRODUCT", "class", label),
    ):
        others = [row for row in folded if row[column] != lead[column] and row[f"{column}_KIND"] != built_in]
        marks = {name(row): _standing(row, lead) for row in reversed(others)}
        if names := [one + marks[one] for one in dict.fromkeys(map(name, others))]:
            more = f"; and {len(names) - _MOST_FOLDED:,} more" if names[_MOST_FOLDED:] else ""
            lines.append(f"{opening} in this finding: {'; '.join(names[:_MOST_FOLDED])}{more}.")
    return lines
