"""What reports are compared on, as arrays of small codes with a row for each report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vaersmine.arrays import Flags, Floats, Ints, Sparse, incidence

UNKNOWN, _FEMALE, _MALE = 0, 1, 2
ROW_BITS = 26  # Sort keys end in the row, which leaves room for 67 million reports.
_AGE_SLIP = 5  # Five years, or half a year in infants.
_FIRST_DAY, _LAST_DAY = -25_567, 39_967  # From 1900 on, as many days as 16 bits hold.
_HIGHEST_AGE_CODE, _MOST_STATES = 254, 4095


@dataclass(frozen=True)
class Traits:
    """In every code, 0 is unknown. Follow-ups have no dates here, so that only a case's first report is compared."""

    vaccinated: Ints
    onset: Ints
    received: Ints
    state: Ints
    age: Ints  # Tenths of a year below 2, and then whole years.
    sex: Ints
    serious: Ints
    died: Ints
    dose: Ints
    products: Sparse
    brand: Ints  # Of each product.
    type: Ints  # Of each product. Senders often know the type, and not the brand.
    terms: Sparse
    term_names: Sequence[str]
    term_share: Floats
    lots: pl.DataFrame  # report, vax_lot as typed

    @property
    def size(self) -> int:
        return len(self.age)

    def may_be_one_person(self, a: Ints, b: Ints) -> Flags:
        """For each pair of rows: they are not of two sexes, or far apart in age."""
        same_sex: Flags = (self.sex.take(a) | self.sex.take(b)) != (_FEMALE | _MALE)
        return same_sex & (distance(self.age, a, b) <= _AGE_SLIP)


def distance(codes: Ints, a: Ints, b: Ints) -> Ints:
    """How far apart the codes of each pair of rows are, or -1 where either is unknown."""
    one, other = codes.take(a).astype(np.int32), codes.take(b)
    return np.where(np.minimum(one, other) == UNKNOWN, -1, np.abs(one - other))


def traits_of(
    reports: pl.DataFrame, products: pl.DataFrame, vaccines: pl.DataFrame, terms: Sparse, term_names: Sequence[str]
) -> Traits:
    def field(name: str, dtype: type[pl.DataType]) -> pl.Expr:
        return pl.col(name) if name in reports.columns else pl.repeat(None, pl.len(), dtype=dtype)

    def day(days: pl.Expr) -> pl.Expr:
        return pl.when(days.is_between(_FIRST_DAY, _LAST_DAY)).then(days - _FIRST_DAY + 1)

    vaccinated, onset, received = (field(name, pl.Date).cast(pl.Int32) for name in ("vaccinated", "onset", "received"))
    onset = onset.fill_null(vaccinated + field("onset_days", pl.Int32))
    first = pl.col("VAERS_ID").ne_missing(pl.col("VAERS_ID").shift())
    age, sex = field("age", pl.Float64), field("sex", pl.String)
    age_code = pl.when(age < 2).then((age * 10).round()).otherwise(age.floor() + 18)
    codes = reports.lazy().select(
        vaccinated=pl.when(first).then(day(vaccinated)).cast(pl.UInt16),
        onset=pl.when(first).then(day(onset)).cast(pl.UInt16),
        received=day(received).cast(pl.UInt16),
        age=pl.when(age_code.is_between(0, _HIGHEST_AGE_CODE)).then(age_code + 1).cast(pl.UInt8),
        sex=pl.when(sex == "F").then(_FEMALE).when(sex == "M").then(_MALE).cast(pl.UInt8),
        serious=field("serious", pl.Boolean).cast(pl.UInt8),
        dose=field("dose", pl.Int32).clip(0, 255).cast(pl.UInt8),
        died=field("died", pl.Boolean).cast(pl.UInt8),
    )

    given = incidence(vaccines["report"].to_numpy(), vaccines["vaccine"].to_numpy(), (reports.height, products.height))
    lot = pl.col("vax_lot") if "vax_lot" in vaccines.columns else pl.lit(None, pl.String).alias("vax_lot")
    return Traits(
        **{column.name: column.to_numpy() for column in codes.fill_null(UNKNOWN).collect(engine="streaming")},
        state=_states(reports.select(field("state", pl.String)).to_series()),
        products=given,
        brand=_codes(products["name"]),
        type=_codes(products["type" if "type" in products.columns else "name"]),
        terms=terms,
        term_names=term_names,
        term_share=(np.ones(reports.height, np.int32) @ terms + 1) / (reports.height + 1),
        lots=vaccines.select("report", lot),
    )


def _codes(names: pl.Series) -> Ints:
    return (names.cast(pl.String).fill_null("").rank("dense") - 1).to_numpy()


def _states(states: pl.Series) -> Ints:
    """Numbered by name, so that no link depends on the order in which files were read."""
    states = states if states.dtype == pl.Categorical else states.cast(pl.String).cast(pl.Categorical)
    used = states.drop_nulls().unique().to_frame("state").sort(pl.col("state").cast(pl.String))
    categories = used.to_series().to_physical().to_numpy()
    codes = np.zeros(int(categories.max(initial=0)) + 2, np.uint16)
    codes[categories] = np.arange(len(categories)) % _MOST_STATES + 1
    return codes.take(states.to_physical().fill_null(len(codes) - 1).to_numpy())
