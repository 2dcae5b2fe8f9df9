"""calibrate: how many pairs the run's lists would hold by chance alone."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field
from typer import Option

from vaersmine.columns import COLUMN_NEEDS, PAIR_KEYS
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, find_columns, lookup, table_answer
from vaersmine.commands.selection import find_subset
from vaersmine.errors import notice
from vaersmine.methods.analysis import analyse, one_blas_thread
from vaersmine.methods.reports import Reports
from vaersmine.methods.score_rows import passes
from vaersmine.parallel import prefetch_map
from vaersmine.phrases import counted
from vaersmine.progress import track
from vaersmine.review.findings import clinical_patterns
from vaersmine.review.population import Population
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.settings import Settings
from vaersmine.sql import score_conditions

SHUFFLES = 20
_READING = (
    "EXPECTED is the mean, and LOWEST and HIGHEST the range, over {shuffles} of the terms between reports "
    "of the same stratum, in which no product goes with any event. For patterns, they are also as serious.",
    "This measures chance, and no bias of reporting: a pair beyond it is still no proof of cause. For a score that "
    "ignores the strata, such as a crude PRR, EXPECTED also holds the pairs that the strata explain.",
)


@lookup("score", slow=True)
def calibrate(
    run: StoredRun,
    *,
    shuffles: Annotated[
        int, Field(ge=1), Option(min=1, metavar="N", help="More take longer, and give a surer mean.")
    ] = SHUFFLES,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """How many pairs the run's lists would hold by chance alone.

    Each shuffle hands every report's terms to a report of the same stratum, and the run's analysis is done again.
    Shuffles are seeded, and the run is not changed. This measures chance, and no bias of reporting. For a score
    that ignores the strata, such as a crude PRR, the pairs expected also hold those that the strata explain.

    Returns
    -------
    polars.DataFrame
        LIST is "rule", "rgps_only", "pattern", a watch list's name, or with count.over_time "rule at any look".
        OBSERVED is its number of pairs. EXPECTED, LOWEST and HIGHEST are that number's mean and range over the
        shuffles.

    Examples
    --------
    >>> vaersmine.calibrate("demo-run", shuffles=2, columns="LIST,EXPECTED").row(0)
    ('rule', 0.0)
    """
    find_columns(columns, ["LIST", "OBSERVED", "EXPECTED", "LOWEST", "HIGHEST"])  # Before the long wait.
    lists = _Lists(run, find_subset(run, subset))
    names, observed = zip(*lists.sizes(seed=None), strict=True)
    with one_blas_thread():
        sizes = prefetch_map(lambda seed: [size for _, size in lists.sizes(seed)], range(shuffles), alike=True)
        by_chance = np.array(list(track(sizes, "Shuffling", of=range(shuffles))))
    figures = {"EXPECTED": by_chance.mean(axis=0), "LOWEST": by_chance.min(axis=0), "HIGHEST": by_chance.max(axis=0)}
    rows = pl.DataFrame({"LIST": names, "OBSERVED": observed, **figures})
    reading = [paragraph.format(shuffles=counted(shuffles, "shuffle")) for paragraph in _READING]
    return table_answer(rows, limit, columns, remarks=reading).saved_to(output, force)


class _Lists:
    """A run's lists, which can be made again from any reports."""

    def __init__(self, run: StoredRun, subset: Subset) -> None:
        self.subset, self._settings, record = subset, run.settings, run.manifest.counted
        self._rule, self._watch = score_conditions(run.settings, run.score_columns)
        self._rgps_only = ["RGPS_ONLY"] if "RGPS_ONLY" in run.score_columns else []
        self._columns = [name for one in (self._rule, *self._watch.values()) for name in one.columns]
        self._looks = [one for one in record.subsets if one.period_end] if subset == record.whole else []
        self._is_shown = ~pl.col("EVENT").is_in(run.hidden_events)

        self._run, self._reports = run, Reports.of_run(run.as_of(subset))
        if not (self._reports.as_of or any(name.endswith("_YEAR") for name in self._columns)):
            self._reports = self._reports.without_year_view()
        has_patterns = all(map(run.knows, ("vax_dose", "onset_days", "alone")))
        self._population = Population.read(run.as_of(subset)).of_subset(subset) if has_patterns else None
        if run.has_outdated_rgps:
            notice("This run's RGPS is that of an earlier release. OBSERVED is by today's, as the shuffles are.")

    def sizes(self, seed: int | None) -> Iterator[tuple[str, int]]:
        """Of the reports as they are, or in the shuffle with this seed."""
        reports = self._reports if seed is None else self._reports.shuffled(self.subset, seed)
        scores = analyse(reports, self._settings_for([*self._columns, *self._rgps_only]), self.subset).scores
        shown = scores.filter(self._is_shown)
        yield "rule", int(passes(shown, self._rule).sum())
        if self._looks:
            yield "rule at any look", self._passing_at_any_look(reports)
        if self._rgps_only:
            yield "rgps_only", int(shown["RGPS_ONLY"].sum())
        if population := self._population:
            population = population if seed is None else population.shuffled(self._settings.count.age_bands, seed)
            yield "pattern", clinical_patterns(self._run, population).height
        for name, condition in self._watch.items():
            yield name, int(passes(scores, condition).sum())

    def _passing_at_any_look(self, reports: Reports) -> int:
        settings, look, passing = self._settings_for(self._rule.columns), None, set()
        for period in self._looks:
            look = analyse(reports, settings, period, before=look)
            shown = look.scores.filter(self._is_shown)
            passing |= set(shown.filter(passes(shown, self._rule)).select(PAIR_KEYS).rows())
        return len(passing)

    def _settings_for(self, columns: Sequence[str]) -> Settings:
        """With only the methods that these columns need."""
        score = self._settings.score
        needed = [name for name in score.methods if any(name in COLUMN_NEEDS.get(one, ()) for one in columns)]
        lean = score.model_copy(update={"methods": needed, "interactions": False})
        return self._settings.model_copy(update={"score": lean})
