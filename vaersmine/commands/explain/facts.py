"""What there is to know about one pair, as the keys of its JSON, and a few plain sentences that are true of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from vaersmine.arrays import Ints
from vaersmine.columns import (
    ADJUSTED_LIMIT,
    ALL,
    FINDING_COLUMNS,
    JUDGEMENT_COLUMNS,
    PRIOR_PARAMETERS,
    SUPPORTS,
    YEAR_LIMIT,
)
from vaersmine.commands.selection import Pair, excluded_sentence
from vaersmine.errors import VaersmineError
from vaersmine.methods import METHODS, methods_of
from vaersmine.methods.margins import expected_without_each
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.mgps import Mgps
from vaersmine.methods.score_rows import HAS_FEW_COMPARISONS, figures_in_rule, with_judgements
from vaersmine.outputs.wording import among_counted
from vaersmine.phrases import counted, listed, number
from vaersmine.review.checks.interface import CAUTION, DOUBT
from vaersmine.review.one_pair import judge_pair
from vaersmine.rundir.cases import is_member
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

Facts = Mapping[str, Any]
# A masker is named only where its absence would raise the RR by this factor.
NOTABLE_RISE = 1.1
_LONGEST_RULE = 100


def summarise(run: StoredRun, facts: Facts) -> list[str]:
    in_rule = figures_in_rule(run.settings.report.rule, run.score_columns)
    return [
        f"{_observed(run, facts)}{_by_the_rule(run, facts, in_rule)}.",
        f"{_strongest_masker(facts)}{_by_other_methods(facts, in_rule)}.",
        f"{_objection(facts)}{_footing(facts)}",
    ]


def why_no_scores(pair: Pair) -> list[str]:
    if pair.excluded:
        return [excluded_sentence([pair.keys["EVENT"]]), "So the pair has no scores, however often it was reported."]
    both = f"both {pair.keys['PRODUCT']} and {pair.keys['EVENT']}"
    return [f"No report has {both}, {among_counted(pair.subset)}.", "N is 0, so the pair has no scores."]


def _observed(run: StoredRun, facts: Facts) -> str:
    where = "" if facts["SUBSET"] == ALL else f' in the subset "{facts["SUBSET"]}"'
    basis = f" from {listed(run.manifest.strata)} alone" if run.manifest.strata else ""
    return (
        f"{counted(facts['N'], 'report')}{where} {'has' if facts['N'] == 1 else 'have'} both {facts['PRODUCT']} and "
        f"{facts['EVENT']}, against {number(facts['E'])} expected{basis}"
    )


def _by_the_rule(run: StoredRun, facts: Facts, in_rule: list[str]) -> str:
    if facts["PASSES"] is None:
        return ""
    figures = listed([f"{name} {number(facts[name])}" for name in in_rule if name != "N"])
    passes = "passes" if facts["PASSES"] else "does not pass"
    rule = run.settings.report.rule
    clause = f"; with {figures} the pair" if figures else "; the pair"
    clause += f" {passes} the rule {rule}" if len(rule) <= _LONGEST_RULE else f" {passes} the run's rule"
    by_mgps = METHODS[Mgps.name] in methods_of(in_rule)
    if facts["PASSES"] and facts["EVENT"] in run.hidden_events:
        return f"{clause}, but report.hide_events keeps it off the lists"
    if facts["GOES_WITH_YEAR"]:
        return f"{clause}, but EB05 falls to {number(facts['EB05_YEAR'])} once year is a stratum"
    if by_mgps and not facts["PASSES"] and facts["RR_MAX"] < SIGNAL_LEVEL:
        return f"{clause}, and with these margins RR could not pass {number(facts['RR_MAX'])}"
    return clause


def _strongest_masker(facts: Facts) -> str:
    strongest = next(iter(facts["maskers"]), None)
    if strongest is None or strongest["RR_WITHOUT"] < NOTABLE_RISE * facts["RR"]:
        return f"No other single product holds the RR of {number(facts['RR'])} down by much"
    return (
        f"Without the reports of {strongest['PRODUCT']}, RR would rise from {number(facts['RR'])} "
        f"to {number(strongest['RR_WITHOUT'])}"
    )


def _by_other_methods(facts: Facts, in_rule: list[str]) -> str:
    """The methods that have a usual level, and that the rule does not ask."""
    clauses = []
    for method in methods_of(facts):
        if method.lower and method.level is not None and method.lower not in in_rule:
            if (lower := facts[method.lower]) is None:
                clauses.append(f"; {method.label} has no score for this event")
            else:
                standing = f"{'above' if lower > method.level else 'not above'} the usual level of {method.level}"
                clauses.append(f"; {method.label} gives {method.lower} {number(lower)}, {standing}")
    if facts.get("RGPS_ONLY"):
        clauses.append("; so RGPS finds a signal that MGPS misses")
    return "".join(clauses)


def _objection(facts: Facts) -> str:
    """The first doubt, or else caution, so that the summary does not read as a clean signal."""
    for verdict, opening in ((DOUBT, "Another explanation to weigh"), (CAUTION, "A caution")):
        if told := [check["SENTENCE"] for check in facts["checks"] if check["VERDICT"] == verdict]:
            return f"{opening}: {told[0]} "
    return ""


def _footing(facts: Facts) -> str:
    few = ", too few to trust the intervals" if facts["FEW_COMPARISONS"] else ""
    return (
        f"The comparison rests on {counted(facts['PRR_B'], 'other report')} of the event{few}; "
        "it describes reporting and is no proof of cause."
    )


def gather_facts(run: StoredRun, pair: Pair) -> dict[str, Any]:
    if pair.scores is None:
        unjudged = dict.fromkeys([*FINDING_COLUMNS, *JUDGEMENT_COLUMNS, *SUPPORTS, "prior", "masking", "main_class"])
        empty: dict[str, Any] = {name: [] for name in ("views", "checks", "strata", "maskers", "adjusted_for")}
        return {**pair.keys, "N": 0, **unjudged, **empty, "summary": why_no_scores(pair)}
    cases, products = _flag_cases(run, pair), run.read(Table.PRODUCTS)
    prior = run.read_subset(Table.PRIOR, pair.subset.name).filter(MODEL="EBGM")
    facts = {
        **pair.scores,
        **judge_pair(run, pair.scores),
        **_judgements(run, pair),
        "strata": _by_stratum(run, cases).to_dicts(),
        "prior": next(prior.select(*PRIOR_PARAMETERS, "SOURCE").iter_rows(named=True), None),
        "maskers": _maskers(run, cases).to_dicts(),
        "adjusted_for": _adjusted_for(run, pair, products).to_dicts() if run.has(Table.RGPS_EFFECTS) else [],
    }
    facts |= {"masking": _masking(run, pair, cases, facts), "main_class": _main_class(run, cases, facts)}
    return facts | {"summary": summarise(run, facts)}


def _judgements(run: StoredRun, pair: Pair) -> dict[str, Any]:
    """As stored for a listed pair, and by the same function for any other."""
    if run.has(Table.JUDGEMENTS) and (stored := run.scan(Table.JUDGEMENTS).filter(**pair.keys).collect()).height:
        return stored.select(*JUDGEMENT_COLUMNS).row(0, named=True)
    from vaersmine.sql import score_conditions

    scores = pl.DataFrame([pair.scores], run.score_columns)
    try:
        judged = with_judgements(scores, score_conditions(run.settings)[0])
    except VaersmineError:
        # The rule is one that only an earlier version accepted, or names a method that the run lacks.
        judged = scores.with_columns(PASSES=None, GOES_WITH_YEAR=None, FEW_COMPARISONS=HAS_FEW_COMPARISONS)
    return judged.select(*JUDGEMENT_COLUMNS).row(0, named=True)


def _flag_cases(run: StoredRun, pair: Pair) -> pl.DataFrame:
    """Every counted case: its stratum, and whether it is in the subset and has the product and the event."""
    cases = run.scan(Table.CASES).select("stratum", member=is_member(pair.subset)).collect()

    def flags(rows: pl.Series) -> pl.Series:
        return pl.repeat(False, cases.height, eager=True).scatter(rows, True)

    return cases.with_columns(
        stratum=run.read(Table.STRATA)["BASE_STRATUM"].gather(cases["stratum"]),
        product=flags(run.cases_with_products([pair.product])),
        event=flags(run.cases_with_events([pair.event])),
    )


def _by_stratum(run: StoredRun, cases: pl.DataFrame) -> pl.DataFrame:
    """The strata in which the product has a report."""
    product, event = pl.col("product"), pl.col("event")
    counts = (
        cases.filter("member")
        .group_by("stratum")
        .agg(REPORTS=pl.len(), WITH_PRODUCT=product.sum(), WITH_EVENT=event.sum(), N=(product & event).sum())
    )
    counts = counts.cast({pl.UInt32: pl.Int64}).filter(pl.col("WITH_PRODUCT") > 0)
    counts = counts.with_columns(E=pl.col("WITH_PRODUCT") * pl.col("WITH_EVENT") / pl.col("REPORTS"))
    names = run.read(Table.STRATA).select(*run.manifest.strata, "BASE_STRATUM").unique().cast({pl.Date: pl.String})
    return (
        names.join(counts.rename({"stratum": "BASE_STRATUM"}), on="BASE_STRATUM")
        .sort("BASE_STRATUM")
        .drop("BASE_STRATUM")
    )


def _ratios_without(run: StoredRun, cases: pl.DataFrame, codes: Ints) -> tuple[float, pl.DataFrame]:
    """The pair's RR; and for each of these products, its other reports of the event and the RR without its reports."""
    other, case = (column.to_numpy() for column in run.read(Table.PRODUCT_CASES))
    member, stratum, has_product, has_event = (
        cases[name].to_numpy() for name in ("member", "stratum", "product", "event")
    )
    wanted = member[case] & np.isin(other, codes)
    other, case = np.searchsorted(codes, other[wanted]), (np.cumsum(member) - 1)[case[wanted]]
    stratum, has_product, has_event = stratum[member], has_product[member], has_event[member]
    # One more, which has no reports, gives the RR itself.
    expected = expected_without_each(stratum, has_product, has_event, case, other, len(codes) + 1)
    ratio, event_reports = (
        (has_product & has_event).sum() / expected,
        np.bincount(other[has_event[case] & ~has_product[case]], minlength=len(codes)),
    )
    names = run.read(Table.PRODUCTS).select("PRODUCT")[codes]
    return float(ratio[-1]), names.with_columns(EVENT_REPORTS=event_reports, RR_WITHOUT=ratio[:-1])


def _maskers(run: StoredRun, cases: pl.DataFrame) -> pl.DataFrame:
    """The other products whose reports hold the RR down, strongest first."""
    ratio, others = _ratios_without(run, cases, np.arange(run.codes.plain_products))
    rises = pl.col("RR_WITHOUT") > ratio * (1 + 1e-9)
    return others.filter(rises).sort("RR_WITHOUT", descending=True, maintain_order=True)


def _main_class(run: StoredRun, cases: pl.DataFrame, facts: dict[str, Any]) -> dict[str, Any] | None:
    """The class that gives over half of the other reports of the event, if one does."""
    classes = _ratios_without(run, cases, run.codes.classes)[1].sort("EVENT_REPORTS", descending=True)
    return next(classes.filter(2 * pl.col("EVENT_REPORTS") > facts["PRR_B"]).iter_rows(named=True), None)


def _masking(run: StoredRun, pair: Pair, cases: pl.DataFrame, facts: dict[str, Any]) -> dict[str, Any] | None:
    """MGPS within years, RGPS without year, and the product that masks the pair, whatever the run's strata."""
    if YEAR_LIMIT not in facts or ADJUSTED_LIMIT not in facts or run.has_outdated_rgps:
        return None
    adjusted, maskers = facts[ADJUSTED_LIMIT], facts["maskers"]
    if "year" in run.manifest.strata:
        from vaersmine.review.unlisted_pair import without_year

        adjusted, stratum = without_year(run, pair.subset, pair.product, pair.event)
        maskers = _maskers(run, cases.with_columns(stratum=stratum)).to_dicts()
    return {
        YEAR_LIMIT: facts[YEAR_LIMIT],
        f"{ADJUSTED_LIMIT}_WITHOUT_YEAR": adjusted,
        "MASKER": next(iter(maskers), None),
    }


def _adjusted_for(run: StoredRun, pair: Pair, products: pl.DataFrame) -> pl.DataFrame:
    """The other products in the event's regression."""
    own = [pair.product, *products["members"][pair.product]]
    effects = (
        run.scan(Table.RGPS_EFFECTS)
        .filter(~pl.col("product").is_in(own), SUBSET=pair.subset.name, event=pair.event)
        .collect()
    )
    named = effects.select(products["PRODUCT"].gather(effects["product"]), ODDS_RATIO=pl.col("coefficient").exp())
    return named.sort("ODDS_RATIO", descending=True, maintain_order=True)
