"""What a paper says first of its reports: whom they describe, and when their events began."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vaersmine.arrays import Ints
from vaersmine.fields import OUTCOME_WORDS
from vaersmine.methods.time_to_onset import Weibull, fit_weibull
from vaersmine.phrases import counted, number
from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.questions.grouping import number_values, with_age_bands

FIELD_WORDS = OUTCOME_WORDS | {"er_visit": "emergency visit", "vax_dose": "dose"}
_FIELDS = ("sex", "age", "year", "serious", *OUTCOME_WORDS, "er_visit", "recovered", "country", "reporter")
_DOSE = "vax_dose"


def described(cases: CountedCases, chosen: CaseSet, among: pl.Series | None, bands: Sequence[float]) -> pl.DataFrame:
    """A row for each case, with the fields of the table."""
    own = cases.own_rows(chosen, among)
    fields = cases.run.case_fields(["VAERS_ID", *(n for n in _FIELDS if n in cases.run.report_fields)], own["case"])
    return with_age_bands(fields.hstack(own.select(pl.selectors.by_name(_DOSE, "case", require_all=False))), bands)


def characteristics(groups: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """FIELD, VALUE, and the count of each group under its name. A field's rows add up to the group's reports."""
    rows = pl.concat(one.drop("VAERS_ID", "case").with_columns(group=at) for at, one in enumerate(groups.values()))
    tables = [pl.DataFrame(schema={"FIELD": pl.String, "VALUE": pl.String, **dict.fromkeys(groups, pl.Int64)})]
    for field in rows.drop("group"):
        if field.count() and not (field.name == "sex" and (field == "U").all()):
            counts = rows.group_by(field.name).agg(
                (pl.col("group") == at).sum().alias(name) for at, name in enumerate(groups)
            )
            counts = counts.sort(field.name, nulls_last=True, descending=field.dtype == pl.Boolean)
            names, place = number_values(counts.select(field.name))
            tables.append(
                counts.select(
                    pl.lit(field.name).alias("FIELD"), names.gather(place).alias("VALUE"), pl.exclude(field.name)
                )
            )
    return pl.concat(tables, how="vertical_relaxed")


LAST_DAY = 365
_LARGEST_GAP, _KOLMOGOROV_95 = 0.1, 1.36
MIDDAY = 0.5  # Added to the days, so that day 0 stays in the fit.


@dataclass(frozen=True)
class Onset:
    days: Ints
    fit: Weibull | None

    @property
    def largest_gap(self) -> float | None:
        """Between the share of the onsets up to any day and the share that the fit gives."""
        if self.fit is None:
            return None
        observed = np.bincount(self.days).cumsum() / len(self.days)
        return float(np.abs(observed - self.fit.share_by(np.arange(1.0, len(observed) + 1))).max())

    @property
    def fits(self) -> bool | None:
        """False where the gap is large, and more than chance would give."""
        gap = self.largest_gap
        return None if gap is None else gap <= max(_LARGEST_GAP, _KOLMOGOROV_95 / len(self.days) ** 0.5)

    def figures(self) -> dict[str, int | float | None]:
        quartiles = np.quantile(self.days, [0.5, 0.25, 0.75]).tolist() if len(self.days) else [None] * 3
        figures = {"n": len(self.days), **dict(zip(("median", "quartile_1", "quartile_3"), quartiles, strict=True))}
        for name, estimate in zip(Weibull._fields, self.fit or [(None,) * 3] * 2, strict=True):
            figures |= dict(zip((f"weibull_{name}{end}" for end in ("", "_025", "_975")), estimate, strict=True))
        return figures | {"weibull_largest_gap": self.largest_gap, "weibull_fits": self.fits}

    def sentence(self) -> str:
        if not len(self.days):
            return f"No report has a known onset within {LAST_DAY} days."
        lower, median, upper = np.quantile(self.days, [0.25, 0.5, 0.75])
        said = (
            f"Among the {counted(len(self.days), 'report')} with an onset of 0 to {LAST_DAY} days, "
            f"the median was day {median:g} (middle half {lower:g} to {upper:g})."
        )
        if self.fit is None:
            return f"{said} The onsets do not differ, so no Weibull distribution was fitted."
        shape, scale = (
            f"{number(value)} (95% interval {number(low)} to {number(high)})" for value, low, high in self.fit
        )
        said += f" The Weibull shape was {shape}, and its scale in days {scale}."
        misfit = (
            f" That curve does not fit: it is off by up to {self.largest_gap:.0%} of the onsets, so do not rely on it."
        )
        return said if self.fits else said + misfit


def summarise_onset(onsets: pl.Series) -> Onset:
    days = onsets.filter(onsets.is_between(0, LAST_DAY))
    return Onset(days.to_numpy(), fit_weibull(days.to_numpy() + MIDDAY))
