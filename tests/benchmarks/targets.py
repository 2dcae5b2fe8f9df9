"""Each figure, what it is held to, and the table that shows them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from .process import Usage

STAGES = ("ingest", "count", "fit", "score", "report")
RELEASED = "0.2.0"
AGAINST_RELEASED = {
    "zip": ("All defaults, from one zip", 0.7),
    "deflate64": ("From a zip with Deflate64", 0.65),
    "lean": ("Lean settings, loose CSVs", 0.7),
    "other strata": ("Again with strata age, sex, year", 0.7),
    "over time": ("`covid-2019-2021`, weekly `over_time`", 0.6),
}
REFERENCES = {
    "vigipy": "vigipy",
    "defaults": "all defaults",
    **{f"released {name}": RELEASED for name in AGAINST_RELEASED},
    "faers 4": "four quarters",
    "plain workbook": "XlsxWriter alone",
    "few cases": "the memory of 1,000",
    "onefold lean": "a tenth of them",
    "onefold defaults": "a tenth of them",
}
AT_ONCE = Fraction(1, 25)


class Figure(NamedTuple):
    label: str
    max_ratio: Fraction | float | None = None
    max_gigabytes: int | None = None
    against: str | None = "vigipy"
    ratio_of: str = "seconds"


FIGURES = {
    "vigipy": Figure("vigipy, unstratified MGPS", against=None),
    **{name: Figure(label, most, 2, f"released {name}") for name, (label, most) in AGAINST_RELEASED.items()},
    "one year changed": Figure("A new zip in which one year changed", 0.5, 2, against="released zip"),
    **{
        f"released {name}": Figure(f"{RELEASED}: {label}", against=None)
        for name, (label, _) in AGAINST_RELEASED.items()
    },
    "defaults": Figure("All defaults, loose CSVs", 0.5, 2),
    **{stage: Figure(f"`{stage}` alone") for stage in STAGES},
    "rgps": Figure("Time that RGPS adds to `score`", Fraction(1, 4)),
    "unchanged": Figure("Unchanged `run`", Fraction(1, 10)),
    "unchanged history": Figure("Unchanged `run --history`", Fraction(1, 10)),
    "weekly": Figure("`configs/fda-weekly.toml`", 2, 2, against="defaults"),
    "dictionary": Figure("Dictionary of real size, all levels", 3, 4, against="defaults"),
    "triples": Figure("Three dimensions", None, 4, against="defaults"),
    "faers 4": Figure("FAERS, four quarters", 3, 4, against="defaults"),
    "faers 16": Figure("FAERS, sixteen quarters", 5, against="faers 4"),
    "plain workbook": Figure("The workbook's lists by XlsxWriter alone", against=None),
    "workbook": Figure("The workbook, with its rows put in as XML", against="plain workbook"),
    "findings": Figure("`findings`", AT_ONCE, 2),
    "query": Figure("`query`, one product", AT_ONCE, 2),
    "explain": Figure("`explain`, typical signal", Fraction(1, 12), 2),
    "compare": Figure("`compare`, a large product with all others", AT_ONCE, 2),
    "scan": Figure("`scan`, that product by state", AT_ONCE, 2),
    "tabulate": Figure("`tabulate`, that product by topic", AT_ONCE, 1),
    "rates": Figure("`rates`, largest N", AT_ONCE, 1),
    "cases": Figure("`cases`, typical signal", AT_ONCE, 2),
    "cases largest": Figure("`cases`, largest N", AT_ONCE, 2),
    "cases text": Figure("`cases --text`, all narratives", Fraction(1, 10), 2),
    "few cases": Figure("`cases` as CSV, about 1,000", AT_ONCE, 2),
    "many cases": Figure("`cases` as CSV, about 100,000", 1.5, 2, against="few cases", ratio_of="gigabytes"),
    "onefold lean": Figure("For scale, lean settings", against=None),
    "tenfold lean": Figure("Ten times the reports, lean settings", 12, 8, against="onefold lean"),
    "onefold defaults": Figure("For scale, all defaults", against=None),
    "tenfold defaults": Figure("Ten times the reports, all defaults", 12, 8, against="onefold defaults"),
}


def markdown_table(results: Mapping[str, Usage]) -> str:
    """One row for each figure that was measured."""
    rows = [_cells(figure, results[name], results) for name, figure in FIGURES.items() if name in results]
    head = ["| Run | Seconds | Peak GB | Ratio | Target | Result |", "|---|--:|--:|---|---|---|"]
    return "\n".join([*head, *(f"| {' | '.join(cells)} |" for cells in rows)])


def _cells(figure: Figure, usage: Usage, results: Mapping[str, Usage]) -> list[str]:
    """A ratio whose reference was not measured is left out, and its target with it."""
    checks, shown = {}, ""
    if figure.against in results:
        ratio = getattr(usage, figure.ratio_of) / getattr(results[figure.against], figure.ratio_of)
        shown = f"{ratio:.3f} × {REFERENCES[figure.against]}"
        if figure.max_ratio is not None:
            checks[f"≤ {figure.max_ratio} ×"] = ratio <= figure.max_ratio
    if figure.max_gigabytes is not None:
        checks[f"≤ {figure.max_gigabytes} GB"] = usage.gigabytes <= figure.max_gigabytes
    verdict = ("met" if all(checks.values()) else "**missed**") if checks else ""
    return [figure.label, f"{usage.seconds:.2f}", f"{usage.gigabytes:.2f}", shown, ", ".join(checks), verdict]
