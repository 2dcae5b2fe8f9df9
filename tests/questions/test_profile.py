"""`profile`, against the reports as they were written and against `cases`."""

import json
import statistics
import xml.etree.ElementTree as ET
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from PIL import Image
from pytest import approx

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import in_process, snapshot
from tests.support.dumps import Report, random_reports
from vaersmine import VaersmineError, VaersmineWarning
from vaersmine.methods.time_to_onset import fit_weibull
from vaersmine.questions.profile.characteristics import Onset

A, B, ODD = "VAX0 M0", "VAX1 M2", "=$x^$ <b>[a](b)"
REPORTS = [
    replace(
        report,
        terms=[term.replace("Term 02", ODD) for term in report.terms],
        vax_cells={
            product: {"VAX_DOSE_SERIES": 1 + (report.id + at) % 2} for at, product in enumerate(report.products)
        },
    )
    for report in random_reports(600, terms=8)
]
LEFT_OUT = [
    Report(700, [A], ["Term 00"], cells={"STATE": "FR"}),
    Report(701, [A], []),
    Report(1, [A], ["Term 00"], order=2),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("profile"), REPORTS + LEFT_OUT).path


def test_the_tables_equal_a_recount(run):
    facts = vaersmine.profile(run, product=A, event="Term 00", where="age >= 18", versus=B)
    having = [r for r in REPORTS if A in r.products]
    adults = [r for r in having if (r.age or 0) >= 18]
    studied = [r for r in adults if "Term 00" in r.terms]
    versus = [r for r in REPORTS if B in r.products and (r.age or 0) >= 18 and "Term 00" in r.terms]
    assert list(facts) == ["reports", "flow", "characteristics", "events", "most_reported", "topics", "onset"]
    assert [row["REPORTS"] for row in facts["flow"]] == [
        603,
        602,
        601,
        600,
        600,
        len(having),
        len(adults),
        len(studied),
    ]
    assert facts["reports"] == facts["events"][0]["N"] == len(studied)

    rows = pl.DataFrame(facts["characteristics"])
    assert set(rows.group_by("FIELD").agg(pl.sum("N", "N_VERSUS")).drop("FIELD").rows()) == {
        (len(studied), len(versus))
    }
    assert dict(rows.filter(FIELD="sex")["VALUE", "N"].rows()) == Counter(r.sex for r in studied)
    doses = Counter(str(r.vax_cells[B]["VAX_DOSE_SERIES"]) for r in versus)
    assert dict(rows.filter(FIELD="vax_dose")["VALUE", "N_VERSUS"].rows()) == doses
    assert (facts["onset"]["n"], facts["onset"]["median"]) == (
        len(studied),
        statistics.median(r.id % 9 for r in studied),
    )


def test_a_condition_scores_as_a_run_on_those_reports_does(run, analyse):
    alone = analyse([r for r in REPORTS if r.sex == "F"]).scores.filter(PRODUCT=A).sort("EVENT")
    events = pl.DataFrame(vaersmine.profile(run, product=A, where="sex = 'F'")["events"]).sort("EVENT")
    for column in ("N", "E", "EB05", "ER05", "PRR025"):
        assert events[column].to_list() == approx(alone[column].to_list())


@pytest.mark.parametrize("where", [None, "vax_dose = 2"])
def test_each_n_agrees_with_cases(run, where):
    facts = vaersmine.profile(run, product=[A, B], event=["Term 00", "Term 01"], where=where)
    assert facts["reports"] == vaersmine.cases(run, product=[A, B], event=["Term 00", "Term 01"], where=where).height
    assert len(facts["events"]) == 4
    for row in facts["events"]:
        assert row["N"] == vaersmine.cases(run, product=row["PRODUCT"], event=row["EVENT"], where=where).height


def test_the_folder_and_the_users_changes_to_it(run, tmp_path):
    ask = ("profile", "-d", run, "--product", A, "--versus", B, "-o", tmp_path)
    facts = json.loads(in_process(*ask, "--event", ODD, "--format", "json").stdout)
    assert pl.read_csv(tmp_path / "flow.csv").to_dicts() == facts["flow"]
    assert pl.read_csv(tmp_path / "events.csv")["EVENT"].item() == f"'{ODD}"
    assert openpyxl.load_workbook(tmp_path / "profile.xlsx")["Events"]["D2"].data_type == "s"
    for name in ("flow", "forest", "onset", "reports_by_year"):
        assert Image.open(tmp_path / f"{name}.png").info["dpi"] == approx((300, 300), abs=0.1)
        words = " ".join("".join(ET.parse(tmp_path / f"{name}.svg").getroot().itertext()).split())
        assert ODD in words and str(min(r.received for r in REPORTS)) in words and "no proof of cause" in words
    text = (tmp_path / "methods.md").read_text(encoding="utf-8")
    assert f"the {facts['reports']} reports of {A}, with =$x^$ \\<b>[a\\](b)" in text
    assert "1 follow-up, 1 foreign and 1 without a term" in text and str(run) not in text

    (tmp_path / "methods.md").write_text("My own words")
    before = snapshot(tmp_path)
    with pytest.warns(VaersmineWarning, match="methods.md was changed after vaersmine wrote it"):
        reports = vaersmine.profile(run, product=A, output=tmp_path)["reports"]
    assert [file.read_text() for file in tmp_path.glob("methods.edited-*")] == ["My own words"]
    assert f"the {reports} reports" in (tmp_path / "methods.md").read_text(encoding="utf-8")
    assert (tmp_path / "flow.csv").read_bytes() != before["flow.csv"]


def test_a_full_disk_leaves_the_earlier_study_whole(run, tmp_path, monkeypatch):
    vaersmine.profile(run, product=A, output=tmp_path)
    before, write = snapshot(tmp_path), Path.write_bytes

    def fill_up(path, content):
        if path.suffix == ".png":
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(VaersmineError, match="No space left"):
        vaersmine.profile(run, product=B, output=tmp_path)
    assert snapshot(tmp_path) == before


def test_subgroups_seriousness_and_each_events_onset(run):
    terms = ["Term 00", "Term 01"]
    facts = vaersmine.profile(run, product=A, event=terms, by="sex")
    studied = [r for r in REPORTS if A in r.products and set(terms) & set(r.terms)]
    women = next(row for row in facts["characteristics"] if row["VALUE"] == "F")
    assert (
        women["N_SERIOUS"]
        == sum(r.sex == "F" and (r.serious or r.died) for r in studied)
        == women["N"] - women["N_NOT_SERIOUS"]
    )
    serious = next(row for row in facts["subgroups"] if (row["FIELD"], row["VALUE"]) == ("serious", "true"))
    assert serious["sex F"] == women["N_SERIOUS"]
    assert {row["EVENT"]: row["N"] for row in facts["most_reported"]} == Counter(
        t for r in studied for t in set(r.terms)
    )
    for row in facts["onset_by_event"]:
        assert row["n"] == vaersmine.profile(run, product=A, event=row["EVENT"])["onset"]["n"]
    assert "recovered" not in {row["FIELD"] for row in facts["characteristics"]}


def test_a_weibull_curve_that_misses_the_onsets_is_said_to():
    days = np.array([0] * 100 + [30] * 100)
    assert "does not fit" in Onset(days, fit_weibull(days + 0.5)).sentence()
    days = (10 * np.random.default_rng(0).weibull(1.5, 500)).astype(int)
    assert Onset(days, fit_weibull(days + 0.5)).fits


def test_the_table_fits_and_an_empty_set_is_refused(run):
    shown = in_process("profile", "-d", run, "--product", A, "--versus", B).stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert "N_SERIOUS" in shown and "Weibull shape" in shown
    with pytest.raises(VaersmineError, match="nothing to describe"):
        vaersmine.profile(run, product=A, where="age > 200")


def test_the_onset_of_myocarditis_after_dryvax(run_2014):
    onset = vaersmine.profile(run_2014.path, product="dryvax", event="myocarditis")["onset"]
    assert [onset[name] for name in ("n", "median", "weibull_shape", "weibull_scale")] == approx(
        [61, 10, 1.622, 12.13], rel=5e-4
    )


def test_reports_on_both_sides_are_told_of(run, tmp_path):
    both = sum(A in r.products and B in r.products for r in REPORTS)
    shown = in_process("profile", "-d", run, "--product", A, "--versus", B, "-o", tmp_path).stdout
    for text in (shown, (tmp_path / "methods.md").read_text(encoding="utf-8")):
        assert f"share {both} reports" in " ".join(text.split())
