"""Folding: pairs that tell one story make one finding, under the pair that comes first."""

import numpy as np
import polars as pl
from scipy import sparse

from vaersmine.arrays import Ints, Sparse, at_entries, incidence, row_of_entries
from vaersmine.columns import STANDINGS
from vaersmine.parallel import parallel_map, slices

# Overlaps are counted for this many pairs at a time, which bounds the memory.
_BLOCK_ROWS = 1000


def fold_into_findings(pairs: pl.DataFrame, reports: Sparse) -> pl.DataFrame:
    """The pairs in the order of their findings, with FINDING and LEAD. `reports` has a row for each pair."""
    standing = pl.col("STANDING").cast(pl.Enum(list(STANDINGS)))
    order = pairs.sort(standing, pl.col("TERM_KIND") != "clinical", -pl.col("PRIORITY"), -pl.col("N"), "pair")
    lead = _first_covering_lead(_covering_pairs(order, reports[order["pair"].to_numpy()]))
    is_lead = lead == np.arange(len(lead))
    folded = order.with_columns(FINDING=is_lead.cumsum(dtype=np.int64)[lead], LEAD=is_lead)
    return folded.sort("FINDING", maintain_order=True)


def _covering_pairs(pairs: pl.DataFrame, reports: Sparse) -> Sparse:
    """Row i marks the earlier pairs that have its product or its event, and at least half of its reports."""
    product, event, n, diagnosis = (pairs[name].to_numpy() for name in ("product", "event", "N", "diagnosis"))
    # A reviewer must not have to look for one of these under a symptom.
    is_serious = 2 * pl.col("N_SERIOUS") >= pl.col("N")
    grave = pairs.select(pl.col("diagnosis") & is_serious.fill_null(False) & (pl.col("STANDING") == "review"))
    under_symptom = ~grave.to_series().to_numpy()
    # Nor for a pair that they have decided under one that they have not.
    decided = (pairs["STANDING"] == "decided").to_numpy()

    by_case = reports.T.tocsr()

    def covering(rows: slice) -> Sparse:
        shared = reports[rows] @ by_case
        i = row_of_entries(shared) + rows.start
        half = np.flatnonzero(2 * shared.data >= at_entries(shared, n[rows]))
        i, j = i[half], shared.indices[half]
        kept = (j < i) & ((product[i] == product[j]) | (event[i] == event[j]))
        kept &= (diagnosis[j] | under_symptom[i]) & (decided[i] == decided[j])
        return incidence(i[kept] - rows.start, j[kept], shared.shape)

    return sparse.vstack(list(parallel_map(covering, slices(len(n), _BLOCK_ROWS))), format="csr")


def _first_covering_lead(covers: Sparse) -> Ints:
    """Going down the list, each pair joins the first lead above it that covers it, or else leads."""
    above = covers.sorted_indices()
    starts, others = above.indptr.tolist(), above.indices.tolist()
    lead: list[int] = []
    for pair in range(above.shape[0]):
        lead.append(next((other for other in others[starts[pair] : starts[pair + 1]] if lead[other] == other), pair))
    return np.array(lead, np.int64)
