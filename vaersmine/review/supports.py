"""What a product's own reports show of an event: when it begins, after which dose, and in whom.

None of this needs another product to compare with, so a product that fills the data cannot drown it.
"""

import math

import numpy as np
import polars as pl

from vaersmine.arrays import (
    Floats,
    Ints,
    Sparse,
    at_entries,
    count_by,
    count_matrix,
    cross_count,
    entries_at,
    has_any,
    in_chunks,
    row_of_entries,
    with_entries,
)
from vaersmine.columns import ONSETS_STAND_OUT_BELOW, PLAIN_EVENT, TOPIC
from vaersmine.methods import mantel_haenszel
from vaersmine.methods.time_to_onset import LAST_DAY, Window, find_window, onset_test
from vaersmine.methods.two_by_two import Cells
from vaersmine.review.population import Population, count_in_cells
from vaersmine.rundir.cases import FINER_AGE_BANDS, FIRST_DOSE, LATER_DOSE, age_band

LAST_SUPPORT_DAY = 42
LEAST_DOSE_RATIO, LEAST_Z, FEWEST_REPORTS = 2, 3, 10
DOSE_AGE_BANDS = (*FINER_AGE_BANDS, 80)
# A band of age and sex is named where it has this share of the pair's reports, and this many times the usual share.
_SHARE_IN_BAND, _TIMES_AS_USUAL, _FEWEST_IN_BAND = 1 / 3, 3, 5
SEXES = ("F", "M")
_PAIRS_AT_ONCE = 1000


def with_supports(pairs: pl.DataFrame, reports: Sparse, population: Population) -> pl.DataFrame:
    """Add SUPPORTS, the ONSET columns, DOSE_RATIO and the figures behind them. `reports` is pairs × cases.

    A pair that has both supports only among the reports that are `alone` gets its figures from those.
    """
    figures = _dose_figures(pairs, reports, population).hstack(_window_figures(pairs, reports, population))
    figures = figures.with_columns(among_alone=False)
    if (again := (pairs["has_pattern"] & ~figures.select(_HAS_BOTH).to_series()).arg_true()).len():
        alone, some = _reports_alone(population), pairs[again]
        behind = alone.reports_of(some)
        better = _dose_figures(some, behind, alone).hstack(_window_figures(some, behind, alone))
        better = better.with_columns(row=again, among_alone=True)
        figures = figures.with_row_index("row").update(better, "row", include_nulls=True).drop("row")
    supports = pl.concat_str(
        pl.when(pl.col("ONSET_FROM").is_not_null()).then(pl.lit("onset")),
        pl.when("by_dose").then(pl.lit("dose")),
        separator=",",
        ignore_nulls=True,
    )
    return pairs.with_columns(
        *figures.with_columns(SUPPORTS=supports.replace("", None)),
        *_onset_test(pairs, reports, population),
        *_commonest_band(pairs, reports, population),
    )


_HAS_BOTH = pl.col("by_dose") & pl.col("ONSET_FROM").is_not_null()


def find_patterns(population: Population) -> pl.DataFrame:
    """The classes and terms or topics that have both supports among the reports that are `alone`."""
    codes, none = population.codes, np.zeros(0, np.int32)
    if population.doses is None or not {"alone", "onset_days"} <= set(population.fields.columns):
        return codes.named(none, none)
    alone = _reports_alone(population)
    assert alone.doses is not None
    later = with_entries(alone.doses, alone.doses.data // LATER_DOSE)[:, codes.classes]
    counts = cross_count(later, alone.cases.events).tocoo()
    is_tested = (codes.events["EVENT_KIND"].is_in([PLAIN_EVENT, TOPIC]) & codes.events["scored"]).to_numpy()
    enough = (counts.data >= FEWEST_REPORTS) & is_tested[counts.col]
    pairs = codes.named(codes.classes[counts.row[enough]], counts.col[enough]).sort("product", "event")
    pairs = pairs.filter(_dose_figures(pairs, alone.reports_of(pairs), alone)["by_dose"])
    return pairs.filter(_window_figures(pairs, alone.reports_of(pairs), alone)["ONSET_FROM"].is_not_null())


def _reports_alone(population: Population) -> Population:
    is_tested = pl.col("alone") & pl.col("onset_days").is_between(0, LAST_SUPPORT_DAY)
    return population.only(population.fields.select(is_tested).to_series().arg_true().to_numpy())


def _day(population: Population, last: int) -> pl.Expr:
    """The day of onset, where it is known and at most `last`."""
    day = pl.col("onset_days") if "onset_days" in population.fields else pl.lit(None, pl.Int32)
    return pl.when(day.is_between(0, last)).then(day)


def _count_by_day(
    pairs: pl.DataFrame, reports: Sparse, population: Population, days: int, level: pl.Expr, levels: int
) -> tuple[Ints, Ints, Ints]:
    """The pairs that have an onset on these days; and by level and day, their reports and their products' others."""
    cells, onsets = levels * days, population.own_onsets
    if onsets is None:
        cell = population.codes_of(level * days + _day(population, days - 1), cells)
        tested = np.flatnonzero(reports @ (cell < cells).astype(np.int32))
        return tested, *count_in_cells(pairs[tested], reports[tested], population.cases.products, cell, cells)
    first_cell, product = population.codes_of(level, 0) * days, pairs["product"].to_numpy()

    def count(row: Ints, rows: int, case: Ints, day: Ints) -> Sparse:
        known = (day >= 0) & (day < days)
        return count_matrix(row[known], (first_cell[case] + day)[known], np.ones(known.sum(), np.int64), (rows, cells))

    day = entries_at(onsets, reports.indices, at_entries(reports, product)) - 1
    own = count(row_of_entries(reports), pairs.height, reports.indices, day)
    of_products = count(onsets.indices, onsets.shape[1], row_of_entries(onsets), onsets.data - 1)
    tested = np.flatnonzero(has_any(own))
    return tested, own[tested].toarray(), (of_products[product[tested]] - own[tested]).toarray()


def _window_figures(pairs: pl.DataFrame, reports: Sparse, population: Population) -> pl.DataFrame:
    days = LAST_SUPPORT_DAY + 1
    tested, own, others = _count_by_day(pairs, reports, population, days, population.flag("serious"), 2)
    window = Window.none(pairs.height)
    for column, values in zip(window, find_window(own.reshape(-1, 2, days), others.reshape(-1, 2, days)), strict=True):
        column[tested] = values
    names = ("ONSET_FROM", "ONSET_TO", "onsets_inside", "onsets", "onsets_expected")
    return pl.DataFrame(dict(zip(names, window, strict=True))).with_columns(pl.col("^ONSET_.*$").replace(-1, None))


def _dose_figures(pairs: pl.DataFrame, reports: Sparse, population: Population) -> pl.DataFrame:
    """DOSE_RATIO, and whether it is a support."""
    if population.doses is None or pairs.is_empty():
        return pl.select(DOSE_RATIO=pl.repeat(None, pairs.height, dtype=pl.Float64)).with_columns(by_dose=False)
    bands = len(DOSE_AGE_BANDS) + 2  # With one for the unknown ages.
    strata = 2 * (len(SEXES) + 1) * bands
    stratum = (population.flag("serious") * (len(SEXES) + 1) + _sex(population).fill_null(len(SEXES))) * bands
    stratum += _band(population, DOSE_AGE_BANDS).fill_null(bands - 1)
    cell = population.codes_of(pl.when(_day(population, LAST_SUPPORT_DAY).is_not_null()).then(stratum), strata)
    doses, product = population.doses.multiply(population.cases.products).tocsr(), pairs["product"].to_numpy()
    # A cell for each dose, unknown included, and stratum.
    shape = (LATER_DOSE + 1, strata + 1)

    def count(row: Ints, rows: int, dose: Ints, stratum: Ints) -> Ints:
        places = (row * shape[0] + dose) * shape[1] + stratum
        return np.bincount(places, minlength=rows * math.prod(shape)).reshape(rows, *shape)

    of_products = count(doses.indices, doses.shape[1], doses.data, at_entries(doses, cell))

    def figures(some: slice) -> dict[str, Floats]:
        links = reports[some]
        dose = entries_at(doses, links.indices, at_entries(links, product[some]))
        own = count(row_of_entries(links), links.shape[0], dose, cell.take(links.indices))
        cells = Cells(
            *(
                counts[:, which, :strata].T.astype(np.float64)
                for counts in (own, of_products[product[some]] - own)
                for which in (LATER_DOSE, FIRST_DOSE)
            )
        )
        odds_ratio, z = mantel_haenszel.odds_ratio_and_z(cells)
        return {"odds_ratio": odds_ratio, "z": z, "later": cells.a.sum(axis=0)}

    odds_ratio, z, later = in_chunks(pairs.height, figures, _PAIRS_AT_ONCE).values()
    by_dose = (odds_ratio >= LEAST_DOSE_RATIO) & (z >= LEAST_Z) & (later >= FEWEST_REPORTS)
    return pl.DataFrame([pl.Series("DOSE_RATIO", odds_ratio, nan_to_null=True), pl.Series("by_dose", by_dose)])


def _onset_test(pairs: pl.DataFrame, reports: Sparse, population: Population) -> list[pl.Series]:
    days = LAST_DAY + 1
    day, p = population.codes_of(_day(population, LAST_DAY), days), np.full(pairs.height, np.nan)
    tested, own, product_others = _count_by_day(pairs, reports, population, days, pl.lit(0), 1)
    # The event's other reports go by the onset of the report, so the pair's are taken out likewise.
    as_reported = (
        count_in_cells(pairs[tested], reports[tested], population.cases.products, day, days)[0]
        if population.own_onsets is not None
        else own
    )
    of_events = count_by(day, days + 1, population.cases.events)[:days].T.toarray()
    p[tested] = onset_test(own, product_others, of_events[pairs["event"].to_numpy()[tested]] - as_reported).p
    return [pl.Series("ONSET_P", p, nan_to_null=True), pl.Series("onset_stands_out", p < ONSETS_STAND_OUT_BELOW)]


def _commonest_band(pairs: pl.DataFrame, reports: Sparse, population: Population) -> list[pl.Series]:
    """The band of age and sex that stands out, as `len(SEXES)` × age band + sex; its share; and the usual share."""
    bands = len(SEXES) * (len(FINER_AGE_BANDS) + 1)
    cell = population.codes_of(
        (_band(population, FINER_AGE_BANDS) * len(SEXES) + _sex(population)).fill_null(bands), bands
    )
    own, others = count_in_cells(pairs, reports, population.cases.products, cell, bands + 1)
    share, usual = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) for counts in (own, others))
    stands_out = (own >= _FEWEST_IN_BAND) & (share >= _SHARE_IN_BAND) & (share >= _TIMES_AS_USUAL * usual)
    stands_out = stands_out[:, :bands] & others.any(axis=1, keepdims=True)
    band, row = (share[:, :bands] * stands_out).argmax(axis=1), np.arange(pairs.height)
    figures = {
        "band": np.where(stands_out.any(axis=1), band, -1),
        "band_share": share[row, band],
        "band_usual": usual[row, band],
    }
    return [pl.Series(name, values) for name, values in figures.items()]


def _sex(population: Population) -> pl.Expr:
    sex = pl.col("sex").cast(pl.String) if "sex" in population.fields else pl.lit(None, pl.String)
    return sex.replace_strict(SEXES, range(len(SEXES)), default=None, return_dtype=pl.Int32)


def _band(population: Population, bands: tuple[int, ...]) -> pl.Expr:
    return age_band(bands).cast(pl.Int32) if "age" in population.fields else pl.lit(None, pl.Int32)
