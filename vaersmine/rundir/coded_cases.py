"""What `count` leaves for the later stages: the cases, and their items as codes."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from vaersmine.arrays import Ints, Sparse
from vaersmine.columns import PLAIN_EVENT, PLAIN_PRODUCT
from vaersmine.errors import VaersmineError

MOST_PRODUCTS_TO_PAIR = 10_000


@dataclass(frozen=True)
class Codes:
    """What the codes stand for: a code is a row number. Plain products and PTs come first, by name."""

    products: pl.DataFrame
    events: pl.DataFrame
    # The strata with year added. BASE_STRATUM is the stratum of the settings that each lies in.
    strata: pl.DataFrame

    @cached_property
    def plain_products(self) -> int:
        return int((self.products["PRODUCT_KIND"] == PLAIN_PRODUCT).sum())

    @cached_property
    def plain_events(self) -> int:
        return int((self.events["EVENT_KIND"] == PLAIN_EVENT).sum())

    @cached_property
    def base_stratum(self) -> Ints:
        return self.strata["BASE_STRATUM"].to_numpy()

    @property
    def base_strata(self) -> int:
        return int(self.base_stratum.max()) + 1

    @property
    def year_adds_strata(self) -> bool:
        return self.base_strata < self.strata.height

    def require_few_products(self, setting: str) -> None:
        """For what counts every two products, whose number grows with the square."""
        if self.plain_products > MOST_PRODUCTS_TO_PAIR:
            raise VaersmineError(
                f"{setting} takes at most {MOST_PRODUCTS_TO_PAIR:,} products, and the input has "
                f"{self.plain_products:,}. Remove the setting, or give fewer products in the input."
            )


@dataclass(frozen=True)
class Cases:
    """The counted reports in order of VAERS_ID, with their products and events."""

    fields: pl.DataFrame
    products: Sparse
    events: Sparse

    @property
    def stratum(self) -> Ints:
        return self.fields["stratum"].to_numpy()

    def rows(self, condition: pl.Expr) -> Ints:
        return self.fields.select(condition).to_series().arg_true().to_numpy()

    def where(self, condition: pl.Expr) -> "Cases":
        rows = self.rows(condition)
        return (
            self
            if len(rows) == self.fields.height
            else Cases(self.fields[rows], self.products[rows], self.events[rows])
        )
