"""The set of reports that a paper studies, the steps that select it, and its tables."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vaersmine.arrays import incidence
from vaersmine.columns import ALL
from vaersmine.errors import VaersmineError
from vaersmine.methods.score_rows import strongest_first
from vaersmine.outputs.pair_names import event_name
from vaersmine.phrases import any_of, counted
from vaersmine.questions.characteristics import characteristics
from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.questions.profile.onset_summary import Onset, summarise_onset
from vaersmine.rundir.reader import StoredRun


class Step(NamedTuple):
    name: str
    reports: int  # Left after it.
    lost: int = 0
    lost_as: str = ""
    cleaning: bool = False  # The run took it for all its pairs.

    @property
    def loss(self) -> str:
        return f"{self.lost:,} {self.lost_as}"


def flow(cases: CountedCases, chosen: CaseSet, events: str | None, studied: int) -> list[Step]:
    rows = cases.run.manifest.counted.rows
    steps = [Step("In the input", rows.read)]

    def add(name: str, left: int, lost_as: str = "", cleaning: bool = False) -> None:
        steps.append(Step(name, left, steps[-1].reports - left, lost_as, cleaning))

    for fate, lost in rows.losses():
        add(fate.remaining, steps[-1].reports - lost, fate.described(cases.run.words), cleaning=True)
    add("Counted in the analysis", rows.counted)
    if cases.subset.name != ALL:
        add(f'In the subset "{cases.subset.name}"', cases.subset.reports, "outside the subset")
    add(
        f"Of {any_of(chosen.names)}", len(cases.cases(CaseSet(chosen.products))), f"of other {cases.run.words.product}s"
    )
    if chosen.where:
        add(f"Where {chosen.sql}", len(cases.cases(chosen)), "with that false or unknown")
    if events:
        add(f"With {events}", studied, "with other events only")
    return steps


def event_scores(cases: CountedCases, chosen: CaseSet, events: pl.DataFrame | None) -> pl.DataFrame:
    """A row for each named product and event. Under a condition, scored afresh among the reports that meet it."""
    assert chosen.products is not None
    rows = _scored_afresh(cases, chosen, chosen.products) if chosen.where else cases.reported_pairs()
    for named, keys in ((chosen.products, ["PRODUCT", "PRODUCT_KIND"]), (events, ["EVENT", "EVENT_KIND"])):
        rows = rows if named is None else rows.join(named.lazy(), keys, "semi", maintain_order="left")
    return strongest_first(rows.collect())


def _scored_afresh(cases: CountedCases, chosen: CaseSet, products: pl.DataFrame) -> pl.LazyFrame:
    from vaersmine.methods.analysis import analyse
    from vaersmine.methods.reports import Reports

    run, every = cases.run, cases.run.cases()
    # A vaccine field can hold for one named product of a report and fail for another, so each has its own reports.
    own = {code: cases.cases(replace(chosen, products=products.filter(product=code))) for code in products["product"]}
    others = cases.cases(replace(chosen, others=True))
    had = every.products.tocoo()
    unnamed = ~np.isin(had.col, list(own))
    case = np.concatenate([had.row[unnamed], *(one.to_numpy() for one in own.values())])
    product = np.concatenate([had.col[unnamed], *(np.full(len(one), code) for code, one in own.items())])
    kept = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(pl.concat([others, *own.values()]).implode())
    population = replace(every, products=incidence(case, product, had.shape)).where(kept)

    # Interactions are no part of a profile.
    settings = run.settings.model_copy(update={"score": run.settings.score.model_copy(update={"interactions": False})})
    scores = analyse(Reports.of_cases(run.codes, population), settings).scores
    return scores.drop("product", "event").with_columns(SUBSET=pl.lit(cases.subset.name)).lazy()


@dataclass(frozen=True)
class Study:
    run: StoredRun  # For its manifest and settings. Its tables may since have been replaced.
    subset: str
    chosen: CaseSet
    title: str  # "reports of ... with ..."
    reports: int
    versus: tuple[str, int] | None  # In words, and their number.
    on_both_sides: int
    steps: list[Step]
    characteristics: pl.DataFrame
    events: pl.DataFrame
    onset: Onset

    @property
    def flow(self) -> pl.DataFrame:
        return pl.DataFrame([step[:2] for step in self.steps], ["STEP", "REPORTS"], orient="row")

    @property
    def overlap(self) -> str:
        """A sentence to follow the one on `versus`, where the sides are not separate groups."""
        shared = counted(self.on_both_sides, "report")
        return f" The two groups share {shared}, counted in each." if self.on_both_sides else ""

    def facts(self) -> dict[str, Any]:
        tables = {"flow": self.flow, "characteristics": self.characteristics, "events": self.events}
        rows = {name: table.to_dicts() for name, table in tables.items()}
        return {"reports": self.reports, **rows, "onset": self.onset.figures()}

    @property
    def with_shares(self) -> pl.DataFrame:
        """The characteristics, with each count as a percentage of its side too."""
        table = self.characteristics.clone().insert_column(3, (100 * pl.col("N") / self.reports).alias("PERCENT"))
        if self.versus is None:
            return table.drop("N_VERSUS")
        return table.with_columns(PERCENT_VERSUS=100 * pl.col("N_VERSUS") / (self.versus[1] or None))


def study(cases: CountedCases, chosen: CaseSet, events: pl.DataFrame | None, versus: CaseSet | None) -> Study:
    names = None if events is None else any_of([event_name(row) for row in events.iter_rows(named=True)])
    among = None if events is None else cases.with_events(events)
    rest = (f", with {names}" if names else "") + cases.in_the_subset
    sides = [
        (side, cases.rows(side, among=among)["case"].unique(maintain_order=True)) for side in (chosen, versus) if side
    ]
    studied = sides[0][1]
    if studied.is_empty():
        raise VaersmineError(f"There are no {chosen.describe()}{rest}, so there is nothing to describe.")
    return Study(
        run=cases.run,
        subset=cases.subset.name,
        chosen=chosen,
        title=chosen.describe() + rest,
        reports=len(studied),
        versus=(versus.describe() + rest, len(sides[1][1])) if versus else None,
        on_both_sides=int(studied.is_in(sides[1][1].implode()).sum()) if versus else 0,
        steps=flow(cases, chosen, names, len(studied)),
        characteristics=characteristics(cases, sides),
        events=event_scores(cases, chosen, events),
        onset=summarise_onset(cases.run, studied),
    )
