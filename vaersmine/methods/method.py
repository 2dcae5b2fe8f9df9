"""What every method declares, and what it is given.

Every command reads the declarations, so a method imports NumPy and its formulas only when it computes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import NDArray

    from vaersmine.methods.counts import Counts
    from vaersmine.methods.mgps.posterior import Prior
    from vaersmine.methods.mgps.prior_fit import PriorFit

T = TypeVar("T")
# The usual level for the lower limit of a shrunk ratio.
SIGNAL_LEVEL = 2


class Column(NamedTuple):
    meaning: str
    type: type[float | int | bool | str] = float
    needs: tuple[str, ...] | None = None  # The methods without which a run lacks it, if not just its own.


class Options(Protocol):
    """The settings of [fit] and [score] that tune a method."""

    likelihood: str
    squash: bool
    prior: list[float] | None
    stratified_prr: bool
    interactions: bool
    interaction_min_count: int


@dataclass
class Scoring:
    """The pairs to score, what they are scored against, and what a method yields besides their columns."""

    # Some of `counts.pairs`, with the earlier methods' columns. When pairs are scored again with a smaller N,
    # they come with all their columns, and all else stays as counted.
    pairs: pl.DataFrame
    counts: Counts
    priors: Mapping[str, Prior]
    options: Options
    with_fdr: bool = True  # It takes a pass over all pairs, however few are scored.
    tables: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # The columns of each, by its name in `Table`.
    fitted_priors: dict[str, PriorFit] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _shared: dict[object, Any] = field(default_factory=dict)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.pairs[column].to_numpy()

    def once(self, work: Callable[[Scoring], T]) -> T:
        """For work that several methods share."""
        if work not in self._shared:
            self._shared[work] = work(self)
        result: T = self._shared[work]
        return result


class Method(ABC):
    name: str  # As in score.methods.
    default = True
    label: str  # As papers name it.
    title: str  # In plain words, and so is `reading`.
    reading: str
    reference: str  # Authors, year and DOI.
    columns: Mapping[str, Column]
    caveats: tuple[str, ...] = ()
    stratified: Literal["always", "with stratified_prr", "never"] = "always"
    own_settings: tuple[str, ...] = ()  # Switches in [score] that are an error without this method.

    # Its main columns.
    estimate: str
    lower: str | None = None
    upper: str | None = None
    coverage: int | None = None  # Of that interval, in percent.
    is_ratio = True  # Else it is a logarithm already.
    level: float | None = None  # What the lower limit usually has to pass.

    @property
    def main_columns(self) -> tuple[str, ...]:
        """Those that the findings carry."""
        return (self.estimate, self.lower) if self.lower else tuple(self.columns)

    def fit(self, counts: Counts, options: Options) -> dict[str, PriorFit]:
        """The priors that `score` will be given, under the names that prior.parquet has for them."""
        return {}

    @abstractmethod
    def score(self, scoring: Scoring) -> Mapping[str, NDArray[Any]]:
        """The method's columns, with a value for each pair. NaN stands for a score that does not exist."""

    def column_needs(self) -> dict[str, tuple[str, ...]]:
        return {name: (self.name,) if one.needs is None else one.needs for name, one in self.columns.items()}
