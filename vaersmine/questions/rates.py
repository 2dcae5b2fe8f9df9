"""Reports per million doses, and observed against expected, in the strata of the user's file of doses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from vaersmine.errors import VaersmineError, notice
from vaersmine.methods import poisson
from vaersmine.names import suggest
from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.sources.files import cells
from vaersmine.sources.files.csv_table import InputTable, Layout
from vaersmine.sources.files.input_files import loose_file
from vaersmine.sources.files.tables import sections_in
from vaersmine.sources.files.typed_columns import TEXT, Cell, read_columns

MOST_STRATA = 5000
_DAYS_IN_A_YEAR = 365.25
_COUNT, _AMOUNT = Cell(cells.parse_count, pl.Int64()), Cell(cells.parse_amount, pl.Float64())
_CELLS = {
    "DOSES": Cell(cells.parse_count, pl.Int64(), may_be_blank=False),
    "SEX": Cell(cells.parse_sex, pl.String()),
    **dict.fromkeys(("AGE_FROM", "AGE_TO", "DOSE"), _COUNT),
    **dict.fromkeys(("FROM", "TO"), TEXT),
    **dict.fromkeys(("RATE", "PERSON_YEARS"), _AMOUNT),
}
# Each field that a stratum can bound, with the columns of its lowest and highest value.
_BOUNDS = {
    "sex": ("SEX", "SEX"),
    "age": ("AGE_FROM", "AGE_TO"),
    "vax_dose": ("DOSE", "DOSE"),
    "vaccinated": ("FROM", "TO"),
}
_RESULTS = r"N|PER_MILLION.*|EXPECTED|OE(025|975)?|LLR|CRITICAL"


def read_doses(path: Path) -> pl.DataFrame:
    """A row for each stratum. Columns that have no meaning here are kept as text."""
    layout = Layout(lambda header: "DOSES" in map(cells.column_name, header), pads_short_rows=True)
    tables = [(table, _read_strata(table)) for table in sections_in(loose_file(path), layout)]
    if len(tables) != 1:
        found = "more than one table" if tables else "no header"
        raise VaersmineError(f"--doses: {path} has {found} with the column DOSES. It needs one.")
    table, strata = tables[0]
    if not 0 < strata.height <= MOST_STRATA:
        raise VaersmineError(f"{table} has {strata.height:,} rows of doses. It needs from 1 to {MOST_STRATA:,}.")
    _refuse_bad_rows(table, strata)
    return strata


def _read_strata(table: InputTable) -> pl.DataFrame:
    header = [name if (name := cells.column_name(cell)) in _CELLS else cell.strip() for cell in table.header]
    for name in filter(None, header):
        if header.count(name) > 1 or re.fullmatch(_RESULTS, name):
            raise VaersmineError(f"{table}: the column {name} is there twice, or is one of the results. Rename it.")
        if name not in _CELLS:
            notice(f'The column "{name}" of the doses is only a label, and selects no reports.{suggest(name, _CELLS)}')
    columns = {name: (header.index(name), _CELLS.get(name, TEXT)) for name in ("DOSES", *header) if name}
    typed = read_columns(table, columns)
    if typed.faults.height:
        raise VaersmineError(typed.faults["message"][0])
    strata = typed.frame.select(name for name in header if name)
    if bounds := [name for name in ("FROM", "TO") if name in strata]:
        texts = pl.concat(strata[name] for name in bounds)
        dates, doubt = cells.read_dates(texts)
        for at in (dates.is_null() & texts.is_not_null()).arg_true()[:1]:
            place = f'{table.places([at % strata.height])[0]}: {bounds[at // strata.height]} "{texts[at]}"'
            raise VaersmineError(f"{place} cannot be read{f': {doubt}' if doubt else ''}. {cells.SAVE_DATES}.")
        strata = strata.with_columns(
            dates.slice(at * strata.height, strata.height).alias(name) for at, name in enumerate(bounds)
        )
    return strata


def _refuse_bad_rows(table: InputTable, strata: pl.DataFrame) -> None:
    faults = {
        f"{low} is after {high}": pl.col(low) > pl.col(high)
        for low, high in _BOUNDS.values()
        if {low, high} <= set(strata.columns)
    }
    faults |= {f"{name} is 0": pl.col(name) == 0 for name in ("RATE", "PERSON_YEARS") if name in strata}
    if "RATE" in strata:
        faults["RATE is empty, though other rows have one"] = pl.col("RATE").is_null() & (pl.col("RATE").count() > 0)
    for fault, is_bad in faults.items():
        if rows := strata.select(is_bad).to_series().arg_true().to_list():
            raise VaersmineError(f"{table.places(rows[:1])[0]}: {fault}. Correct it.")
    numbered = strata.with_row_index(" row").lazy()
    apart = [
        (pl.col(f"{low}{one}") > pl.col(f"{high}{other}")).fill_null(False)
        for low, high in _BOUNDS.values()
        for one, other in (("", "_right"), ("_right", ""))
        if {low, high} <= set(strata.columns)
    ]
    overlaps = numbered.join(numbered, how="cross").filter(
        pl.col(" row") < pl.col(" row_right"), ~pl.any_horizontal(False, *apart)
    )
    for first, second in overlaps.select(" row", " row_right").sort(pl.all()).head(1).collect().iter_rows():
        raise VaersmineError(
            f"{table.places([first])[0]} and {table.lines([second])[0]} overlap, so a report would count twice. "
            "Make the strata distinct, and remove any row of totals."
        )


@dataclass(frozen=True)
class Rates:
    rows: pl.DataFrame  # One for each stratum, and their total.
    reports: int  # Of the products and events, wherever they fall. Of those:
    without_onset: int
    outside_window: int
    in_no_row: int


def rates_of(
    cases: CountedCases,
    chosen: CaseSet,
    events: pl.DataFrame,
    strata: pl.DataFrame,
    window: Sequence[int],
    reported: float,
) -> Rates:
    run, own = cases.run, cases.own_rows(chosen, cases.with_events(events))
    bounded = [field for field, ends in _BOUNDS.items() if any(end in strata and strata[end].count() for end in ends)]
    if lacking := [field for field in ("onset_days", *bounded) if not run.knows(field)]:
        raise VaersmineError(f'These rates need the field "{lacking[0]}", which no report of this run has.')
    reports = own.hstack(run.case_fields(["VAERS_ID", *(name for name in bounded if name not in own)], own["case"]))
    reports = reports.with_columns(onset_days=cases.onset_days(chosen, own["case"]))
    inside = reports.filter(pl.col("onset_days").is_between(window[0], window[1])).cast({pl.Categorical: pl.String})
    inside = inside.with_columns(pl.col("^age$").floor().clip(0))

    def count(stratum: dict[str, object]) -> int:
        lows, highs = ([(field, stratum.get(_BOUNDS[field][end])) for field in bounded] for end in (0, 1))
        tests = [pl.col(field) >= pl.lit(low) for field, low in lows if low is not None]
        return inside.filter(
            True, *tests, *(pl.col(field) <= pl.lit(high) for field, high in highs if high is not None)
        ).height

    rows = strata.with_columns(N=pl.Series(map(count, strata.iter_rows(named=True)), dtype=pl.Int64))
    if "RATE" in strata and strata["RATE"].count():
        years = pl.col("DOSES") * (window[1] - window[0] + 1) / _DAYS_IN_A_YEAR
        years = pl.coalesce("PERSON_YEARS", years) if "PERSON_YEARS" in strata else years
        rows = rows.with_columns(EXPECTED=pl.col("RATE") * years / 100_000 * reported)
    summed = [
        name for name in ("DOSES", "PERSON_YEARS", "N", "EXPECTED") if name in rows and not rows[name].has_nulls()
    ]
    rows = pl.concat([rows, rows.select(summed).sum()], how="diagonal")
    undated = reports["onset_days"].null_count()
    return Rates(
        _with_ratios(rows),
        reports.height,
        undated,
        reports.height - undated - inside.height,
        inside.height - rows["N"][-1],
    )


def _with_ratios(rows: pl.DataFrame) -> pl.DataFrame:
    n = rows["N"].to_numpy().astype(np.float64)

    def ratios(names: Sequence[str], base: pl.Expr) -> list[pl.Expr]:
        counts = zip(names, (n, *poisson.exact_limits(n)), strict=True)
        return [pl.when(base > 0).then(pl.Series(count) / base).alias(name) for name, count in counts]

    columns = ratios(("PER_MILLION", "PER_MILLION_025", "PER_MILLION_975"), pl.col("DOSES") / 1e6)
    if "EXPECTED" in rows:
        columns += [pl.col("EXPECTED"), *ratios(("OE", "OE025", "OE975"), pl.col("EXPECTED"))]
    return rows.select(pl.exclude("EXPECTED"), *columns)


def with_sequential_test(rows: pl.DataFrame, until_expected: float) -> pl.DataFrame:
    """LLR and CRITICAL, for the total in the last row."""
    if "EXPECTED" not in rows or not rows["EXPECTED"][-1]:
        raise VaersmineError("--until-expected needs expected cases. Give the doses file a column RATE.")
    llr, is_total = (
        poisson.log_likelihood_ratio(rows["N"][-1], rows["EXPECTED"][-1]),
        pl.int_range(pl.len()) == pl.len() - 1,
    )
    return rows.with_columns(
        LLR=pl.when(is_total).then(llr), CRITICAL=pl.when(is_total).then(poisson.critical_value(until_expected))
    )
