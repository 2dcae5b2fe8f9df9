"""The brief of a history, and the decisions that hold from one week to the next."""

from dataclasses import replace
from datetime import date

import pytest

import vaersmine
from tests.support.commands import in_process
from tests.support.dumps import random_reports, write_dump
from tests.support.findings import findings_of

BACKGROUND = random_reports(1500)
BRANDS = ["HPV4 (ONE)", "HPV9 (TWO)"]


def of_brands(count, term=None, every=4, first_id=2000, years=(2019, 2020)):
    reports = random_reports(count, seed=first_id, first_id=first_id, years=years)
    return [
        replace(
            r,
            products=[BRANDS[r.id // every % 2]],
            terms=r.terms + [term] * bool(term and r.id % every == 0),
            cells={"STATE": ""},
        )
        for r in reports
    ]


@pytest.fixture
def week(tmp_path):
    def add(reports, decisions=None, **settings):
        overrides = {"report.formats": []} | {f"report.{key}": value for key, value in settings.items()}
        if decisions:
            (tmp_path / "decisions.csv").write_text(f"PRODUCT,EVENT,DECISION,N,REPORTS\n{decisions}\n")
            overrides["report.decisions"] = tmp_path / "decisions.csv"
        data = write_dump(tmp_path / f"data-{len(list(tmp_path.iterdir()))}", BACKGROUND + reports)
        return vaersmine.run_history(data, tmp_path / "history", overrides=overrides)

    return add


def test_a_story_is_new_once_and_the_command_gives_the_mail(week, tmp_path):
    first, _ = week([])
    _, news = week(of_brands(120, "Myocarditis"))
    assert [item.TITLE for item in news.new] == ["HPV vaccines: myocarditis and pericarditis"]
    assert (news.reports_added, len(news.new_products), news.has_new_signals) == (120, 2, True)
    told = vaersmine.brief(tmp_path / "history")
    assert told == news.model_dump(mode="json") == vaersmine.brief(tmp_path / "history", since=first.path)
    _, later = week(of_brands(120, "Myocarditis") + of_brands(60, "Pericarditis", first_id=3000))
    assert later.new == []
    assert "passes the rule for" in later.stronger[0].NEWS


def test_a_decision_on_a_story_covers_its_members_until_its_share_grows(week):
    start, decision = of_brands(120, "Myocarditis"), "HPV vaccines,Myocarditis and pericarditis,refuted,30,120"
    week(start)
    run, news = week(start + of_brands(240, "Myocarditis", first_id=3000), decision)
    assert set(findings_of(run)["STANDING"]) == {"decided"}
    assert not news.has_new_signals
    run, news = week(start + of_brands(120, "Myocarditis", every=1, first_id=3000), decision)
    assert set(findings_of(run).filter(EVENT="Myocarditis")["STANDING"]) == {"review"}
    assert len(news.back) == 1 and news.has_new_signals


@pytest.mark.parametrize(("others_serious", "cases", "is_back"), [(20, 50, True), (120, 50, False), (120, 70, True)])
def test_a_shift_toward_serious_reports_brings_a_pair_back_only_if_it_doubles(week, others_serious, cases, is_back):
    """20 cases of 200 become 70 or 90 of 400, while the serious among the other reports stay few or triple."""

    def reports(first_id, year, cases, others_serious):
        return [
            replace(r, terms=r.terms + ["Myelitis"] * (at < cases), serious=at < cases + others_serious)
            for at, r in enumerate(of_brands(200, first_id=first_id, years=(year, year)))
        ]

    start = reports(2000, 2019, 20, 20)
    week(start)
    _, news = week(start + reports(3000, 2020, cases, others_serious), "HPV vaccines,Myelitis (topic),refuted,20,200")
    assert [item.TITLE for item in news.back] == ["HPV vaccines: myelitis"] * is_back
    assert news.warnings == []


def test_a_finding_is_back_once_though_its_pairs_return_one_by_one(week):
    start = of_brands(120, "Myocarditis") + of_brands(120, "Pericarditis", first_id=2200)
    decisions = "HPV vaccines,Myocarditis,refuted,30,240\nHPV vaccines,Pericarditis,refuted,30,240"
    week(start, decisions)
    more = start + of_brands(80, "Myocarditis", every=1, first_id=3000)
    assert len(week(more, decisions)[1].back) == 1
    run, news = week(more + of_brands(100, "Pericarditis", every=1, first_id=4000), decisions)
    assert set(findings_of(run).filter(EVENT="Pericarditis")["STANDING"]) == {"review"}
    assert news.back == []


def test_focus_chooses_what_is_told_and_changes_no_row(week):
    week([], focus=["VAX0 M0"])
    run, news = week(of_brands(120, "Myocarditis"), focus=["VAX0 M0"])
    assert (news.new, news.has_new_signals, news.left_out) == ([], False, ["1 finding outside the focus"])
    assert vaersmine.findings(run.path).is_empty()
    assert vaersmine.findings(run.path, no_focus=True).equals(findings_of(run))


def test_rising(week):
    recent = [replace(r, received=date(2020, 12, 20)) for r in of_brands(40, "Syncope", every=2, first_id=3000)]
    run, _ = week(of_brands(400, "Syncope", every=40) + recent)
    (rising,) = vaersmine.brief(run.path)["rising"]
    assert (rising["TITLE"], rising["N"]) == ("HPV vaccines: syncope", 30)
    assert findings_of(run).filter("RISING")["N_RECENT"].max() in range(20, 23)


@pytest.mark.parametrize(("focus", "most"), [(["HPV vaccines"], 60), ([], 100)])
def test_the_brief_fits_however_much_there_is_to_tell(week, focus, most):
    many = [replace(r, terms=[f"Syndrome {r.id % 90} syndrome"], serious=True) for r in of_brands(900)]
    run, _ = week([*many, *random_reports(9000, first_id=5000)], focus=focus, rule="RR > 5")
    lines = in_process("brief", "-d", run.path).stdout.splitlines()
    assert len(vaersmine.brief(run.path)["new"]) > 60
    assert most - 5 < len(lines) <= most
    assert max(len(line) for line in lines if str(run.path) not in line) <= 80
