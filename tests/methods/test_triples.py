import itertools
from collections import Counter

import numpy as np
import polars as pl
import statsmodels.api as sm
from pytest import approx

from tests.support import scenarios
from tests.support.dumps import Report, random_reports
from tests.support.recount import age_and_sex, by_pair, ids_by
from vaersmine.methods.mgps import posterior

CELLS = list(itertools.product([1, 0], repeat=3))


def triples_of(run):
    return {(row["ITEM1"], row["ITEM2"], row["ITEM3"]): row for row in run.table("triples.parquet").to_dicts()}


def independent_cells(ids, strata):
    """Expected reports in each cell of the 2×2×2 table if the items were independent within each stratum."""
    shares = [(len(stratum), [len(stratum & item) / len(stratum) for item in ids]) for stratum in strata]
    return np.array(
        [
            sum(n * np.prod([p if has else 1 - p for p, has in zip(ps, cell, strict=True)]) for n, ps in shares)
            for cell in CELLS
        ]
    )


def test_every_column_by_its_definition(analyse):
    reports = random_reports(700, products=4, terms=9)
    run = analyse(reports, count__dimensions=3)
    rows, pairs = triples_of(run), by_pair(run.scores)
    counts = Counter()
    for report in reports:
        products, terms = sorted(report.products), sorted(report.terms)
        counts.update((*two, term) for two in itertools.combinations(products, 2) for term in terms)
        counts.update((product, *two) for two in itertools.combinations(terms, 2) for product in products)
    assert {items: row["N"] for items, row in rows.items()} == {items: n for items, n in counts.items() if n >= 5}

    ids_of = ids_by(reports, lambda report: report.products + report.terms)
    strata = ids_by(reports, lambda report: [age_and_sex(report)]).values()
    priors = {row[1]: posterior.Prior(*row[2:7], min_n=5) for row in run.prior.rows()}
    for items, row in rows.items():
        one, two, three = ids = [ids_of[item] for item in items]
        pattern = "PPE" if items[1].startswith("VAX") else "PEE"
        couple, single = (one & two, three) if pattern == "PPE" else (two & three, one)
        within = [pairs[pair] for pair in itertools.combinations(items, 2) if pair in pairs]
        strongest, eb95_max = max(within, key=lambda pair: pair["EBGM"]), max(pair["EB95"] for pair in within)

        start = independent_cells(ids, strata)
        observed = Counter(tuple(int(report.id in item) for item in ids) for report in reports)
        design = [[1, x, y, z, x * y, x * z, y * z] for x, y, z in CELLS]
        model = sm.GLM([observed[cell] for cell in CELLS], design, sm.families.Poisson(), offset=np.log(start))
        e, e2d = sum(len(s & couple) * len(s & single) / len(s) for s in strata), model.fit().fittedvalues[0]

        n = np.array([row["N"]])
        shrunk = {name: column[0] for name, column in posterior.score(n, np.array([e]), priors[pattern]).items()}
        ind = {
            f"{name}_IND": c[0]
            for name, c in posterior.score(n, start[:1], priors[f"{pattern}_IND"]).items()
            if name != "Q"
        }
        expected = shrunk | ind | {
            "E": e,
            "RR": row["N"] / e,
            "EBMAX": strongest["EBGM"],
            "INTSS": shrunk["EB05"] / eb95_max,
            "EXCESS2": e * (shrunk["EB05"] - eb95_max),
            "E_IND": start[0],
            "RR_IND": row["N"] / start[0],
            "E2D_IND": e2d,
            "E2D_DIV_E_IND": e2d / start[0],
            "EBGMDIF_IND": ind["EBGM_IND"] - e2d / start[0],
            "EXCESS2_IND": ind["EBGM_IND"] * start[0] - e2d,
        }  # fmt: skip
        assert {name: row[name] for name in expected} == approx(expected, rel=1e-6, abs=1e-7)
        assert (row["PATTERN"], row["MAXITEM1"], row["MAXITEM2"]) == (pattern, strongest["PRODUCT"], strongest["EVENT"])


def test_a_planted_triple_leads_and_one_explained_by_its_pairs_does_not(analyse):
    rows = triples_of(analyse(scenarios.triples(), count__dimensions=3))
    assert max(rows, key=lambda items: rows[items]["INTSS"]) == ("LEFT X", "RIGHT X", "Target")
    explained = rows["LEFT X", "STRONG X", "Explained"]
    assert explained["EB05"] > 2
    assert explained["INTSS"] < 1


def test_margins_that_leave_no_freedom_give_n_itself(analyse):
    table = analyse(random_reports(200, products=1, terms=6), count__dimensions=3).table("triples.parquet")
    assert table.height == 15
    assert table["E2D_IND"].to_list() == approx(table["N"].to_list())


def test_a_report_with_a_thousand_terms_adds_no_triple(analyse):
    reports = random_reports(300)
    long = Report(999, ["VAX0 M0", "NEW X"], [f"Rare {i}" for i in range(1000)])
    before, after = (analyse(r, count__dimensions=3).table("triples.parquet") for r in (reports, [*reports, long]))
    assert before.height
    assert after.select(pl.col("^ITEM.$"), "N").equals(before.select(pl.col("^ITEM.$"), "N"))
