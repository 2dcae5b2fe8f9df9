"""Two sets of cases side by side, for every event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from vaersmine.arrays import Floats, Ints, at_entries, with_entries
from vaersmine.errors import VaersmineError, notice
from vaersmine.methods.two_sides import TwoSides, q_values
from vaersmine.names import quoted
from vaersmine.parallel import in_parallel
from vaersmine.phrases import counted, listed
from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.questions.grouping import number_values, run_strata, with_age_bands
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, ScoredEvents, best_first, with_main_class
from vaersmine.rundir.cases import distinct_in_order


@dataclass(frozen=True)
class Comparison:
    rows: pl.DataFrame
    by: list[str]
    sides: tuple[str, str]  # In words.
    reports: tuple[int, int]
    strata: list[str]


def compare_sets(
    cases: CountedCases, side: CaseSet, versus: CaseSet, fields: list[str], bands: Sequence[float]
) -> Comparison:
    """With `fields`, a comparison within each of their values."""
    own_condition = versus.where.columns if versus.where and versus.where is not side.where else []
    strata, stratum = run_strata(cases.run, without=[*fields, *own_condition])
    sides = (side.describe() + cases.in_the_subset, versus.describe() + cases.in_the_subset)
    rows = _without_shared_reports([cases.rows(side, fields), cases.rows(versus, fields)], sides)
    side_cases, versus_cases = (distinct_in_order(one["case"]).to_numpy() for one in rows)
    if not _share_a_stratum(stratum, side_cases, versus_cases):
        raise VaersmineError(
            f"The {sides[0]} and the {sides[1]} share no stratum of {listed(strata)}, so there is nothing to compare. "
            "Choose sides that overlap in those, or make a run with fewer count.strata."
        )
    events = ScoredEvents(cases.run)
    if fields:
        table = _within_values(events, stratum, rows, with_age_bands(pl.concat(rows).select(fields), bands))
    else:
        table = _compare(events, stratum, side_cases, versus_cases)
    return Comparison(_with_q_values(table), fields, sides, (len(side_cases), len(versus_cases)), strata)


def _without_shared_reports(rows: list[pl.DataFrame], sides: tuple[str, str]) -> list[pl.DataFrame]:
    for found, words in zip(rows, sides, strict=True):
        if found.is_empty():
            raise VaersmineError(f"There are no {words}, so there is nothing to compare.")
    shared = rows[0]["case"].filter(rows[0]["case"].is_in(rows[1]["case"].implode())).unique()
    if shared.is_empty():
        return rows
    notice(f"Left out, as they are on both sides: {counted(len(shared), 'report')}.")
    rows = [found.filter(~pl.col("case").is_in(shared.implode())) for found in rows]
    for found, words in zip(rows, sides, strict=True):
        if found.is_empty():
            raise VaersmineError(f"All the {words} are on the other side too, so there is nothing to compare.")
    return rows


def _share_a_stratum(stratum: Ints, side: Ints, versus: Ints) -> bool:
    return bool(np.isin(stratum[side], stratum[versus], kind="table").any())


def _compare(events: ScoredEvents, stratum: Ints, side: Ints, versus: Ints) -> pl.DataFrame:
    sides = TwoSides(stratum, side, versus)
    on_versus = np.bincount(versus, minlength=len(stratum)).astype(np.int32)
    (event, columns), (n_serious, of_classes) = in_parallel(
        lambda: sides.compare(events.cases),
        lambda: (
            events.cases @ np.bincount(side, events.serious[side], len(stratum)).astype(np.int32),
            events.cases @ with_entries(events.classes, at_entries(events.classes, on_versus)),
        ),
    )
    rows = events.rows(event, columns | {"N_SERIOUS": n_serious[event]})

    def ratio_without(some: Ints, left_out: Ints) -> Floats:
        return sides.prr_without(events.cases[event[some]], left_out)

    # Events that the first side lacks have no ratio that could change.
    shared = sparse.diags_array(columns["N"] > 0, dtype=np.int32) @ of_classes[event]
    return best_first(with_main_class(rows, events, shared, columns["N_VERSUS"].astype(np.int64), ratio_without))


def _with_q_values(rows: pl.DataFrame) -> pl.DataFrame:
    """Every event that could have had enough reports counts as a test, in every value. Fewer would flatter chance."""
    could = (pl.col("N") + pl.col("N_VERSUS") >= FEWEST_REPORTS) & (pl.col("REPORTS") >= FEWEST_REPORTS)
    p = rows.select(pl.when(pl.col("N") >= FEWEST_REPORTS).then("P_VALUE")).to_series().to_numpy()
    q = pl.Series("Q_VALUE", q_values(p, rows.filter(could).height), nan_to_null=True)
    return rows.clone().insert_column(rows.get_column_index("P_VALUE") + 1, q)


def _within_values(events: ScoredEvents, stratum: Ints, rows: list[pl.DataFrame], values: pl.DataFrame) -> pl.DataFrame:
    by, (names, value) = ",".join(values.columns), number_values(values)
    placed = pl.concat(one.select("case", versus=pl.lit(bool(at))) for at, one in enumerate(rows))
    groups = placed.with_columns(value=value).group_by("value")
    sides = groups.agg(side=pl.col("case").filter(~pl.col("versus")), other=pl.col("case").filter("versus"))
    sides = sides.filter(pl.col("side").list.len() > 0, pl.col("other").list.len() > 0).sort("value")
    tables = {}
    for code, side, versus in zip(*sides, strict=True):
        if _share_a_stratum(stratum, side.to_numpy(), versus.to_numpy()):
            table = _compare(events, stratum, *(distinct_in_order(one).to_numpy() for one in (side, versus)))
            tables[names[code]] = table.select(pl.lit(by).alias("BY"), pl.lit(names[code]).alias("VALUE"), pl.all())
    if not tables:
        raise VaersmineError(f"The two sides share no stratum within any value of {by}. Leave out --by.")
    if lacking := [name for name in names if name not in tables]:
        notice(f"One side is empty, or the sides share no stratum, where {by} is {quoted(lacking)}.")
    return pl.concat(tables.values())
