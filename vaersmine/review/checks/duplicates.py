"""duplicates: one case reported several times."""

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, incidence
from vaersmine.review.checks.interface import Check, Evidence, Outcome, judge_without, of_the_reports


def count_repeats(evidence: Evidence) -> Ints:
    """Of each pair's reports, those that tell of the same case as an earlier one of them."""
    earliest = pl.coalesce("duplicate_of", "VAERS_ID")
    linked = (
        evidence.fields.select("duplicate_of", "VAERS_ID")
        .with_row_index("row")
        .filter(earliest.is_in(pl.col("duplicate_of").drop_nulls().implode()))
        .select("row", case=earliest.rank("dense") - 1)
    )
    same_case = incidence(linked["row"].to_numpy(), linked["case"].to_numpy(), (evidence.fields.height, linked.height))
    reports_by_case = evidence.reports @ same_case
    repeats: Ints = reports_by_case.sum(axis=1) - np.diff(reports_by_case.indptr)
    return repeats


def _judge(evidence: Evidence) -> Outcome:
    repeats = count_repeats(evidence)

    def describe(pair: int, n: int) -> str:
        verb = "repeats" if repeats[pair] == 1 else "repeat"
        return f"{of_the_reports(repeats[pair], n)} probably {verb} the case of another"

    return judge_without(evidence, repeats, describe)


CHECK = Check("duplicates", "Do many of the reports probably tell of the same case?", ("duplicate_of",), _judge)
