"""score: the statistics of every pair, interaction and triple."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cache

import numpy as np
import polars as pl

from vaersmine.arrays import count_matrix, entries_at
from vaersmine.columns import TRIPLE_COLUMNS
from vaersmine.methods import analysis
from vaersmine.methods.analysis import default_prior_notes, priors_of, priors_to_table
from vaersmine.methods.counts import stored_counts
from vaersmine.methods.mgps import posterior
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.score_rows import with_subset
from vaersmine.parallel import prefetch_map
from vaersmine.progress import track
from vaersmine.rundir.coded_cases import Codes
from vaersmine.rundir.manifest import StageRecord
from vaersmine.rundir.table_names import Table
from vaersmine.rundir.writer import DraftRun

# Which items are products, and which items make the two pairs.
_PATTERNS = {
    "PEE": ((True, False, False), (("1", "2"), ("1", "3"))),
    "PPE": ((True, True, False), (("1", "3"), ("2", "3"))),
}
_CHUNK_ROWS = 1 << 18


def score_triples(
    counts: pl.DataFrame, pair_counts: pl.DataFrame, codes: Codes, priors: Mapping[str, Prior]
) -> Iterator[pl.DataFrame]:
    pair_scores = posterior.score(pair_counts["N"].to_numpy(), pair_counts["E"].to_numpy(), priors["EBGM"])
    product, event = pair_counts["product"].to_numpy(), pair_counts["event"].to_numpy()
    row_of_pair = count_matrix(product, event, np.arange(len(product)), (codes.products.height, codes.events.height))

    for pattern, (is_product, pairs) in _PATTERNS.items():
        of_pattern = counts.filter(PATTERN=pattern)
        for rows in list(of_pattern.iter_slices(_CHUNK_ROWS)) or [of_pattern]:
            names = {
                f"ITEM{i}": (codes.products["PRODUCT"] if product else codes.events["EVENT"]).gather(rows[f"item{i}"])
                for i, product in enumerate(is_product, start=1)
            }
            n = rows["N"].to_numpy()
            scores = posterior.score(n, rows["E"].to_numpy(), priors[pattern])
            independent = posterior.score(n, rows["E_IND"].to_numpy(), priors[f"{pattern}_IND"])
            one, other = (entries_at(row_of_pair, *(rows[f"item{i}"].to_numpy() for i in pair)) for pair in pairs)
            table = rows.with_columns(
                **names,
                **scores,
                **{f"{name}_IND": column for name, column in independent.items()},
                EBMAX=np.maximum(pair_scores["EBGM"][one], pair_scores["EBGM"][other]),
                eb95_max=np.maximum(pair_scores["EB95"][one], pair_scores["EB95"][other]),
                first_is_max=pair_scores["EBGM"][one] >= pair_scores["EBGM"][other],
            )
            yield table.with_columns(**_derived_columns(*pairs)).select(*TRIPLE_COLUMNS)


def _derived_columns(one: tuple[str, str], other: tuple[str, str]) -> dict[str, pl.Expr]:
    c = pl.col
    return {
        "RR": c("N") / c("E"),
        "MAXITEM1": pl.when("first_is_max").then(f"ITEM{one[0]}").otherwise(f"ITEM{other[0]}"),
        "MAXITEM2": pl.when("first_is_max").then(f"ITEM{one[1]}").otherwise(f"ITEM{other[1]}"),
        "INTSS": c("EB05") / c("eb95_max"),
        "EXCESS2": c("E") * (c("EB05") - c("eb95_max")),
        "RR_IND": c("N") / c("E_IND"),
        "E2D_DIV_E_IND": c("E2D_IND") / c("E_IND"),
        "EBGMDIF_IND": c("EBGM_IND") - c("E2D_IND") / c("E_IND"),
        "EXCESS2_IND": c("EBGM_IND") * c("E_IND") - c("E2D_IND"),
    }


def run(draft: DraftRun) -> StageRecord:
    settings, subsets, priors = draft.settings, draft.manifest.counted.subsets, draft.read(Table.PRIOR)
    notes, fits = [], []
    with ExitStack() as open_tables:
        writer = cache(lambda table: open_tables.enter_context(draft.writer(table)))
        results = prefetch_map(
            lambda counts: analysis.score(counts, priors_of(priors, counts.name), settings),
            stored_counts(draft, subsets),
            alike=bool(settings.count.over_time),
        )
        for result in track(results, "Scoring", of=subsets):
            counts = result.counts
            writer(Table.SCORES).write(result.scores.drop("product", "event"))
            for name, columns in result.tables.items():
                writer(Table[name]).write(with_subset(pl.DataFrame(columns), counts.name))
            notes += result.notes
            fits += [(counts.name, model, fit) for model, fit in result.fitted_priors.items()]
            if settings.count.dimensions == 3:
                triple_counts = draft.read_subset(Table.TRIPLE_COUNTS, counts.name)
                for triples in score_triples(triple_counts, counts.pairs, draft.codes, result.priors):
                    writer(Table.TRIPLES).write(triples)
    if fits:
        table = priors_to_table(fits)
        draft.write(Table.INTERACTION_PRIOR, table)
        notes += default_prior_notes(table)
    return StageRecord(notes=notes)
