"""From a run's candidates to its findings. docs/findings.md has the rules."""

import polars as pl

from vaersmine.methods.counts import stored_counts
from vaersmine.methods.priors import priors_of, priors_to_table
from vaersmine.parallel import in_parallel
from vaersmine.progress import track
from vaersmine.review import schemas
from vaersmine.review.checked_reports import Population
from vaersmine.review.evidence import describe_pairs, gather_evidence
from vaersmine.review.folding import fold_into_findings
from vaersmine.review.judging import judge
from vaersmine.review.narratives import NarrativeSearch
from vaersmine.review.runnable_checks import checks_table, runnable_checks
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table


def make_findings(run: StoredRun, candidates: pl.DataFrame) -> dict[Table, pl.DataFrame]:
    """The findings, and the tables behind them. `candidates` are rows of the scores, of the whole and named subsets."""
    pairs, everyone = in_parallel(lambda: describe_pairs(run, candidates), lambda: Population.read(run))
    subsets = [subset for subset in run.manifest.counted.subsets if subset.name in pairs["SUBSET"]]
    checks, search = runnable_checks(run), NarrativeSearch(run)

    findings, views, verdicts, view_priors = [], [], [], []
    for counts in track(stored_counts(run, subsets), "Checking the signals", of=subsets):
        population, own = everyone.of_subset(counts.subset, counts.n), pairs.filter(SUBSET=counts.name)
        priors = priors_of(run.read(Table.PRIOR), counts.name)
        evidence, fitted = gather_evidence(run, own, population, priors, search)
        view_priors += [(counts.name, model, prior) for model, prior in fitted.items()]
        judged = judge(evidence, checks)
        findings.append(fold_into_findings(judged.pairs, evidence.reports))
        views.append(judged.views)
        verdicts.append(judged.verdicts)
        del population, evidence  # Before the next subset's are made.
    return {
        Table.FINDINGS: schemas.stacked(findings, schemas.findings_schema(run.score_columns)),
        Table.FINDING_VIEWS: schemas.stacked(views, schemas.VIEWS),
        Table.FINDING_CHECKS: schemas.stacked(verdicts, schemas.VERDICTS),
        Table.CHECKS: checks_table(run),
        Table.VIEW_PRIORS: priors_to_table(view_priors),
        Table.NARRATIVE_MATCHES: search.matches,
    }
