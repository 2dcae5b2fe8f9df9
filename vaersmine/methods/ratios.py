"""PRR and ROR, the two ratios of a 2×2 table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaersmine.methods.method import Column, Method, Scoring

if TYPE_CHECKING:
    from vaersmine.arrays import Floats
    from vaersmine.methods.two_by_two import Comparison


# Every run has these, whatever its methods.
_CELLS = {
    "PRR_A": Column("Reports with the product and the event", int, needs=()),
    "PRR_B": Column("Reports with the event but not the product: what the comparison rests on", int, needs=()),
    "PRR_C": Column("Reports with the product but not the event", int, needs=()),
    "PRR_D": Column("Reports with neither", int, needs=()),
}
CRUDE = "PRR and ROR are not shrunk, and unless score.stratified_prr is set they ignore age, sex and all other strata."


class Prr(Method):
    """`two_by_two.prr_columns` has the formulas and the paper."""

    name, label, title = "prr", "PRR", "Proportional reporting ratio"
    reading = "The event's share of the product's reports, divided by its share of all other reports."
    reference = "Evans, Waller and Davis (2001), doi:10.1002/pds.677"
    estimate, lower, upper, coverage = "PRR", "PRR025", "PRR975", 95
    columns = {
        "PRR": Column("Proportional reporting ratio"),
        "PRR025": Column("Lower end of the 95% interval of PRR"),
        "PRR975": Column("Upper end of the 95% interval of PRR"),
        "PRR_CHISQ": Column("Chi-square of the 2×2 table, with Yates's correction"),
        "P_VALUE": Column("Upper tail of that chi-square, its correction floored at zero"),
        **_CELLS,
    }
    main_columns = ("PRR", "PRR025", "PRR975", "PRR_CHISQ", "PRR_B")
    stratified = "with stratified_prr"
    caveats = (CRUDE,)

    def score(self, scoring: Scoring) -> dict[str, Floats]:
        from vaersmine.methods.two_by_two import prr_columns

        return prr_columns(scoring.once(compare_with_others))


def compare_with_others(scoring: Scoring) -> Comparison:
    from vaersmine.methods import mantel_haenszel, two_by_two

    if not scoring.options.stratified_prr:
        return two_by_two.compare(two_by_two.Cells(*(scoring[name].astype(float) for name in _CELLS)))
    counts = scoring.counts
    return mantel_haenszel.compare(
        counts.margins, counts.n_by_stratum, scoring["product"], scoring["event"], scoring["N"]
    )


class Ror(Method):
    """`two_by_two.ror_columns` has the formulas and the paper."""

    name, label, title = "ror", "ROR", "Reporting odds ratio"
    reading = "The odds of the event in the product's reports, divided by its odds in all other reports."
    reference = "van Puijenbroek and others (2002), doi:10.1002/pds.668"
    estimate, lower, upper, coverage = "ROR", "ROR025", "ROR975", 95
    columns = {
        "ROR": Column("Reporting odds ratio"),
        "ROR025": Column("Lower end of the 95% interval of ROR"),
        "ROR975": Column("Upper end of the 95% interval of ROR"),
        "ROR05": Column("Lower end of the 90% interval of ROR"),
        "ROR95": Column("Upper end of the 90% interval of ROR"),
    }
    stratified = "with stratified_prr"
    caveats = (CRUDE,)

    def score(self, scoring: Scoring) -> dict[str, Floats]:
        from vaersmine.methods.two_by_two import ror_columns

        return ror_columns(scoring.once(compare_with_others))
