"""The steps from a case table to `duplicate_of`."""

import json
from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from vaersmine.arrays import Floats, Ints, Sparse, incidence
from vaersmine.parallel import in_parallel, parallel_map, slices
from vaersmine.sources.duplicates.agreements import Evidence, evidence, first_evidence
from vaersmine.sources.duplicates.blocks import BLOCKS, candidate_pairs, sketch_of
from vaersmine.sources.duplicates.chance import Chance
from vaersmine.sources.duplicates.traits import Traits, traits_of
from vaersmine.sources.source import CaseTable

WEIGHTS = files("vaersmine.sources.duplicates") / "weights.json"
# Two to one, since to join two people is worse than to count one twice.
LEAST_LOG_ODDS = np.log(2)
_PART = 100_000  # Pairs at a time.


def with_duplicates(cases: CaseTable, terms: Sparse, term_names: Sequence[str]) -> pl.DataFrame:
    """The reports with `duplicate_of`, where they have the fields to find it. A source's own column is kept.

    Two reports are weighed by how rare their agreements are and how seldom true duplicates have their
    disagreements, after the hit-miss model of Norén, Orre, Bate and Edwards (2007), doi:10.1007/s10618-006-0052-8.
    `duplicate_of` is an ID that is itself no duplicate. A follow-up has that of its case.
    """
    reports = cases.reports
    if "duplicate_of" in reports.columns or not any(set(block) <= set(reports.columns) for block in BLOCKS):
        return reports
    traits = traits_of(reports, cases.products, cases.vaccines, terms, term_names)
    chance, a, b = pairs_to_compare(traits)
    a, b = _likely_pairs(traits, chance, a, b)
    later, earliest = _cases_of_links(traits, a, b)

    ids = reports["VAERS_ID"]
    links = pl.DataFrame({"VAERS_ID": ids.gather(later), "duplicate_of": ids.gather(earliest)})
    return reports.with_columns(ids.to_frame().join(links, on="VAERS_ID", how="left", maintain_order="left"))


def pairs_to_compare(traits: Traits) -> tuple[Chance, Ints, Ints]:
    sketch, chance = in_parallel(lambda: sketch_of(traits), lambda: Chance(traits))
    return chance, *candidate_pairs(traits, sketch, chance)


def _likely_pairs(traits: Traits, chance: Chance, a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """Only the pairs that the rest of the evidence could still carry get the close look."""
    weights = json.loads(WEIGHTS.read_text(encoding="utf-8"))

    def log_odds(found: Evidence) -> Floats:
        at_best = sum(max(weight, 0) for name, weight in weights.items() if name not in found)
        return np.asarray(sum(weights[name] * values for name, values in found.items()) + at_best)

    parts = parallel_map(lambda part: log_odds(first_evidence(traits, chance, a[part], b[part])), slices(len(a), _PART))
    possible = np.concatenate(list(parts)) > LEAST_LOG_ODDS
    a, b = a[possible], b[possible]
    likely = log_odds(evidence(traits, chance, a, b)) > LEAST_LOG_ODDS
    return a[likely], b[likely]


def _cases_of_links(traits: Traits, a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The later rows of each set that links join, and its earliest. Among those of one day, a lower ID is earlier."""
    rows, ends = np.unique([a, b], return_inverse=True)
    _, case = connected_components(incidence(ends[0], ends[1], (len(rows), len(rows))), directed=False)
    by_receipt = np.lexsort((rows, traits.received[rows] - np.uint16(1)))  # Unknown wraps around, and comes last.
    _, first = np.unique(case[by_receipt], return_index=True)
    earliest = rows[by_receipt[first]][case]
    # A report with no age can match both a child and a grandparent.
    linked = (rows != earliest) & traits.may_be_one_person(rows, earliest)
    return rows[linked], earliest[linked]
