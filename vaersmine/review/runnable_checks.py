"""Which checks a run has the means for."""

import polars as pl

from vaersmine.review.checks import CHECKS
from vaersmine.review.checks.interface import Check
from vaersmine.rundir.reader import StoredRun, has_narratives, knows_field
from vaersmine.sources import source_named

_LACKS = {
    "narrative": "there are no narratives",
    "targets": "it is not known what the products prevent",
    "ERAM": "RGPS is not among the methods",
    "duplicate_of": "none were looked for when the reports were read",
    "delay_days": "the reports lack the dates for it",
}


def runnable_checks(run: StoredRun) -> list[Check]:
    not_run = checks_table(run)["NOT_RUN"]
    return [check for check, reason in zip(CHECKS, not_run, strict=True) if reason is None]


def checks_table(run: StoredRun) -> pl.DataFrame:
    """CHECK, QUESTION, and NOT_RUN: null, or the reason."""
    needs = {need for check in CHECKS for need in check.needs}
    # Where no report has a `duplicate_of`, that is an answer.
    available = {*run.score_columns, *({"duplicate_of"} & set(run.report_fields))}
    available |= {name for name in needs - available if knows_field(run, name)}
    available |= {"targets"} if source_named(run.manifest.ingested.source).knows_targets else set()
    available |= {"narrative"} if has_narratives(run) else set()

    def reason(check: Check) -> str | None:
        lacking = (need for need in check.needs if need not in available)
        return next((_LACKS.get(need, f'no report has the field "{need}"') for need in lacking), None)

    rows = [(check.name, check.question, reason(check)) for check in CHECKS]
    return pl.DataFrame(rows, dict.fromkeys(("CHECK", "QUESTION", "NOT_RUN"), pl.String), orient="row")
