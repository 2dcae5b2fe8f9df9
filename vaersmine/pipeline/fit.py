"""fit: the priors of each subset."""

import polars as pl

from vaersmine.methods import analysis
from vaersmine.methods.analysis import default_prior_notes, priors_to_table
from vaersmine.methods.counts import Counts, stored_counts
from vaersmine.methods.mgps.prior_fit import PriorFit, fit_prior
from vaersmine.methods.triples import FEWEST_REPORTS
from vaersmine.parallel import parallel_map, prefetch_map
from vaersmine.progress import track
from vaersmine.rundir.manifest import StageRecord
from vaersmine.rundir.table_names import Table
from vaersmine.rundir.writer import DraftRun


def run(draft: DraftRun) -> StageRecord:
    settings, subsets = draft.settings, draft.manifest.counted.subsets

    def fit(counts: Counts) -> list[tuple[str, str, PriorFit]]:
        models = analysis.fit(counts, settings)
        if settings.count.dimensions == 3:
            models |= _fit_triples(draft.read_subset(Table.TRIPLE_COUNTS, counts.name), settings.fit.squash)
        return [(counts.name, model, fitted) for model, fitted in models.items()]

    each_subset = prefetch_map(fit, stored_counts(draft, subsets), alike=bool(settings.count.over_time))
    fits = [one for of_subset in track(each_subset, "Fitting priors", of=subsets) for one in of_subset]
    table = priors_to_table(fits)
    draft.write(Table.PRIOR, table)
    return StageRecord(notes=default_prior_notes(table))


def _fit_triples(counts: pl.DataFrame, squash: bool) -> dict[str, PriorFit]:
    def fit(model: str) -> PriorFit:
        rows = counts.filter(PATTERN=model.removesuffix("_IND"))
        e = rows["E_IND" if model.endswith("_IND") else "E"]
        return fit_prior([(rows["N"].to_numpy(), e.to_numpy())], FEWEST_REPORTS, squash)

    models = ("PEE", "PEE_IND", "PPE", "PPE_IND")
    return dict(zip(models, parallel_map(fit, models), strict=True))
