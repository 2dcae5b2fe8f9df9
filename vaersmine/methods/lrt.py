"""The likelihood ratio test, the FDA's frequentist method."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaersmine.methods.method import Column, Method, Scoring

if TYPE_CHECKING:
    from vaersmine.arrays import Floats


class LikelihoodRatioTest(Method):
    """For plain products and PTs. `likelihood_ratio.score` has the formulas and the paper."""

    name, label, title = "lrt", "LRT", "Likelihood ratio test"
    default = False
    reading = (
        "How strongly the counts speak against the event being as common with this product as with all: "
        "0 is not at all. It measures evidence, not size, so it grows with the number of reports."
    )
    reference = "Huang, Zalkikar and Tiwari (2011), doi:10.1198/jasa.2011.ap10243"
    estimate, is_ratio = "LLR", False
    columns = {
        "LLR": Column("Log likelihood ratio that the event is commoner with the product; for plain products and PTs"),
        "LRT_P": Column("Chance of so high an LLR with any of the product's events, if none were raised; from 0.001"),
    }
    stratified = "never"
    caveats = ("The likelihood ratio test ignores age, sex and all other strata, so it also flags what they explain.",)

    def score(self, scoring: Scoring) -> dict[str, Floats]:
        import numpy as np

        from vaersmine.methods import likelihood_ratio

        counts, product, event = scoring.counts, scoring["product"], scoring["event"]
        table = counts.n[: counts.plain_events, : counts.plain_products]
        plain = (product < counts.plain_products) & (event < counts.plain_events)
        columns = {name: np.full(len(plain), np.nan) for name in self.columns}
        for name, values in likelihood_ratio.score(table, event[plain], product[plain], scoring["N"][plain]).items():
            columns[name][plain] = values
        return columns
