"""The set of reports that a paper studies, the steps that select it, and its tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vaersmine.arrays import incidence
from vaersmine.columns import ALL, TOPIC
from vaersmine.errors import VaersmineError
from vaersmine.methods.score_rows import strongest_first
from vaersmine.phrases import any_of, counted
from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.questions.grouping import number_values, with_age_bands
from vaersmine.questions.profile.characteristics import Onset, characteristics, described, summarise_onset
from vaersmine.questions.tabulate import EVENT, ORGAN_CLASS, tabulate_cases, values_of_cases
from vaersmine.review.term_kinds import with_term_kinds
from vaersmine.rundir.cases import band_in_words
from vaersmine.rundir.reader import StoredRun

MOST_REPORTED, MOST_SUBGROUPS = 50, 40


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
    clinical_events: pl.DataFrame  # Those that the forest plot may show.
    onset: Onset
    # By name, those of `most_reported`, `topics`, `organ_classes`, `subgroups` and `onset_by_event` that apply.
    further_tables: dict[str, pl.DataFrame]

    @property
    def flow(self) -> pl.DataFrame:
        return pl.DataFrame([step[:2] for step in self.steps], ["STEP", "REPORTS"], orient="row")

    @property
    def overlap(self) -> str:
        """A sentence to follow the one on `versus`, where the sides are not separate groups."""
        shared = counted(self.on_both_sides, "report")
        return f" The two groups share {shared}, counted in each." if self.on_both_sides else ""

    def facts(self) -> dict[str, Any]:
        tables = {
            "flow": self.flow,
            "characteristics": self.characteristics,
            "events": self.events,
        } | self.further_tables
        rows = {name: table.to_dicts() for name, table in tables.items()}
        return {"reports": self.reports, **rows, "onset": self.onset.figures()}

    @property
    def with_shares(self) -> pl.DataFrame:
        """The characteristics, with each count as a percentage of its side too."""
        table = self.characteristics.clone().insert_column(3, (100 * pl.col("N") / self.reports).alias("PERCENT"))
        if self.versus is None:
            return table.drop("N_VERSUS")
        return table.with_columns(PERCENT_VERSUS=100 * pl.col("N_VERSUS") / (self.versus[1] or None))


def study(
    cases: CountedCases,
    chosen: CaseSet,
    events: pl.DataFrame | None,
    names: str | None,
    versus: CaseSet | None,
    by: list[str],
    bands: Sequence[float],
) -> Study:
    """`names` is the `events` in words."""
    run, among = cases.run, None if events is None else cases.with_events(events)
    rest = (f", with {names}" if names else "") + cases.in_the_subset
    own = described(cases, chosen, among, bands)
    if own.is_empty():
        raise VaersmineError(f"There are no {chosen.describe()}{rest}, so there is nothing to describe.")
    studied, others = own["case"], described(cases, versus, among, bands) if versus else own.clear()
    groups = {"N": own, "N_VERSUS": others}
    if "serious" in own and own["serious"].count():
        groups |= {"N_SERIOUS": own.filter("serious"), "N_NOT_SERIOUS": own.filter(~pl.col("serious"))}
    table, scores = characteristics(groups), event_scores(cases, chosen, events)
    clinical = scores.filter(with_term_kinds(scores, run)["TERM_KIND"] == "clinical")

    def tabulated(item: str) -> pl.DataFrame:
        return tabulate_cases(cases, chosen, None, [item], among=studied).rows.rename({item: item.upper()})

    further = {"most_reported": tabulated(EVENT).head(MOST_REPORTED)}
    if "SOC" in run.codes.events:
        further["organ_classes"] = tabulated(ORGAN_CLASS)
    if TOPIC in run.codes.events["EVENT_KIND"]:
        further["topics"] = tabulated(TOPIC)
    if by:
        further["subgroups"] = _subgroups(own, with_age_bands(values_of_cases(cases, chosen, by, studied), bands))
    if events is not None and 1 < events.height <= MOST_REPORTED:
        onsets = (
            summarise_onset(cases.onset_days(chosen, cases.with_events(event, studied)))
            for event in events.iter_slices(1)
        )
        rows = [{"EVENT": name, **onset.figures()} for name, onset in zip(events["EVENT"], onsets, strict=True)]
        further["onset_by_event"] = pl.DataFrame(rows, infer_schema_length=None)
    return Study(
        run=run,
        subset=cases.subset.name,
        chosen=chosen,
        title=chosen.describe() + rest,
        reports=len(studied),
        versus=(versus.describe() + rest, others.height) if versus else None,
        on_both_sides=int(studied.is_in(others["case"].implode()).sum()),
        steps=flow(cases, chosen, names, len(studied)),
        characteristics=table if versus else table.with_columns(N_VERSUS=pl.lit(None, pl.Int64)),
        events=scores,
        clinical_events=clinical if events is None or events.height > MOST_REPORTED else scores,
        onset=summarise_onset(cases.onset_days(chosen, studied)),
        further_tables=further,
    )


def _subgroups(own: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """The characteristics, with a column for each value."""
    fields = values.drop("case")
    names, place = number_values(fields)
    if len(names) > MOST_SUBGROUPS:
        raise VaersmineError(
            f"--by gives {len(names):,} subgroups, and {MOST_SUBGROUPS} fit side by side. Use tabulate."
        )
    members = (
        own.filter(pl.col("case").is_in(values["case"].filter(place == at).implode())) for at in range(len(names))
    )
    return characteristics(
        {f"{','.join(fields.columns)} {band_in_words(name)}": rows for name, rows in zip(names, members, strict=True)}
    )
