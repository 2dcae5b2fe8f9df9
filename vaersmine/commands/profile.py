"""profile: the tables, figures and methods of a paper on some products and events."""

from dataclasses import replace
from typing import Annotated, Any

import polars as pl
from typer import Option

from vaersmine.columns import CLASS, NOT_PROOF
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, comma_parts, find_columns, lookup
from vaersmine.commands.selection import describe_events, find_products, find_subset, select_for_products
from vaersmine.commands.terminal.console import heading, say
from vaersmine.commands.terminal.scores import show_scores
from vaersmine.commands.terminal.tables import MORE, print_rows, show_table
from vaersmine.paths import typed_path
from vaersmine.phrases import counted_reports, listed
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.questions.profile.characteristics import FIELD_WORDS
from vaersmine.questions.profile.study import Study, study
from vaersmine.questions.tabulate import PRODUCT
from vaersmine.rundir import PathLike
from vaersmine.rundir.cases import band_in_words
from vaersmine.rundir.reader import StoredRun

_FOLDER_HELP = "Also write the tables, a workbook, figures and methods.md here."
_EVENTS_IN_A_TABLE = 10


@lookup("score")
def profile(
    run: StoredRun,
    *,
    product: options.RequiredProducts,
    event: options.Events = None,
    where: options.FieldCondition = None,
    versus: options.Versus = None,
    by: options.By = None,
    age_bands: options.AgeBands = None,
    output: Annotated[PathLike | None, Option("--output", "-o", metavar="FOLDER", help=_FOLDER_HELP)] = None,
    kind: options.Kind = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
) -> Answer[dict[str, Any]]:
    """The tables of a paper on the reports of some products and events.

    With `where`, the events are scored among the reports that meet it. `limit` and `columns` narrow `events`.
    The folder follows READUS-PV, doi:10.1007/s40264-024-01421-9.

    Returns
    -------
    dict
        `reports`, their number; `onset`; and the rows of `flow`, `characteristics`, `events`, `most_reported` and,
        where they apply, `topics`, `organ_classes`, `subgroups` and `onset_by_event`.

    Examples
    --------
    >>> vaersmine.profile("demo-run", product="quietvax", event="fainting")["reports"]
    88
    """
    cases = CountedCases(run, find_subset(run, subset))
    products, events = select_for_products(run, product, event, kind, cases.reported_pairs())
    chosen, fields = cases.define(products, where), cases.find_fields(comma_parts(by), also=(PRODUCT, CLASS))
    others = replace(chosen, products=find_products(run, as_list(versus))) if as_list(versus) else None
    bands = options.age_bands_of(age_bands, run.settings.count.age_bands)
    found = study(cases, chosen, events, describe_events(events, event), others, fields, bands)
    named_columns = find_columns(columns, found.events.columns)
    shown, remarks = replace(found, events=found.events.select(named_columns or pl.all())[:limit]), []
    if output is not None:
        from vaersmine.questions.profile.folder import write_study

        remarks.append(f"In {output}: {listed(write_study(found, typed_path(output)))}.")
    most = _EVENTS_IN_A_TABLE if limit is None else limit
    return Answer(shown.facts, lambda: _show(found, named_columns, most), remarks, csv_rows=shown.events)


def _show_characteristics(title: str, table: pl.DataFrame) -> None:
    rows = table.filter(pl.col("VALUE") != "false")  # A reader can tell that from its "true".
    if not rows.is_empty():
        heading(title)
        field = (
            pl.when(pl.col("FIELD").is_first_distinct())
            .then(pl.col("FIELD").replace(FIELD_WORDS))
            .otherwise(pl.lit(""))
        )
        values = pl.Series("VALUE", map(band_in_words, rows["VALUE"].replace("true", "yes")))
        show_table(rows.with_columns(field, values), rows.columns, optional=["N_SERIOUS", "N_NOT_SERIOUS"])


def _show(found: Study, columns: list[str] | None, most: int) -> None:
    say(counted_reports(found.reports, found.title), "bold")
    if found.versus:
        say(f"Versus {counted_reports(found.versus[1], found.versus[0])}.{found.overlap}")
    heading("From the input to these reports")
    show_table(found.flow, found.flow.columns)
    _show_characteristics("Whom they describe", found.with_shares)
    tables = found.further_tables
    if "subgroups" in tables:
        _show_characteristics("Subgroups", tables["subgroups"])
    for name in ("most_reported", "organ_classes" if "organ_classes" in tables else "topics"):
        if name in tables and (reported := tables[name].filter(pl.col("N") > 0)).height:
            heading(name.replace("_", " ").capitalize())
            print_rows(reported.drop("REPORTS"), most)
    heading("Events, scored among the reports that meet the condition" if found.chosen.where else "Events")
    if columns:
        print_rows(found.events, most, columns)
    else:
        show_scores(found.events, found.run.settings.report.rule, most, MORE)
    heading("Onset")
    say(found.onset.sentence())
    if "onset_by_event" in tables:
        print_rows(tables["onset_by_event"], most, ["EVENT", "n", "median", "quartile_1", "quartile_3", "weibull_fits"])
    say()
    say(NOT_PROOF)
