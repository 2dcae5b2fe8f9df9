"""The lists that are not of single pairs in one subset: subsets side by side, interactions, triples and periods."""

import math

import polars as pl

from vaersmine.columns import PAIR_KEYS
from vaersmine.outputs.page.item_names import ItemNames
from vaersmine.outputs.page.packed_tables import PAIR, Json, with_rounding
from vaersmine.outputs.page.pair_tables import FEWEST_DESCRIBED, PairTables
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

_INTERACTIONS = {
    "ITEM1": "First",
    "ITEM2": "Second",
    "EVENT": "Event",
    "N12": "Reports",
    "E12": "Expected",
    "INTEB": "Interaction (INTEB)",
    "INT05": "Lower limit",
    "INT95": "Upper limit",
}
_TRIPLES = {
    "ITEM1": "First",
    "ITEM2": "Second",
    "ITEM3": "Third",
    "N": "Reports",
    "E": "Expected",
    "EBGM": "Ratio (EBGM)",
    "EB05": "Lower limit",
    "EB95": "Upper limit",
    "INTSS": "Beyond its pairs (INTSS)",
}


def side_by_side(wide: pl.DataFrame, names: ItemNames, subsets: int) -> pl.DataFrame:
    """Its columns of scores are in the order of the subsets."""
    scores = wide.drop(PAIR_KEYS).columns[:subsets]
    rows = wide.select(*PAIR_KEYS, *(pl.col(name).alias(f"subset {at}") for at, name in enumerate(scores)))
    return with_rounding(names.numbered(rows))


def combinations(run: StoredRun) -> dict[str, tuple[pl.DataFrame, Json]]:
    """The strongest interactions and triples of every subset, if the run has them, with how to show them."""
    interactions = (
        f"The strongest cases of two {run.words.product}s given together, against the stronger of the two alone. "
        "A lower limit above 1 means more reports than that one explains."
    )
    triples = (
        f"The strongest sets of two {run.words.product}s and an event, or of a {run.words.product} and two events. "
        "Above 1 in the last column, the pairs within the set do not explain it."
    )
    kinds = {
        "interactions": (Table.TOP_INTERACTIONS, _INTERACTIONS, interactions),
        "triples": (Table.TOP_TRIPLES, _TRIPLES, triples),
    }
    found = {}
    for key, (table, headings, meaning) in kinds.items():
        if run.has(table):
            rows = with_rounding(run.read(table))
            found[key] = rows, {"meaning": meaning, "shown": _shown(rows, headings)}
    return found


def _shown(rows: pl.DataFrame, headings: dict[str, str]) -> list[Json]:
    def kind(name: str) -> str:
        return "count" if rows[name].dtype.is_integer() else "score" if rows[name].dtype.is_float() else "text"

    return [{"name": name, "heading": heading, "kind": kind(name)} for name, heading in headings.items()]


_MOST_PERIODS = 160
_MOST_POINTS = 250_000


class Periods:
    def __init__(self, whole: PairTables) -> None:
        self._whole = whole
        periods = whole.run.manifest.counted.periods
        self._step = math.ceil(len(periods) / _MOST_PERIODS)
        self._drawn = periods[:: -self._step][::-1]  # Counted from the end, so that the last period is among them.

    @property
    def shown(self) -> Json:
        run = self._whole.run
        return {
            "ends": [str(period.period_end) for period in self._drawn],
            "firstEnd": str(run.manifest.counted.periods[0].period_end),
            "step": self._step,
            "unit": run.settings.count.over_time,
        }

    def earlier_signals(self) -> pl.DataFrame:
        """The pairs that passed the rule in some period, and do not now."""
        ever = self._whole.scores.drop_nulls("FIRST_SIGNAL")
        return ever.join(self._whole.findings.filter("PASSES"), on=PAIR, how="anti", maintain_order="left")

    def points(self) -> pl.DataFrame:
        """A row for each period of each followed pair. The watched pairs come first, since someone asked for them."""
        whole = self._whole
        lists = (whole.watch.head(_MOST_POINTS // _MOST_PERIODS // 2), whole.listed, self.earlier_signals())
        pairs = pl.concat(rows.select(*PAIR, "N") for rows in lists).filter(pl.col("N") >= FEWEST_DESCRIBED)
        pairs = pairs.unique(PAIR, keep="first", maintain_order=True).head(_MOST_POINTS // len(self._drawn))
        for item, held in whole.names.held.items():
            pairs = pairs.join(held.drop("code", "absent"), on=item, maintain_order="left")

        names = [period.name for period in self._drawn]
        scores = [name for name in whole.main_scores if name not in ("E", "N_SERIOUS")]
        # Narrowing by each name first spares the join millions of rows.
        named = (pl.col(key).is_in(pairs[key].unique().implode()) for key in ("EVENT", "PRODUCT"))
        return with_rounding(
            whole.run.scan(Table.SCORES)
            .filter(pl.col("SUBSET").is_in(names), *named)
            .join(pairs.lazy().drop("N").with_row_index("pair"), on=PAIR_KEYS)
            .select("pair", *PAIR, *scores, period=pl.col("SUBSET").cast(pl.Enum(names)).to_physical())
            .sort("pair", "period")
            .collect()
        )
