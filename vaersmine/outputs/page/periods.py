"""Scores at the end of each period, which are cut from the whole."""

import math

import polars as pl

from vaersmine.columns import PAIR_KEYS
from vaersmine.outputs.page.packed_tables import Json, with_rounding
from vaersmine.outputs.page.pair_tables import PAIR, PairTables
from vaersmine.outputs.page.privacy import FEWEST_DESCRIBED
from vaersmine.rundir.table_names import Table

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
