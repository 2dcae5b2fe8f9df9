"""From a run's candidates to its findings, and the tables that hold them. docs/findings.md has the rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from vaersmine.columns import FINDING_TYPES, KEYS, PAIR_KEYS, VIEW_SCORES
from vaersmine.methods import METHODS
from vaersmine.methods.analysis import priors_of, priors_to_table
from vaersmine.methods.counts import stored_counts
from vaersmine.methods.mgps.prior_fit import PriorFit
from vaersmine.parallel import in_parallel, trim_heap
from vaersmine.progress import track
from vaersmine.review.checks.comparison import DOMINANT_MARK, dominant_class_note
from vaersmine.review.checks.interface import Evidence
from vaersmine.review.evidence import NarrativeSearch, describe_pairs, gather_evidence
from vaersmine.review.folding import fold_into_findings
from vaersmine.review.judging import Judged, checks_table, judge, runnable_checks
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
    everyone, review = Population.read(run), _Review(run)
    subsets = [subset for subset in run.manifest.counted.subsets if subset.reports and not subset.period_end]
    for counts in track(stored_counts(run, subsets), "Checking the signals", of=subsets):
        trim_heap()
        population = everyone.of_subset(counts.subset, counts.n)
        review.add(counts.name, population, candidates.filter(SUBSET=counts.name), watched.filter(SUBSET=counts.name))
    return review.tables()


class _Review:
    """Gathers the tables of one subset after another."""

    def __init__(self, run: StoredRun) -> None:
        self._run, self._checks, self._search = run, runnable_checks(run), NarrativeSearch(run)
        self._last_day = run.manifest.counted.last_received
        self._schemas = {
            Table.FINDINGS: findings_schema(run.score_columns),
            Table.FINDING_VIEWS: VIEWS,
            Table.FINDING_CHECKS: VERDICTS,
            Table.CLASS_NOTES: _CLASS_NOTES,
            Table.RISING: _RISING,
        }
        self._parts = defaultdict[Table, list[pl.DataFrame]](list)
        self._view_priors: list[tuple[str, str, PriorFit]] = []

    def add(self, subset: str, population: Population, candidates: pl.DataFrame, watched: pl.DataFrame) -> None:
        run, patterns = self._run, pattern_candidates(self._run, population, subset)
        scores = pl.concat([candidates, patterns]).unique(KEYS, maintain_order=True)
        priors = priors_of(run.read(Table.PRIOR), subset)
        if scores.height:
            pairs = describe_pairs(run, scores, patterns)
            evidence, fitted = gather_evidence(run, pairs, population, priors, self._search)
            self._view_priors += [(subset, model, prior) for model, prior in fitted.items()]
            priors |= {model: fit.prior for model, fit in fitted.items()}
            self._add_findings(subset, population, evidence)
        else:
            self._find_rising(subset, population, leads=pl.DataFrame())
        if (others := watched.join(scores, KEYS, "anti", maintain_order="left")).height:
            pairs = describe_pairs(run, others.head(MOST_WATCHED_CHECKED), patterns)
            self._keep_checks(judge(gather_evidence(run, pairs, population, priors, self._search)[0], self._checks))

    def tables(self) -> dict[Table, pl.DataFrame]:
        return {
            **{table: stacked(self._parts[table], schema) for table, schema in self._schemas.items()},
            Table.CHECKS: checks_table(self._run),
            Table.VIEW_PRIORS: priors_to_table(self._view_priors),
            Table.NARRATIVE_MATCHES: self._search.matches,
        }

    def _add_findings(self, subset: str, population: Population, evidence: Evidence) -> None:
        run, judged = self._run, judge(evidence, self._checks)

        def fold() -> pl.DataFrame:
            pairs = judged.pairs.with_columns(N_RECENT=count_recent(evidence, population, self._last_day))
            findings = with_titles(fold_into_findings(pairs, evidence.reports), run.codes, population.n)
            rising = self._find_rising(subset, population, findings.filter("LEAD"))
            if rising is None:
                return findings
            return findings.with_columns(RISING=pl.struct(PAIR_KEYS).is_in(rising.to_struct().implode()))

        def word() -> pl.Series:
            self._keep_checks(judged)
            return judged.why()

        findings, why = in_parallel(fold, word)
        findings = with_why_of_stories(findings.with_columns(why.gather(findings["pair"])), run.label, run.words)
        self._keep(Table.FINDINGS, findings)
        self._keep(Table.CLASS_NOTES, pl.DataFrame(_class_notes(run, findings), _CLASS_NOTES, orient="row"))

    def _find_rising(self, subset: str, population: Population, leads: pl.DataFrame) -> pl.DataFrame | None:
        """Keeps the rising pairs, and gives their keys. None where the reports have no dates."""
        if self._last_day is None:
            return None
        rising = find_rising(leads, population, self._last_day)
        self._keep(Table.RISING, _titled(self._run, rising).with_columns(SUBSET=pl.lit(subset)))
        return rising.select(PAIR_KEYS)

    def _keep_checks(self, judged: Judged) -> None:
        self._keep(Table.FINDING_VIEWS, judged.views())
        self._keep(Table.FINDING_CHECKS, judged.verdicts())

    def _keep(self, table: Table, rows: pl.DataFrame) -> None:
        self._parts[table].append(stacked([rows], self._schemas[table]))  # The working columns are let go at once.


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
