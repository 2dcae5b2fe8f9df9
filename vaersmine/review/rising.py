"""Whether an event's share of a product's reports has risen in the data's last weeks."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from vaersmine.columns import PAIR_KEYS, RECENT_DAYS, TOPIC
from vaersmine.methods.two_by_two import Cells
from vaersmine.methods.two_sides import FALSE_DISCOVERY_RATE, chance_of_excess, q_values, ratios
from vaersmine.review.checks.interface import Evidence
from vaersmine.review.population import Population

FEWEST_RECENT, LEAST_RATIO = 5, 2


def count_recent(evidence: Evidence, population: Population, last_day: date | None) -> pl.Series:
    if last_day is None:
        return pl.repeat(None, evidence.pairs.height, dtype=pl.Int64, eager=True)
    return pl.Series(evidence.count_in_cells(population.codes_of(_is_recent(last_day), 2), 2)[:, 1])


def find_rising(leads: pl.DataFrame, population: Population, last_day: date) -> pl.DataFrame:
    """Those of the `leads`, and of each class with each topic, that are rising: with N, N_RECENT and RATIO."""
    codes = population.codes
    topics = (codes.events["EVENT_KIND"] == TOPIC).arg_true().to_numpy()
    counts = (population.links.cases_of_product[codes.classes] @ population.cases.events[:, topics]).tocoo()
    enough = counts.data >= FEWEST_RECENT
    of_topics = codes.named(codes.classes[counts.row[enough]], topics[counts.col[enough]])
    pairs = (
        pl.concat([of_topics, *([leads.select(of_topics.columns)] if leads.height else [])])
        .unique()
        .sort("product", "event")
    )

    reports = population.reports_of(pairs)
    cell = population.cells_of_links(2 * _is_recent(last_day) + population.flag("serious"), 4)
    own = reports.count(cell, 4).T.astype(np.float64)
    others = population.links.count(cell, 4)[reports.product].T - own
    cells = Cells(own[2:], own[:2], others[2:], others[:2])
    crude = Cells(*(one.sum(axis=0) for one in cells))
    # Every pair that could have had enough recent reports counts as a test.
    could = (crude.a + crude.b >= FEWEST_RECENT) & (crude.a + crude.c >= FEWEST_RECENT) & (crude.b + crude.d > 0)
    q = q_values(np.where(could & (crude.a >= FEWEST_RECENT), chance_of_excess(cells), np.nan), int(could.sum()))
    ratio = ratios(cells, crude)["PRR"]
    figures = pairs.select(PAIR_KEYS).with_columns(N=reports.n, N_RECENT=crude.a, RATIO=ratio, Q_VALUE=q)
    return figures.filter((q < FALSE_DISCOVERY_RATE) & (ratio >= LEAST_RATIO)).sort("Q_VALUE", *PAIR_KEYS)


def _is_recent(last_day: date) -> pl.Expr:
    return (pl.col("received") > last_day - timedelta(days=RECENT_DAYS)).cast(pl.Int32)
