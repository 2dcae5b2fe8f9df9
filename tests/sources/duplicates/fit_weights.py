"""Fit the weights of the duplicate model again: python -m tests.sources.duplicates.fit_weights RELEASE

RELEASE is a folder with the zips of a VAERS release that has the ORDER column.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tests.sources.duplicates.known_links import LAST_YEAR_OF_FIT, case_of, ingest_unlinked, precision_and_recall
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.table_names import Table
from vaersmine.sources.duplicates.agreements import evidence
from vaersmine.sources.duplicates.linking import WEIGHTS, pairs_to_compare
from vaersmine.sources.duplicates.traits import traits_of

# CDC missed some links. Were those pairs fitted as two people, no evidence could count as strong.
SHARE_LINKED = 0.9
# The early years have few busy days and few crowds, so these are held at what the laws of chance give them.
HELD = {"rarity": 1, "others there with those terms": -1}


def fit_weights(run):
    """A logistic model with a standard normal prior on each weight but the intercept."""
    reports = run.read(Table.REPORTS)
    tables = run.read(Table.VACCINES), run.read(Table.REPORT_VACCINES), run.incidence(Table.REPORT_TERMS)
    traits = traits_of(reports, *tables, run.read(Table.TERMS)["EVENT"].to_list())
    chance, a, b = pairs_to_compare(traits)
    found = evidence(traits, chance, a, b)
    case, year = case_of(reports["VAERS_ID"].to_numpy()), reports["year"].to_numpy()
    early = np.maximum(year[a], year[b]) <= LAST_YEAR_OF_FIT
    x, linked = np.column_stack(list(found.values()))[early], (case[a] == case[b])[early]
    shrunk = np.array([name != "any pair" for name in found])

    def loss_and_gradient(weights):
        same_case = expit(x @ weights)
        likelihood = np.where(linked, SHARE_LINKED * same_case, 1 - SHARE_LINKED * same_case)
        slope = np.where(linked, 1, -1) / likelihood * SHARE_LINKED * same_case * (1 - same_case)
        return (shrunk * weights**2).sum() / 2 - np.log(likelihood).sum(), shrunk * weights - x.T @ slope

    bounds = [(HELD.get(name), HELD.get(name)) for name in found]
    fitted = minimize(loss_and_gradient, np.zeros(len(found)), jac=True, bounds=bounds, tol=1e-12)
    return dict(zip(found, fitted.x.round(2).tolist(), strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as before, tempfile.TemporaryDirectory() as after:
        weights = read_current(ingest_unlinked(Path(sys.argv[1]), Path(before)), "ingest", fit_weights)
        Path(str(WEIGHTS)).write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
        precision, recall = precision_and_recall(ingest_unlinked(Path(sys.argv[1]), Path(after)))
    print(f"Wrote {WEIGHTS}. After {LAST_YEAR_OF_FIT}: precision {precision:.3f}, recall {recall:.3f}.")
