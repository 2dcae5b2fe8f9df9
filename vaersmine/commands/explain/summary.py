"""A few plain sentences that are true of one pair's numbers."""

from collections.abc import Mapping
from typing import Any

from vaersmine.columns import ALL
from vaersmine.commands.selection import Pair, excluded_sentence
from vaersmine.methods import METHODS, methods_of
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.mgps import Mgps
from vaersmine.methods.score_rows import figures_in_rule
from vaersmine.outputs.pair_names import among_counted
from vaersmine.phrases import counted, listed, number
from vaersmine.review.checks.interface import CAUTION, DOUBT
from vaersmine.rundir.reader import StoredRun

Facts = Mapping[str, Any]
# A masker is named only where its absence would raise the RR by this factor.
NOTABLE_RISE = 1.1
_LONGEST_RULE = 100


def summarise(run: StoredRun, facts: Facts) -> list[str]:
    in_rule = figures_in_rule(run.settings.report.rule, run.score_columns)
    return [
        f"{_observed(run, facts)}{_by_the_rule(run, facts, in_rule)}.",
        f"{_masking(facts)}{_by_other_methods(facts, in_rule)}.",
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


def _masking(facts: Facts) -> str:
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
