"""From a run's candidates to its findings, and the tables that hold them. docs/findings.md has the rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from vaersmine.columns import FINDING_TYPES, KEYS, PAIR_KEYS, VIEW_SCORES
from vaersmine.methods import METHODS
from vaersmine.methods.analysis import priors_of, priors_to_table
from vaersmine.methods.counts import stored_counts
from vaersmine.parallel import trim_heap
from vaersmine.progress import track
from vaersmine.review.checks.comparison import DOMINANT_MARK, dominant_class_note
from vaersmine.review.evidence import NarrativeSearch, describe_pairs, gather_evidence
from vaersmine.review.folding import fold_into_findings
from vaersmine.review.judging import checks_table, judge, runnable_checks
from vaersmine.review.population import Population
from vaersmine.review.rising import count_recent, find_rising
from vaersmine.review.stories import title_of, with_titles
from vaersmine.review.supports import find_patterns
from vaersmine.review.term_kinds import with_term_kinds
from vaersmine.review.why import with_why_of_stories
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

MOST_WATCHED_CHECKED = 500  # In each subset. A watch list may take in every pair.
# The tables have these columns whether or not any check could run.
_KEYS = dict.fromkeys(KEYS, str)
VIEWS = {**_KEYS, "VIEW": str, "TITLE": str, "N": int, **dict.fromkeys(VIEW_SCORES, float), "HOLDS": bool}
VERDICTS = {**_KEYS, "CHECK": str, "VERDICT": str, "SENTENCE": str}
_RISING = {**_KEYS, "TITLE": str, "N": int, "N_RECENT": int, "RATIO": float, "Q_VALUE": float}
_CLASS_NOTES = {"SUBSET": str, "CLASS": str, "NOTE": str}
_MAIN_SCORES = (
    *("N", "N_SERIOUS", "N_DIED", "E", "RR", "RR_MAX"),
    *(name for method in METHODS.values() for name in method.main_columns),
    "SOC",
)


def make_findings(run: StoredRun, candidates: pl.DataFrame, watched: pl.DataFrame) -> dict[Table, pl.DataFrame]:
    """The findings, and the tables behind them, from rows of the scores of the whole and of named subsets.

    The first `watched` pairs face the checks too, but make no finding.
    """
    everyone, last_day = Population.read(run), run.manifest.counted.last_received
    subsets = [subset for subset in run.manifest.counted.subsets if subset.reports and not subset.period_end]
    checks, search = runnable_checks(run), NarrativeSearch(run)
    schemas = {
        Table.FINDINGS: findings_schema(run.score_columns),
        Table.FINDING_VIEWS: VIEWS,
        Table.FINDING_CHECKS: VERDICTS,
        Table.CLASS_NOTES: _CLASS_NOTES,
        Table.RISING: _RISING,
    }
    parts, view_priors = defaultdict[Table, list[pl.DataFrame]](list), []

    def keep(table: Table, rows: pl.DataFrame) -> None:
        parts[table].append(stacked([rows], schemas[table]))  # The working columns are let go at once.

    for counts in track(stored_counts(run, subsets), "Checking the signals", of=subsets):
        trim_heap()
        population, findings = everyone.of_subset(counts.subset, counts.n), pl.DataFrame()
        patterns = pattern_candidates(run, population, counts.name)
        scores = pl.concat([candidates.filter(SUBSET=counts.name), patterns]).unique(KEYS, maintain_order=True)
        priors = priors_of(run.read(Table.PRIOR), counts.name)
        if scores.height:
            evidence, fitted = gather_evidence(run, describe_pairs(run, scores, patterns), population, priors, search)
            view_priors += [(counts.name, model, prior) for model, prior in fitted.items()]
            priors |= {model: fit.prior for model, fit in fitted.items()}
            judged = judge(evidence, checks)
            pairs = judged.pairs.with_columns(N_RECENT=count_recent(evidence.reports, population, last_day))
            findings = with_titles(fold_into_findings(pairs, evidence.reports), run.codes, counts.n)
            findings = with_why_of_stories(findings, run.label, run.words)
            keep(Table.FINDING_VIEWS, judged.views)
            keep(Table.FINDING_CHECKS, judged.verdicts)
            keep(Table.CLASS_NOTES, pl.DataFrame(_class_notes(run, findings), _CLASS_NOTES, orient="row"))
            del evidence, judged, pairs  # Before the next subset's is made.
        others = watched.filter(SUBSET=counts.name).join(scores, KEYS, "anti", maintain_order="left")
        if others.height:
            pairs = describe_pairs(run, others.head(MOST_WATCHED_CHECKED), patterns)
            judged = judge(gather_evidence(run, pairs, population, priors, search)[0], checks)
            keep(Table.FINDING_VIEWS, judged.views)
            keep(Table.FINDING_CHECKS, judged.verdicts)
        if last_day:
            rising = find_rising(findings.filter("LEAD") if scores.height else findings, population, last_day)
            keep(Table.RISING, _titled(run, rising).with_columns(SUBSET=pl.lit(counts.name)))
            if scores.height:
                findings = findings.with_columns(
                    RISING=pl.struct(PAIR_KEYS).is_in(rising.select(PAIR_KEYS).to_struct().implode())
                )
        keep(Table.FINDINGS, findings)
    return {
        **{table: stacked(parts[table], schema) for table, schema in schemas.items()},
        Table.CHECKS: checks_table(run),
        Table.VIEW_PRIORS: priors_to_table(view_priors),
        Table.NARRATIVE_MATCHES: search.matches,
    }


def clinical_patterns(run: StoredRun, population: Population) -> pl.DataFrame:
    """The pairs that a pattern makes candidates, whatever their scores."""
    found = find_patterns(population)
    if "SOC" in run.codes.events:
        found = found.with_columns(run.codes.events["SOC"].gather(found["event"]))
    found = with_term_kinds(found, run)
    return found.filter(~pl.col("EVENT").is_in(run.hidden_events), TERM_KIND="clinical")


def pattern_candidates(run: StoredRun, population: Population, subset: str) -> pl.DataFrame:
    found = clinical_patterns(run, population)
    scores = run.scan(Table.SCORES).filter(pl.col("EVENT").is_in(found["EVENT"].implode()), SUBSET=subset)
    return scores.collect().join(found, PAIR_KEYS, "semi", maintain_order="left")


def _class_notes(run: StoredRun, findings: pl.DataFrame) -> Iterator[tuple[str, str, str]]:
    marked = findings.filter(pl.col("WHY").str.ends_with(f"{DOMINANT_MARK.format(run.words.product)}."))
    named = pl.when(pl.n_unique("PRODUCT") > 1).then(pl.first("class")).otherwise(pl.first("PRODUCT")).alias("name")
    for subset, of_class, name in marked.group_by("SUBSET", "class", maintain_order=True).agg(named).iter_rows():
        yield subset, of_class, dominant_class_note(run.label(name), "year" in run.manifest.strata)


def _titled(run: StoredRun, pairs: pl.DataFrame) -> pl.DataFrame:
    shown = pairs.filter(~pl.col("EVENT").is_in(run.hidden_events))
    titles = [title_of(run.label(product), event) for product, event in shown.select("PRODUCT", "EVENT").iter_rows()]
    return shown.with_columns(TITLE=pl.Series(titles, dtype=pl.String))


def findings_schema(scores: Mapping[str, Any]) -> dict[str, Any]:
    """In the order in which a reviewer reads a row, and fills in a decision."""
    ahead = ("FINDING", "LEAD", "STANDING", "TITLE", *KEYS, "WHY", "DECISION", "NOTE")
    main = {name: scores[name] for name in _MAIN_SCORES if name in scores}
    types = {**_KEYS, **main, "PASSES": bool, **FINDING_TYPES}
    return {name: types[name] for name in (*ahead, *types)}


def stacked(parts: Iterable[pl.DataFrame], schema: Mapping[str, Any]) -> pl.DataFrame:
    """The parts under one schema. A column that a part lacks is null."""
    fitted = (part.select(pl.col(name).cast(schema[name]) for name in part.columns if name in schema) for part in parts)
    return pl.concat([pl.DataFrame(schema=schema), *fitted], how="diagonal")
