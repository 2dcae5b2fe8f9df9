"""What a product's own reports show of an event: when it begins, after which dose, and in whom.

None of this needs another product to compare with, so a product that fills the data cannot drown it.
"""

import numpy as np
import polars as pl

from vaersmine.arrays import Columns, Ints, count_by
from vaersmine.columns import ONSETS_STAND_OUT_BELOW, PLAIN_EVENT, TOPIC
from vaersmine.methods import mantel_haenszel
from vaersmine.methods.pair_reports import PairReports
from vaersmine.methods.time_to_onset import LAST_DAY, find_window, onset_test
from vaersmine.methods.two_by_two import Cells
from vaersmine.review.population import Population
from vaersmine.rundir.cases import FINER_AGE_BANDS, LATER_DOSE, age_band

LAST_SUPPORT_DAY = 42
LEAST_DOSE_RATIO, LEAST_Z, FEWEST_REPORTS = 2, 3, 10
DOSE_AGE_BANDS = (*FINER_AGE_BANDS, 80)
# A band of age and sex is named where it has this share of the pair's reports, and this many times the usual share.
_SHARE_IN_BAND, _TIMES_AS_USUAL, _FEWEST_IN_BAND = 1 / 3, 3, 5
SEXES = ("F", "M")
_ALL_REPORTS = pl.lit(True)
_GIVEN_ALONE = pl.col("alone") & pl.col("onset_days").is_between(0, LAST_SUPPORT_DAY)
_HAS_BOTH = pl.col("by_dose") & pl.col("ONSET_FROM").is_not_null()


def with_supports(pairs: pl.DataFrame, reports: PairReports, population: Population) -> pl.DataFrame:
    """Add SUPPORTS, the ONSET columns, DOSE_RATIO and the figures behind them.

    A pair that has both supports only among the reports that are `alone` gets its figures from those.
    """

    def figures_of(some: PairReports, among: pl.Expr) -> pl.DataFrame:
        return _dose_figures(some, population, among).hstack(_window_figures(some, population, among))

    figures = figures_of(reports, _ALL_REPORTS).with_columns(among_alone=False)
    if (again := (pairs["has_pattern"] & ~figures.select(_HAS_BOTH).to_series()).arg_true()).len():
        better = figures_of(reports.only(again.to_numpy()), _GIVEN_ALONE).with_columns(row=again, among_alone=True)
        figures = figures.with_row_index("row").update(better, "row", include_nulls=True).drop("row")
    supports = pl.concat_str(
        pl.when(pl.col("ONSET_FROM").is_not_null()).then(pl.lit("onset")),
        pl.when("by_dose").then(pl.lit("dose")),
        separator=",",
        ignore_nulls=True,
    )
    return pairs.with_columns(
        *figures.with_columns(SUPPORTS=supports.replace("", None)),
        *_onset_test(reports, pairs["event"].to_numpy(), population),
        *_commonest_band(reports, population),
    )


def find_patterns(population: Population) -> pl.DataFrame:
    """The classes and terms or topics that have both supports among the reports that are `alone`."""
    codes, links, none = population.codes, population.links, np.zeros(0, np.int32)
    if population.dose_of_links is None or not {"alone", "onset_days"} <= set(population.fields.columns):
        return codes.named(none, none)
    is_later = (population.dose_of_links == LATER_DOSE) & (population.cells_of_links(_GIVEN_ALONE, 0) == 1)
    counts = (links.where(is_later).cases_of_product[codes.classes] @ population.cases.events).tocoo()
    is_tested = (codes.events["EVENT_KIND"].is_in([PLAIN_EVENT, TOPIC]) & codes.events["scored"]).to_numpy()
    enough = (counts.data >= FEWEST_REPORTS) & is_tested[counts.col]
    pairs = codes.named(codes.classes[counts.row[enough]], counts.col[enough]).sort("product", "event")
    reports = population.reports_of(pairs)
    by_dose = _dose_figures(reports, population, _GIVEN_ALONE)["by_dose"].arg_true().to_numpy()
    windows = _window_figures(reports.only(by_dose), population, _GIVEN_ALONE)
    return pairs[by_dose].filter(windows["ONSET_FROM"].is_not_null())


def _day(population: Population, last: int) -> pl.Expr:
    """The day of onset, where it is known and at most `last`."""
    day = pl.col("onset_days") if "onset_days" in population.fields else pl.lit(None, pl.Int32)
    return pl.when(day.is_between(0, last)).then(day)


def _cells_by_day(population: Population, days: int, level: pl.Expr, levels: int) -> Ints:
    """A cell for each level and day of onset. Days count from the product's own start, where the source has that."""
    if population.own_onsets is None:
        return population.cells_of_links(level * days + _day(population, days - 1), levels * days)
    level_of_link = population.cells_of_links(level, levels)
    day = population.links.of_entries(population.own_onsets) - 1
    return np.where((level_of_link < levels) & (day >= 0) & (day < days), day + level_of_link * days, levels * days)


def _window_figures(reports: PairReports, population: Population, among: pl.Expr) -> pl.DataFrame:
    days, names = LAST_SUPPORT_DAY + 1, ("ONSET_FROM", "ONSET_TO", "onsets_inside", "onsets", "onsets_expected")

    def window(_: slice, own: Ints, others: Ints) -> Columns:
        return dict(zip(names, find_window(own.reshape(-1, 2, days), others.reshape(-1, 2, days)), strict=True))

    cell = _cells_by_day(population, days, pl.when(among).then(population.flag("serious")), 2)
    return pl.DataFrame(reports.figures(cell, 2 * days, window)).with_columns(pl.col("^ONSET_.*$").replace(-1, None))


def _dose_figures(reports: PairReports, population: Population, among: pl.Expr) -> pl.DataFrame:
    """DOSE_RATIO, and whether it is a support."""
    if (dose := population.dose_of_links) is None:
        return pl.select(DOSE_RATIO=pl.repeat(None, len(reports.product), dtype=pl.Float64)).with_columns(by_dose=False)
    bands = len(DOSE_AGE_BANDS) + 2  # With one for the unknown ages.
    strata = 2 * (len(SEXES) + 1) * bands
    stratum = (population.flag("serious") * (len(SEXES) + 1) + _sex(population).fill_null(len(SEXES))) * bands
    stratum += _band(population, DOSE_AGE_BANDS).fill_null(bands - 1)
    is_tested = among & _day(population, LAST_SUPPORT_DAY).is_not_null()
    # The strata of later doses, and then those of first doses. An unknown dose lies beyond both.
    cell = population.cells_of_links(pl.when(is_tested).then(stratum), 2 * strata)
    cell = cell + (LATER_DOSE - dose) * strata

    def figures(_: slice, own: Ints, others: Ints) -> Columns:
        cells = Cells(*(half.T.astype(np.float64) for counts in (own, others) for half in np.hsplit(counts, 2)))
        odds_ratio, z = mantel_haenszel.odds_ratio_and_z(cells)
        return {"odds_ratio": odds_ratio, "z": z, "later": cells.a.sum(axis=0)}

    odds_ratio, z, later = reports.figures(cell, 2 * strata, figures).values()
    by_dose = (odds_ratio >= LEAST_DOSE_RATIO) & (z >= LEAST_Z) & (later >= FEWEST_REPORTS)
    return pl.DataFrame([pl.Series("DOSE_RATIO", odds_ratio, nan_to_null=True), pl.Series("by_dose", by_dose)])


def _onset_test(reports: PairReports, event: Ints, population: Population) -> list[pl.Series]:
    days = LAST_DAY + 1
    day = population.codes_of(_day(population, LAST_DAY), days)
    of_events = count_by(day, days + 1, population.cases.events)[:days].T.toarray()
    as_reported = population.links.of_cases(day)

    def test(some: slice, own: Ints, product_others: Ints) -> Columns:
        # The event's other reports go by the onset of the report, so the pair's are taken out likewise.
        event_others = of_events[event[some]] - reports.only(some).count(as_reported, days)
        return {"p": onset_test(own, product_others, event_others).p}

    p = reports.figures(_cells_by_day(population, days, pl.lit(0), 1), days, test)["p"]
    return [pl.Series("ONSET_P", p, nan_to_null=True), pl.Series("onset_stands_out", p < ONSETS_STAND_OUT_BELOW)]


def _commonest_band(reports: PairReports, population: Population) -> list[pl.Series]:
    """The band of age and sex that stands out, as `len(SEXES)` × age band + sex; its share; and the usual share."""
    bands = len(SEXES) * (len(FINER_AGE_BANDS) + 1)

    def commonest(_: slice, own: Ints, others: Ints) -> Columns:
        share, usual = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) for counts in (own, others))
        stands_out = (own >= _FEWEST_IN_BAND) & (share >= _SHARE_IN_BAND) & (share >= _TIMES_AS_USUAL * usual)
        stands_out = stands_out[:, :bands] & others.any(axis=1, keepdims=True)
        band, row = (share[:, :bands] * stands_out).argmax(axis=1), np.arange(len(own))
        found = np.where(stands_out.any(axis=1), band, -1)
        return {"band": found, "band_share": share[row, band], "band_usual": usual[row, band]}

    # One cell more has the reports of unknown age or sex, which count in the shares.
    cell = population.cells_of_links(_band(population, FINER_AGE_BANDS) * len(SEXES) + _sex(population), bands)
    return [pl.Series(name, values) for name, values in reports.figures(cell, bands + 1, commonest).items()]


def _sex(population: Population) -> pl.Expr:
    sex = pl.col("sex") if "sex" in population.fields else pl.lit(None, pl.String)
    return sex.cast(pl.String).cast(pl.Enum(SEXES), strict=False).to_physical().cast(pl.Int32)


def _band(population: Population, bands: tuple[int, ...]) -> pl.Expr:
    return age_band(bands).cast(pl.Int32) if "age" in population.fields else pl.lit(None, pl.Int32)
