"""How a pair's scores came about: its strata, the products that mask it, and the steps of each method that has any."""

from collections.abc import Sequence

from vaersmine.commands.explain.summary import NOTABLE_RISE, Facts
from vaersmine.commands.terminal.console import heading, say
from vaersmine.commands.terminal.tables import figures_of, say_cut_short, show_grid
from vaersmine.methods import methods_of
from vaersmine.methods.mgps import Mgps
from vaersmine.methods.rgps import Rgps
from vaersmine.phrases import number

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
