"""How each rule fares on known reactions, on refuted ones, and week by week."""

from collections import defaultdict
from datetime import date

import polars as pl

import vaersmine
from tests.support.commands import QUICK
from tests.support.real_data import ROTASHIELD
from tests.support.results import without_built_in

RELEASES = ("release-2014", "covid-2019-2021")
ALL_METHODS = QUICK | {"score.methods": ["mgps", "rgps", "prr", "lrt"]}
RULES = {
    "EB05 > 2": pl.col("EB05") > 2,
    "RGPS: ER05 > 2": pl.col("ER05") > 2,
    "PRR ≥ 2, chi-square ≥ 4, N ≥ 3": (pl.col("PRR") >= 2) & (pl.col("PRR_CHISQ") >= 4) & (pl.col("N") >= 3),
    "LRT_P < 0.05": pl.col("LRT_P") < 0.05,
}
IN_REVIEW = "Findings in `review`"
MRNA = ["COVID19 (COVID19 (PFIZER-BIONTECH))", "COVID19 (COVID19 (MODERNA))", "COVID-19 mRNA vaccines"]
# Each release is replayed by Sundays, from the first week of its stories. A story is its products and its topic.
REPLAYS = {
    ("release-2014", date(1998, 12, 20), date(1999, 7, 18)): {
        "RotaShield, intussusception": ([ROTASHIELD["PRODUCT"]], "Intussusception (topic)")
    },
    ("covid-through-2021", date(2020, 12, 20), date(2021, 4, 18)): {
        "mRNA, myocarditis": (MRNA, "Myocarditis and pericarditis (topic)"),
        "Janssen, cerebral venous thrombosis": (["COVID19 (COVID19 (JANSSEN))"], "Cerebral venous thrombosis (topic)"),
    },
}


def lists_of(run, rules=RULES):
    lists = {name: run.scores.filter(RULES[name]) for name in rules}
    return lists | {IN_REVIEW: run.table("findings.parquet").filter(STANDING="review")}


def controls_of(data, release):
    """A row for each product and event of each control that disproportionality could show in this release."""
    controls = pl.read_csv(data / "reference/vaccine-controls.csv").filter(
        "SPECIFIC", pl.col("DATA").is_in([release.replace("through", "2019"), "both"])
    )
    named = controls.select(
        "CONTROL", "TRUTH", PRODUCT=pl.col("PRODUCTS").str.split("|"), EVENT=pl.col("EVENTS").str.split("|")
    )
    return named.explode("PRODUCT").explode("EVENT").with_columns(RELEASE=pl.lit(release))


def tally(controls):
    """The positive and the negative controls, each once for each release in which it has a row."""
    truths = pl.concat(controls).unique(["CONTROL", "RELEASE"])["TRUTH"]
    return (truths == "positive").sum(), (truths == "negative").sum()


def replay(data, scratch):
    """Week by week"""
    columns = {}
    for (release, first, last), stories in REPLAYS.items():
        negatives = controls_of(data, release).filter(TRUTH="negative")
        shown, raised = {story: {} for story in stories}, defaultdict(set)
        for sunday in pl.date_range(first, last, "1w", eager=True):
            overrides = ALL_METHODS | {"reports.received_to": sunday}
            run = vaersmine.run(data / "vaers" / release, scratch / "replay", overrides=overrides)
            events = run.table("tables/events.parquet")
            for rule, pairs in lists_of(run).items():
                raised[rule] |= set(negatives.join(pairs, ["PRODUCT", "EVENT"])["CONTROL"])
                for story, (products, topic) in stories.items():
                    terms = events.filter(TOPIC=topic)["EVENT"].to_list()
                    if pairs.filter(pl.col("PRODUCT").is_in(products), pl.col("EVENT").is_in(terms)).height:
                        shown[story].setdefault(rule, sunday)
        columns |= {story: {rule: weeks.get(rule, "never") for rule in raised} for story, weeks in shown.items()}
        heading = f"Refuted controls raised by {last}, of {negatives['CONTROL'].n_unique()}"
        columns[heading] = {rule: len(controls) for rule, controls in raised.items()}
    yield "Rule", *columns
    for rule in (*RULES, IN_REVIEW):
        yield rule, *(column[rule] for column in columns.values())


def known_reactions(data, scratch):
    """Known reactions"""
    names = (*RELEASES, "covid-through-2021")
    runs = {name: vaersmine.run(data / "vaers" / name, scratch / name, overrides=ALL_METHODS) for name in names}
    controls, lists = {name: controls_of(data, name) for name in runs}, {name: lists_of(runs[name]) for name in runs}
    tallied = (RELEASES, names[-1:])
    totals = [tally(controls[name] for name in some) for some in tallied]
    yield (
        "Rule",
        *(f"{kind}, of {n}" for total in totals for kind, n in zip(("Positives", "Negatives"), total, strict=True)),
        *(f"List, `{name}`" for name in runs),
    )
    for rule in (*RULES, IN_REVIEW):
        flagged = {name: controls[name].join(lists[name][rule], ["PRODUCT", "EVENT"], "semi") for name in runs}
        rows = [lists[name][rule] for name in runs]
        lengths = [own["LEAD"].sum() if rule == IN_REVIEW else without_built_in(own).height for own in rows]
        tallies = (n for some in tallied for n in tally(flagged[name] for name in some))
        yield rule, *tallies, *(f"{length:,}" for length in lengths)
