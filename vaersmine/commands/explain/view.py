"""One pair's explanation: where it stands, how it holds up, how its scores came about, and what to ask next."""

from collections.abc import Iterator, Sequence

import polars as pl

from vaersmine.columns import ADJUSTED_LIMIT, ALL, ONSETS_STAND_OUT_BELOW, PLAIN_EVENT, STANDINGS
from vaersmine.commands.explain.facts import NOTABLE_RISE, Facts
from vaersmine.commands.terminal.console import heading, say, show_commands, show_labelled
from vaersmine.commands.terminal.tables import figures_of, say_cut_short, show_grid, show_table
from vaersmine.methods import methods_of
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.mgps import Mgps
from vaersmine.methods.rgps import Rgps
from vaersmine.outputs.wording import pair_title
from vaersmine.phrases import listed, number
from vaersmine.review.checks.interface import CAUTION, DOUBT

_MOST_LIMITS = 3


def show_explanation(facts: Facts, run_dir: str, fields: Sequence[str]) -> None:
    say(pair_title(facts), "bold")
    if facts["N"]:
        _show_standing(facts)
        _show_scores(facts)
        _show_views(facts["views"])
        _show_checks(facts["checks"])
        if facts["views"]:  # Else the pair could not be judged, and the checks say why.
            heading("Onset and dose")
            say(_onset(facts))
            say(_dose(facts))
        _show_masking(facts)
        show_workings(facts)
    heading("In short")
    say(" ".join(facts["summary"]))
    heading("To go further")
    show_commands(_next_commands(facts, run_dir, fields))


def show_chosen(facts: Facts) -> None:
    """Some of the facts: the plain ones as one row, then each that is itself a table."""
    tables = {name: rows for name, value in facts.items() if (rows := _as_rows(value))}
    if plain := {name: value for name, value in facts.items() if name not in tables}:
        show_table(pl.DataFrame([plain]), list(plain))
    for name, rows in tables.items():
        heading(name)
        show_table(pl.DataFrame(rows, infer_schema_length=None), list(rows[0]))


def _as_rows(value: object) -> list[Facts]:
    return [row for row in (value if isinstance(value, list) else [value]) if isinstance(row, dict)]


def _show_standing(facts: Facts) -> None:
    if facts["FINDING"] is not None:
        place, meaning = "Finding" if facts["LEAD"] else "Part of finding", STANDINGS[facts["STANDING"]]
        if facts["STANDING"] == "review" and facts["CAUTIONS"]:
            meaning += f" in full. Cautions: {listed(facts['CAUTIONS'].split(','))}"
        say(f"{place} {facts['FINDING']:,} ({facts['TITLE']}), standing: {facts['STANDING']}. {meaning}.")
    elif facts["PASSES"] or facts.get("RGPS_ONLY"):
        say("A candidate, though this run has not ranked it among its findings.")
    else:
        say("Not among this run's findings.")
    for paragraph in filter(None, [facts["WHY"], facts["NOTE"] and f"Your note: {facts['NOTE']}"]):
        say(paragraph)


def _show_scores(facts: Facts) -> None:
    heading("Scores")
    lines = []
    for method in methods_of(facts):
        shown = [method.estimate] if method.lower else list(method.columns)
        text = ", ".join(f"{name} {number(facts[name])}" for name in shown)
        if method.lower and method.upper and facts[method.lower] is not None:
            text += f", {method.coverage}% interval {number(facts[method.lower])} to {number(facts[method.upper])}"
        lines.append((method.title, text))
    show_labelled(lines)


def _show_views(views: Sequence[Facts]) -> None:
    if len(views) > 1:
        heading("The pair under every view")
        scored = [name for name in views[0] if any(view[name] is not None for view in views)]
        limits = [method.lower for method in methods_of(scored) if method.lower][:_MOST_LIMITS]
        expected = [name for name in ("E", "E_RGPS") if name in scored]
        show_grid({"VIEW": [view["TITLE"] for view in views]}, figures_of(views, ["N", *expected, *limits, "HOLDS"]))
        also = f", or has {ADJUSTED_LIMIT} > {SIGNAL_LEVEL}"
        say(f"A pair holds if it passes the rule{also if ADJUSTED_LIMIT in scored else ''}.")


def _show_checks(checks: Sequence[Facts]) -> None:
    heading("Checks")
    lines = [
        (verdict.capitalize(), f"{check['CHECK']}: {check['SENTENCE']}")
        for verdict in (DOUBT, CAUTION)
        for check in checks
        if check["VERDICT"] == verdict
    ]
    if clear := [check["CHECK"] for check in checks if check["VERDICT"] == "clear"]:
        lines.append(("Clear", ", ".join(clear)))
    not_run: dict[str, list[str]] = {}
    for check in checks:
        if check["VERDICT"] == "not run":
            not_run.setdefault(check["SENTENCE"], []).append(check["CHECK"])
    show_labelled(lines + [("Not run", f"{listed(names)}: {reason}") for reason, names in not_run.items()])


def _onset(facts: Facts) -> str:
    if facts["ONSET_P"] is None:
        return facts["onset"] or "The onsets were not tested: too few reports of the pair, or of the others, have one."
    test = f"from both the product's other reports and the event's other reports (p {number(facts['ONSET_P'])})."
    if facts["ONSET_P"] < ONSETS_STAND_OUT_BELOW:
        return f"The onsets stand out {test} {facts['onset'] or 'They gather in no one window.'}"
    return f"{facts['onset'] or ''} As a whole, the onsets do not stand out {test}".strip()


def _dose(facts: Facts) -> str:
    if facts["DOSE_RATIO"] is None:
        return "Doses were not compared: the reports do not have both first and later ones."
    ratio = (
        f"The odds after a later dose are {number(facts['DOSE_RATIO'])} times those "
        "after the first, which is no support."
    )
    return str(facts["dose"] or ratio)


def _show_masking(facts: Facts) -> None:
    lines = []
    if masking := facts["masking"]:
        (year, by_mgps), (_, by_rgps), (_, masker) = masking.items()
        lines += [("MGPS within years", f"{year} {number(by_mgps)}, in the FDA's manner")]
        lines += [("RGPS without year", f"{ADJUSTED_LIMIT} {number(by_rgps)}")]
        if masker and masker["RR_WITHOUT"] >= NOTABLE_RISE * facts["RR"]:
            lines += [("Masked by", f"{masker['PRODUCT']}; without its reports, RR is {number(masker['RR_WITHOUT'])}")]
    if main := facts["main_class"]:
        named = f"{main['EVENT_REPORTS']:,} of the {facts['PRR_B']:,} other reports of the event name {main['PRODUCT']}"
        lines += [("Compared with", f"{named}; without those, RR is {number(main['RR_WITHOUT'])}")]
    if lines:
        heading("Masking")
        show_labelled(lines)


def _next_commands(facts: Facts, run_dir: str, fields: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    place = ["-d", run_dir, *(["--subset", facts["SUBSET"]] if facts["SUBSET"] != ALL else [])]
    product, event = ["--product", facts["PRODUCT"]], ["--event", facts["EVENT"]]
    kind = ["--kind", facts["EVENT_KIND"]] if facts["EVENT_KIND"] != PLAIN_EVENT else []
    if not facts["N"]:
        yield "What the product was reported with", ["query", *product, *place]
        return
    yield "What the reports say", ["cases", *product, *event, *kind, *place]
    if {"age", "sex"} & set(fields):
        yield "Where its reports gather", ["scan", *product, *event, *kind, *place]
    yield "Against all other reports, or those of --versus PRODUCT", ["compare", *product, *event, *kind, *place]


_STRATA_SHOWN, _PRODUCTS_SHOWN = 5, 3
_STRATUM_FIGURES = ["REPORTS", "WITH_PRODUCT", "WITH_EVENT", "N", "E"]
_REST = "--format json has all."


def show_workings(facts: Facts) -> None:
    _show_strata(facts)
    if maskers := [row for row in facts["maskers"] if row["RR_WITHOUT"] >= NOTABLE_RISE * facts["RR"]]:
        heading(f"Products that hold the RR of {number(facts['RR'])} down")
        _show_products(maskers, ["EVENT_REPORTS", "RR_WITHOUT"])
    for method in methods_of(facts):
        if show_steps := _STEPS.get(method.name):
            show_steps(facts)


def _show_strata(facts: Facts) -> None:
    heading(f"N {number(facts['N'])} and E {number(facts['E'])}, by stratum")
    strata = sorted(facts["strata"], key=lambda row: (-row["N"], -row["E"]))[:_STRATA_SHOWN]
    fields = [name for name in strata[0] if name not in _STRATUM_FIGURES]
    names = [", ".join(f"{name} {'unknown' if row[name] is None else row[name]}" for name in fields) for row in strata]
    show_grid({"STRATUM": [name or "all reports" for name in names]}, figures_of(strata, _STRATUM_FIGURES))
    say_cut_short(len(strata), len(facts["strata"]), _REST)


def _show_shrinkage(facts: Facts) -> None:
    prior = facts["prior"]
    first, second = (f"Gamma({prior[f'ALPHA{k}']:.3g}, {prior[f'BETA{k}']:.3g})" for k in (1, 2))
    heading("From RR to EBGM")
    say(
        f"RR = N / E = {number(facts['RR'])}, and these margins allow at most {number(facts['RR_MAX'])} (RR_MAX). "
        f"The {prior['SOURCE']} prior puts {prior['P']:.1%} on {first} and the rest on {second}. "
        f"After this pair's counts the first has {facts['Q']:.1%} (Q), and RR becomes EBGM {number(facts['EBGM'])}."
    )


def _show_regression(facts: Facts) -> None:
    heading("What RGPS adjusted for, besides the strata")
    if facts["ERAM"] is None:
        say("The fit for this event failed, so it has no RGPS scores.")
        return
    if facts["adjusted_for"]:
        _show_products(facts["adjusted_for"], ["ODDS_RATIO"])
    else:
        say("No other product stands out for this event.")
    say(
        f"With no effect of its own, the product would have {number(facts['E_RGPS'])} reports of the event (E_RGPS), "
        f"and N / E_RGPS shrinks to ERAM {number(facts['ERAM'])}."
    )
    say(" ".join(Rgps.caveats))


def _show_products(rows: Sequence[Facts], figures: list[str]) -> None:
    shown = rows[:_PRODUCTS_SHOWN]
    show_grid({"PRODUCT": [row["PRODUCT"] for row in shown]}, figures_of(shown, figures))
    say_cut_short(len(shown), len(rows), _REST)


_STEPS = {Mgps.name: _show_shrinkage, Rgps.name: _show_regression}
