"""Folding a subset's candidates into findings: which pairs tell one story, and which of them leads it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vaersmine.arrays import Flags, Ints, Sparse, with_entries
from vaersmine.columns import PLAIN_EVENT, STANDINGS
from vaersmine.compiled import Lists, compiled
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.review.stories import EVENT, MINOR, SERIOUS


def fold_into_findings(pairs: pl.DataFrame, reports: Sparse) -> pl.DataFrame:
    """The pairs in the order of their findings, with FINDING, LEAD and STORY. `reports` has a row for each pair."""
    standing = pl.col("STANDING").cast(pl.Enum(list(STANDINGS)))
    order = pairs.sort(standing, pl.col("TERM_KIND") != "clinical", -pl.col("PRIORITY"), -pl.col("N"), "pair")
    order = order.with_columns(decided=pl.col("STANDING") == "decided").with_columns(kind=_kind_of_many(order))
    lead, gathers = _leads(order, reports)
    is_lead = lead == np.arange(len(lead))
    folded = order.with_columns(FINDING=is_lead.cumsum(dtype=np.int64)[lead], LEAD=is_lead, gathers=gathers[lead])
    is_many = pl.col("gathers") & (pl.n_unique("subject") > 1)
    story = pl.when(is_many).then(pl.first("kind")).otherwise(pl.lit(EVENT)).over("FINDING")
    return folded.with_columns(STORY=story).sort("FINDING", maintain_order=True)


def _kind_of_many(pairs: pl.DataFrame) -> pl.Expr:
    """The finding of many kinds that a pair may join, if any."""
    n, serious, diagnosis = pl.col("N"), pl.col("N_SERIOUS"), pl.col("diagnosis")
    is_left = (pl.col("STANDING") == "review") & (pl.col("EVENT_KIND") == PLAIN_EVENT) & pl.col("topic").is_null()
    dominant, unsupported = pl.col("CAUTIONS").str.contains("dominant").fill_null(False), pl.col("SUPPORTS").is_null()
    fails = ~pl.col("holds_by_serious") if "holds_by_serious" in pairs else pl.lit(False)
    is_broad = is_left & (3 * serious >= n) & unsupported & (fails | dominant)
    score = pl.col("serious_score")
    stands_out = diagnosis & (score > SIGNAL_LEVEL) & (score > 2 * score.filter(is_broad).median().over("class"))
    is_minor = is_left & ~diagnosis & ((5 * serious < n) | ((3 * serious < n) & dominant & unsupported))
    return pl.when(is_broad & ~stands_out).then(pl.lit(SERIOUS)).when(is_minor).then(pl.lit(MINOR))


class _Pairs(NamedTuple):
    """The pairs in order. The first four number the distinct values from 1, and `many` is 0 for no kind of many."""

    of_class: Ints
    subject: Ints
    story: Ints
    many: Ints
    n: Ints
    in_topic: Flags
    diagnosis: Flags
    grave: Flags  # A reviewer must not have to look for one of these under a symptom.
    decided: Flags


def _leads(pairs: pl.DataFrame, reports: Sparse) -> tuple[Ints, Flags]:
    """The row that leads each pair's finding, and whether a row leads one of many kinds."""

    def numbered(*columns: str) -> pl.Expr:
        return pl.struct(columns).rank("dense").cast(pl.Int64)

    is_grave = pl.col("diagnosis") & (2 * pl.col("N_SERIOUS") >= pl.col("N")) & (pl.col("STANDING") == "review")
    columns = pairs.select(
        of_class=numbered("class"),
        subject=numbered("subject"),
        story=numbered("class", "subject", "decided"),
        many=numbered("class", "kind") * pl.col("kind").is_not_null(),
        n=pl.col("N").cast(pl.Int64),
        in_topic=pl.col("topic").is_not_null(),
        diagnosis="diagnosis",
        grave=is_grave.fill_null(False),
        decided="decided",
    )
    in_order = with_entries(reports, np.ones(reports.nnz, np.int8))[pairs["pair"].to_numpy()]
    cases, pairs_of_case = (Lists.of(matrix.indptr, matrix.indices) for matrix in (in_order, in_order.T.tocsr()))
    return _go_down(_Pairs(*(column.to_numpy(writable=True) for column in columns)), cases, pairs_of_case)


@compiled
def _go_down(pairs: _Pairs, cases: Lists, pairs_of_case: Lists) -> tuple[Ints, Flags]:
    """A later pair can join a finding through any of its anchors: its lead, and the other pairs of the lead's story."""
    size = len(pairs.n)
    lead, lead_of_story, lead_of_many = np.full(size, -1), np.full(size + 1, -1), np.full(size + 1, -1)
    is_anchor, gathers = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    shared, met = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for row in range(size):
        story, many = pairs.story[row], pairs.many[row]
        if lead_of_story[story] < 0:
            first = row
            for above in met[: _count_shared(row, cases, pairs_of_case, shared, met)]:
                if is_anchor[above] and _may_join(pairs, row, above, shared[above]):
                    first = min(first, lead[above])
                shared[above] = 0
            if first == row and many:
                lead_of_many[many] = row if lead_of_many[many] < 0 else lead_of_many[many]
                first, gathers[row] = lead_of_many[many], True
            lead_of_story[story] = first
        lead[row] = lead_of_story[story]
        is_anchor[row] = pairs.story[lead[row]] == story and not gathers[lead[row]]
    return lead, gathers


@compiled
def _count_shared(row: int, cases: Lists, pairs_of_case: Lists, shared: Ints, met: Ints) -> int:
    """Fill in the reports that each earlier pair has `shared` with this one. Returns how many pairs it has `met`."""
    found = 0
    for case in cases.items[cases.starts[row] : cases.starts[row + 1]]:
        for at in range(pairs_of_case.starts[case], pairs_of_case.starts[case + 1]):
            above = pairs_of_case.items[at]
            if above == row:
                break
            met[found] = above
            found += shared[above] == 0
            shared[above] += 1
    return found


@compiled
def _may_join(pairs: _Pairs, i: int, j: int, shared: int) -> bool:
    """Whether pair i may join the earlier pair j, with which it shares so many reports."""
    n, diagnosis = pairs.n, pairs.diagnosis
    if pairs.decided[i] != pairs.decided[j] or (pairs.grave[i] and not diagnosis[j]):
        return False
    of_own_class = pairs.of_class[i] == pairs.of_class[j] and not pairs.in_topic[i]
    if (of_own_class or pairs.subject[i] == pairs.subject[j]) and 2 * shared >= n[i]:
        return True
    # A symptom also goes with a diagnosis if half of that one's reports have it, and are a good part of its own.
    return bool(of_own_class and diagnosis[j] and not diagnosis[i] and 2 * shared >= n[j] and 5 * shared >= n[i])
