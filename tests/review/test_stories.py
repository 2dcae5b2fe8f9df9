"""Priority, folding and titles, against a plain reading of their rules."""

import math
import statistics

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from tests.support.dumps import Report, random_reports
from tests.support.findings import STANDINGS, findings_of, row_of
from vaersmine.review.folding import fold_into_findings
from vaersmine.review.stories import with_priority


def random_pair(rng, number, n):
    subject = int(rng.integers(14))
    return {
        "pair": number,
        "class": str(rng.integers(3)),
        "subject": str(subject),
        "topic": str(subject) if subject < 3 else None,
        "EVENT_KIND": "PT",
        "N": n,
        "N_SERIOUS": int(rng.integers(n + 1) * rng.integers(2)),
        "STANDING": STANDINGS[max(rng.integers(-4, 4), 0)],
        "TERM_KIND": str(rng.choice(["clinical", "result"])),
        "PRIORITY": rng.random(),
        "diagnosis": subject % 3 == 0,
        "CAUTIONS": [None, "dominant"][rng.integers(2)],
        "SUPPORTS": [None, None, "onset"][rng.integers(3)],
        "holds_by_serious": bool(rng.integers(2)),
        "serious_score": 3 * rng.exponential(),
    }


def kind_of_many(pair, pairs):
    def is_left(p):
        return p["STANDING"] == "review" and not p["topic"]

    def is_broad(p):
        fails = p["CAUTIONS"] or not p["holds_by_serious"]
        return is_left(p) and p["N_SERIOUS"] >= p["N"] / 3 and not p["SUPPORTS"] and fails

    if is_broad(pair):
        median = statistics.median(p["serious_score"] for p in pairs if is_broad(p) and p["class"] == pair["class"])
        return None if pair["diagnosis"] and pair["serious_score"] > max(2, 2 * median) else "serious"
    most = 1 / 3 if pair["CAUTIONS"] and not pair["SUPPORTS"] else 1 / 5
    return "minor" if is_left(pair) and not pair["diagnosis"] and pair["N_SERIOUS"] / pair["N"] < most else None


@pytest.mark.parametrize("seed", range(8))
def test_folding(seed):
    rng = np.random.default_rng(seed)
    reports = [set(rng.choice(40, rng.integers(1, 12))) for _ in range(60)]
    pairs = [random_pair(rng, number, len(own)) for number, own in enumerate(reports)]

    def story(pair):
        return pair["class"], pair["subject"], pair["STANDING"] == "decided"

    def covers(anchor, pair):
        shared = len(reports[anchor["pair"]] & reports[pair["pair"]])
        grave = pair["diagnosis"] and pair["STANDING"] == "review" and pair["N_SERIOUS"] >= pair["N"] / 2
        by_class = anchor["class"] == pair["class"] and not pair["topic"]
        symptom = (
            by_class and anchor["diagnosis"] and not pair["diagnosis"] and shared >= max(anchor["N"] / 2, pair["N"] / 5)
        )
        overlap = (by_class or anchor["subject"] == pair["subject"]) and shared >= pair["N"] / 2
        return (overlap or symptom) and (anchor["diagnosis"] or not grave) and story(anchor)[2] == story(pair)[2]

    findings = []
    for pair in sorted(pairs, key=lambda p: (STANDINGS.index(p["STANDING"]), p["TERM_KIND"], -p["PRIORITY"])):
        kind = kind_of_many(pair, pairs)
        homes = [rows for _, rows in findings if story(pair) in map(story, rows)]
        homes += [
            rows
            for many, rows in findings
            if not many and any(covers(p, pair) for p in rows if story(p) == story(rows[0]))
        ]
        homes += [rows for many, rows in findings if kind and (many, rows[0]["class"]) == (kind, pair["class"])]
        homes[0].append(pair) if homes else findings.append((kind, [pair]))
    expected = [
        (rank, p is rows[0], p["pair"], many if many and len({one["subject"] for one in rows}) > 1 else "event")
        for rank, (many, rows) in enumerate(findings, 1)
        for p in rows
    ]
    matrix = sparse.csr_array([[int(case in own) for case in range(40)] for own in reports])
    assert 5 < len(findings) < 45
    folded = fold_into_findings(pl.DataFrame(pairs), matrix)
    assert folded.select("FINDING", "LEAD", "pair", "STORY").rows() == expected


def test_the_priority_formula():
    base = {"N": 19, "N_SERIOUS": 8, "E": 1.0, "EB05": 8.0, "informative": 19, "diagnosis": True, "topic": None}
    changes = [
        {},
        {"SUPPORTS": "onset,dose"},
        {"diagnosis": False},
        {"diagnosis": False, "topic": "Fever (topic)"},
        {"CAUTIONS": "batch,dominant,few,target"},
        {"informative": 1},
    ]
    pairs = pl.DataFrame([base | {"SUPPORTS": None, "CAUTIONS": None} | change for change in changes]).with_row_index(
        "pair"
    )
    views = {"serious": pairs.with_columns(EB05=4.0), "age": pairs.with_columns(EB05=2.0)}
    seriousness, strength = 8.5 / 20 * math.log10(10), 2 + 1 + 0.25
    expected = [strength, strength + 4, strength / 2, strength, strength / 4, strength / 4]
    assert with_priority(pairs, views)["PRIORITY"].to_list() == pytest.approx([seriousness * x for x in expected])


def test_brands_and_terms_of_one_story_make_one_titled_finding(analyse):
    brands = {"ROTAVIRUS (ROTARIX)": "RV1", "ROTAVIRUS (ROTATEQ)": "RV5"}
    reports = random_reports(600)
    for brand, kind in brands.items():
        for i, like in enumerate(random_reports(40, seed=len(reports), first_id=len(reports) + 1)):
            like.products, like.vax_cells = [brand], {brand: {"VAX_TYPE": kind}}
            like.terms += [["Myocarditis"], ["Pericarditis"], [], []][i % 4]
            reports.append(like)
    rows = findings_of(analyse(reports)).filter(pl.col("EVENT").str.contains("carditis"))
    assert rows.height == 9
    assert rows.select("FINDING", "TITLE").unique().rows() == [(1, "Rotavirus vaccines: myocarditis and pericarditis")]


def test_few_and_dominant_are_cautions_and_the_note_is_said_once(analyse):
    new = [
        Report(10000 + r.id, ["BIG X"], [*r.terms, *["Glossitis"] * (r.id % 9 == 0)], r.age, r.sex, r.received)
        for r in random_reports(400, 1, years=[2021])
    ]
    run = analyse(random_reports(3000) + new)
    row = row_of(findings_of(run), ("BIG X", "Glossitis"))
    assert (row["STANDING"], row["CAUTIONS"]) == ("review", "dominant,few")
    assert "no report without this vaccine has the event" in row["WHY"]
    assert run.table("tables/class_notes.parquet")["CLASS"].to_list() == ["BIG X"]
