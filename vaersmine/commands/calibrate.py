"""calibrate: how many pairs the run's lists would hold by chance alone."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field
from typer import Option

from vaersmine.columns import COLUMN_NEEDS, PAIR_KEYS
from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, find_columns, python_function
from vaersmine.commands.selection import find_subset
from vaersmine.commands.terminal.console import progress_bar, say
from vaersmine.commands.terminal.tables import Format, print_rows, remark
from vaersmine.methods.analysis import analyse
from vaersmine.methods.judgements import passes
from vaersmine.methods.reports import Reports
from vaersmine.notices import notice
from vaersmine.phrases import counted
from vaersmine.progress import track
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun, read_current
from vaersmine.rundir.setting_conditions import score_conditions
from vaersmine.settings import Settings

SHUFFLES = 20
_READING = (
    "EXPECTED is the mean, and LOWEST and HIGHEST the range, over {shuffles} of the terms between reports "
    "of the same stratum, in which no product goes with any event.",
    "This measures chance, and no bias of reporting: a pair beyond it is still no proof of cause. For a score that "
    "ignores the strata, such as a crude PRR, EXPECTED also holds the pairs that the strata explain.",
)


@python_function
def calibrate(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    shuffles: Annotated[int, Field(ge=1)] = SHUFFLES,
    subset: str | None = None,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """How many pairs the run's lists would hold by chance alone.

    Each shuffle hands every report's terms to a report of the same stratum, and the run's analysis is done again.
    Shuffles are seeded, and the run is not changed. This measures chance, and no bias of reporting. For a score
    that ignores the strata, such as a crude PRR, the pairs expected also hold those that the strata explain.

    Parameters
    ----------
    run_dir : path
        A run directory, or a history.
    shuffles : int
        How many.
    subset : str, optional
        A named subset or a period, whose reports alone are shuffled. By default "all".
    limit : int, optional
        At most this many rows.
    columns : str or list of str, optional
        Only these columns.

    Returns
    -------
    polars.DataFrame
        LIST is "rule", "rgps_only", a watch list's name, or with count.over_time "rule at any look". OBSERVED is
        its number of pairs. EXPECTED, LOWEST and HIGHEST are the mean and the range of that number over the shuffles.

    Examples
    --------
    >>> vaersmine.calibrate("demo-run", shuffles=2, columns="LIST,EXPECTED").row(0)
    ('rule', 0.0)
    """
    chosen = find_columns(columns, ["LIST", "OBSERVED", "EXPECTED", "LOWEST", "HIGHEST"])
    lists = read_current(run_dir, "score", lambda run: _Lists(run, find_subset(run, subset)))
    names, observed = zip(*lists.sizes(lists.reports), strict=True)
    by_chance = np.array(
        [
            [size for _, size in lists.sizes(lists.reports.shuffled(lists.subset, seed))]
            for seed in track(range(shuffles), "Shuffling", of=range(shuffles))
        ]
    )
    figures = {"EXPECTED": by_chance.mean(axis=0), "LOWEST": by_chance.min(axis=0), "HIGHEST": by_chance.max(axis=0)}
    return pl.DataFrame({"LIST": names, "OBSERVED": observed, **figures}).select(chosen or pl.all())[:limit]


def command(
    shuffles: Annotated[int, Option(min=1, metavar="N", help="More take longer, and give a surer mean.")] = SHUFFLES,
    subset: options.SubsetName = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    with progress_bar():
        rows = calibrate(run_dir, shuffles=shuffles, subset=subset, columns=columns)
    print_rows(rows, format, limit=limit)
    if format == Format.table:
        say()
    for paragraph in _READING:
        remark(paragraph.format(shuffles=counted(shuffles, "shuffle")), format)


class _Lists:
    """A run's lists, which can be made again from any reports."""

    def __init__(self, run: StoredRun, subset: Subset) -> None:
        self.subset, self._settings, record = subset, run.settings, run.manifest.counted
        self._rule, self._watch = score_conditions(run.settings, run.score_columns)
        self._rgps_only = ["RGPS_ONLY"] if "RGPS_ONLY" in run.score_columns else []
        self._columns = [name for one in (self._rule, *self._watch.values()) for name in one.columns]
        self._looks = [one for one in record.subsets if one.period_end] if subset == record.whole else []
        self._is_shown = ~pl.col("EVENT").is_in(run.hidden_events)

        self.reports = Reports.of_cases(run.codes, run.cases())
        if not any(name.endswith("_YEAR") for name in self._columns):
            self.reports = self.reports.without_year_view()
        if run.has_outdated_rgps:
            notice("This run's RGPS is that of an earlier release. OBSERVED is by today's, as the shuffles are.")

    def sizes(self, reports: Reports) -> Iterator[tuple[str, int]]:
        scores = analyse(reports, self._settings_for([*self._columns, *self._rgps_only]), self.subset).scores
        shown = scores.filter(self._is_shown)
        yield "rule", int(passes(shown, self._rule).sum())
        if self._looks:
            yield "rule at any look", self._passing_at_any_look(reports)
        if self._rgps_only:
            yield "rgps_only", int(shown["RGPS_ONLY"].sum())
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
