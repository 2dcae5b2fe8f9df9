"""The priority of a pair: how serious its reports are, times how firmly its excess stands."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from vaersmine.arrays import Floats

MOST_DOUBLINGS = 4
ONSET_POINTS = 3
MOST_VOLUME = 1.5
LEAST_QUALITY = 0.25
FOR_A_SYMPTOM = 0.5
FOR_EACH_CAUTION = 0.5


def with_priority(pairs: pl.DataFrame, views: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Each of `views` has a row for some of the pairs."""
    own = weakest = _doublings(pairs)
    for view in views:
        weakest = weakest.copy()
        np.minimum.at(weakest, view["pair"].to_numpy(), _doublings(view))
    onset = ONSET_POINTS * pl.col("onsets_inside") / pl.col("onsets").clip(1)
    strength = pl.lit(own + weakest) + onset

    # Where seriousness is not recorded, every report weighs alike.
    serious = pl.coalesce("N_SERIOUS", "N")
    seriousness = (serious + 0.5) / (pl.col("N") + 1) * (serious + 2).log10().clip(upper_bound=MOST_VOLUME)
    quality = (pl.col("informative") / pl.col("N")).clip(LEAST_QUALITY)
    symptom = pl.when("diagnosis").then(1).otherwise(FOR_A_SYMPTOM)
    # `target` says what the event is, and takes nothing from the evidence.
    cautions = FOR_EACH_CAUTION ** (pl.col("CAUTIONS").str.split(",").list.len().fill_null(0) - pl.col("TARGET"))
    return pairs.with_columns(PRIORITY=seriousness * strength * quality * symptom * cautions)


def _doublings(scores: pl.DataFrame) -> Floats:
    """log2 of the larger of EB05 and ER05. A run with neither gets the like lower limit of (N + ½) / (E + ½)."""
    limits = scores.select("^(EB05|ER05)$")
    if limits.width:
        score = limits.max_horizontal().fill_null(1).to_numpy()
    else:
        score = gammaincinv(scores["N"].to_numpy() + 0.5, 0.05) / (scores["E"].to_numpy() + 0.5)
    doublings: Floats = np.log2(score.clip(1, 2**MOST_DOUBLINGS))
    return doublings
