"""IC, the information component."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaersmine.methods.method import Column, Method, Scoring

if TYPE_CHECKING:
    from vaersmine.arrays import Floats


class InformationComponent(Method):
    """`stats.information_component.score` has the formulas and the paper."""

    name, label, title = "ic", "IC", "Information component"
    reading = "The reporting ratio in doublings, slightly shrunk: 0 is as expected, and 1 is twice as often."
    reference = "Norén, Hopstadius and Bate (2013), doi:10.1177/0962280211403604"
    estimate, lower, upper, coverage, is_ratio = "IC", "IC025", "IC975", 95, False
    columns = {
        "IC": Column("Information component, log2((N + 0.5) / (E + 0.5))"),
        "IC025": Column("Lower end of the 95% interval of IC"),
        "IC975": Column("Upper end of the 95% interval of IC"),
    }

    def score(self, scoring: Scoring) -> dict[str, Floats]:
        from vaersmine.methods import information_component

        return information_component.score(scoring["N"], scoring["E"])
