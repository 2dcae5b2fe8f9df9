import polars as pl
import pytest

import vaersmine
from tests.support.dumps import Report
from tests.support.results import refusal, without_built_in
from vaersmine.sources.vaers.vaccines import class_of

PFIZER, MODERNA, JANSSEN = (f"COVID19 (COVID19 ({brand}))" for brand in ("PFIZER-BIONTECH", "MODERNA", "JANSSEN"))
REPORTS = [
    Report(1, [PFIZER], ["Myocarditis", "Pericarditis"]),
    Report(2, [PFIZER, MODERNA], ["Pericarditis", "NIH stroke scale"]),
    Report(3, [JANSSEN, MODERNA], ["Deep vein thrombosis", "Platelet count decreased"]),
    Report(4, [JANSSEN], ["Injection site thrombosis", "Pyrexia", "Sweating fever"]),
]


def counts(rows):
    return {(product, event): n for product, event, n in rows.select("PRODUCT", "EVENT", "N").iter_rows()}


def test_a_report_counts_once_and_no_other_row_moves(analyse):
    run = analyse(REPORTS)
    found = counts(run.scores)
    assert found["COVID-19 mRNA vaccines", "Myocarditis and pericarditis (topic)"] == 2
    assert found[JANSSEN, "Thrombosis with thrombocytopenia (topic)"] == 1
    assert not [pair for pair in found if "viral vector" in pair[0] or "stroke (topic)" in pair[1]]
    assert without_built_in(run.scores).equals(analyse(REPORTS, groups__built_in=False).scores)
    assert vaersmine.cases(run.path)["alone"].to_list() == [True, True, False, True]


def test_any_together_and_except(analyse):
    like = {"like": "%thrombosis%"}
    events = {
        "clots": {"any": [like], "except": ["Injection site thrombosis"]},
        "both": {"together": [[like], ["Platelet count decreased", "Pericarditis"]]},
    }
    run = analyse(REPORTS, groups__events=events, groups__products={"two": {"together": [[PFIZER], [MODERNA]]}})
    assert counts(run.scores.filter(EVENT_KIND="group", PRODUCT=JANSSEN)) == {
        (JANSSEN, "clots"): 1,
        (JANSSEN, "both"): 1,
    }
    assert vaersmine.cases(run.path, product="two")["VAERS_ID"].to_list() == [2]
    assert vaersmine.groups(run.path, name="clots").filter(KIND="group").rows() == [
        ("clots", "group", "Deep vein thrombosis", 1)
    ]
    assert "groups.events.bad" in refusal(analyse, REPORTS, groups__events={"bad": {"together": [["One list"]]}})


@pytest.mark.parametrize(
    ("named", "ids"),
    [
        ({"event": "fever"}, [4]),
        ({"event": "myocarditis"}, [1]),
        ({"event": "myocarditis and pericarditis"}, [1, 2]),
        ({"event": "DVT"}, [3]),
        ({"product": "mRNA"}, [1, 2, 3]),
        ({"product": "COVID-19 viral vector vaccines"}, [3, 4]),
        ({"product": "Janssen COVID-19"}, [3, 4]),
    ],
)
def test_names(analyse, named, ids):
    assert vaersmine.cases(analyse(REPORTS).path, **named)["VAERS_ID"].to_list() == ids


def test_every_real_vaccine_of_a_known_technology_has_a_class(run_2014, run_covid, run_january):
    vaccines = pl.concat(run.table("tables/vaccines.parquet") for run in (run_2014, run_covid, run_january))
    without = {name for kind, name in vaccines.select("type", "name").iter_rows() if not class_of(kind, name)}
    assert without == {
        name for name in without if name.startswith(("VACCINE NOT", "ZOSTER (NO", "CHOLERA (NO")) or "UNKNOWN" in name
    }
