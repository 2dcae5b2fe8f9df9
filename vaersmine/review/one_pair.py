"""What the findings say, or would say, of any one pair."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from vaersmine.columns import FINDING_COLUMNS, KEYS, SUPPORTS
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

if TYPE_CHECKING:
    from vaersmine.review.unlisted_pair import Tables


def judge_pair(run: StoredRun, scores: Mapping[str, Any]) -> dict[str, Any]:
    """The pair's findings columns, with `views`, `checks`, and the sentences `onset` and `dose`. Nothing is written.

    `scores` is the pair's row of the scores. FINDING, LEAD and STANDING are null unless the findings have the pair.
    Each of `checks` has CHECK, QUESTION, SENTENCE and a VERDICT: doubt, caution, clear or not run.
    """
    finding, views, verdicts, checks = _as_stored(run, scores) or _afresh(run, scores)
    told = checks.join(verdicts.drop(KEYS), on="CHECK", how="left", maintain_order="left").select(
        "CHECK",
        "QUESTION",
        VERDICT=pl.coalesce("VERDICT", pl.when(pl.col("NOT_RUN").is_null()).then(pl.lit("clear")), pl.lit("not run")),
        SENTENCE=pl.coalesce("SENTENCE", "NOT_RUN"),
    )
    return {
        **dict.fromkeys(FINDING_COLUMNS),
        **next(finding.select("PASSES", *FINDING_COLUMNS).iter_rows(named=True), {}),
        "views": views.drop(KEYS).to_dicts(),
        "checks": told.to_dicts(),
        **{name: next(iter(verdicts.filter(CHECK=name)["SENTENCE"]), None) for name in SUPPORTS},
    }


def _as_stored(run: StoredRun, scores: Mapping[str, Any]) -> "Tables | None":
    if not run.has(Table.FINDINGS):
        return None
    tables = (Table.FINDINGS, Table.FINDING_VIEWS, Table.FINDING_CHECKS)
    finding, views, verdicts = (
        run.scan(table).filter(**{key: scores[key] for key in KEYS}).collect() for table in tables
    )
    return None if finding.is_empty() else (finding, views, verdicts, run.read(Table.CHECKS))


def _afresh(run: StoredRun, scores: Mapping[str, Any]) -> "Tables":
    # The statistics take longer to load than a stored pair takes to explain.
    from vaersmine.review.unlisted_pair import judge_afresh

    return judge_afresh(run, scores)
