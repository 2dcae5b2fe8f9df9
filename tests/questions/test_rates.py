import pytest

import vaersmine
from tests.support.analysis import run_on
from tests.support.dumps import Report
from tests.support.results import refusal
from vaersmine.methods.poisson import critical_value

REPORTS = [
    *(
        Report(i, ["A X"], ["Palsy"], age=[29.9, 30][i % 2], sex="FMM"[i % 3], cells={"NUMDAYS": i % 20})
        for i in range(1, 124)
    ),
    Report(200, ["A X"], ["Palsy"], cells={"NUMDAYS": ""}),
    Report(201, ["B X"], ["Palsy"]),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("rates"), REPORTS).path


@pytest.fixture
def rates(run, tmp_path):
    def ask(text, **options):
        (tmp_path / "doses.csv").write_text(text, encoding="utf-8")
        return vaersmine.rates(run, product="A X", event="Palsy", doses=tmp_path / "doses.csv", **options)

    return ask


def test_woo_and_others_2021_table_3(rates):
    with pytest.warns(vaersmine.VaersmineNotice, match="123 counted, 1 had no onset"):
        total = rates('DOSES,RATE,PERSON_YEARS\n"12,800,000",2,"1,472,162"\n', until_expected=100).row(-1, named=True)
    assert (total["N"], round(total["EXPECTED"], 1)) == (123, 29.4)
    assert [round(total[name], 2) for name in ("OE", "OE025", "OE975")] == [4.18, 3.47, 4.98]
    assert total["PER_MILLION"] == pytest.approx(123 / 12.8)
    assert total["LLR"] == pytest.approx(82.30, abs=0.01)


@pytest.mark.parametrize(("until", "expected"), [(1, 2.853937), (10, 3.467952), (100, 3.952321), (1000, 4.324917)])
def test_critical_values_are_those_of_the_r_package_sequential(until, expected):
    assert critical_value(until) == pytest.approx(expected, abs=2e-6)


def test_strata_the_window_and_a_file_from_a_spreadsheet(rates):
    text = "\ufeffSex;Age from;Age to;From;Doses;Rate\r\nmale;18;29;15.01.2020;1.000;2,5\r\nF;;;;500;1\r\n;;;;;\r\n"
    rows = rates(text, window="1-7", reported=0.5)
    inside = [r for r in REPORTS[:123] if 1 <= r.cells["NUMDAYS"] <= 7]
    counts = [sum(r.sex == "M" and r.age < 30 for r in inside), sum(r.sex == "F" for r in inside)]
    assert rows["N"].to_list() == [*counts, sum(counts)]
    assert rows["EXPECTED"][0] == pytest.approx(2.5 * 1000 * 7 / 365.25 / 100_000 / 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SEX,DOSES\nF,10\nM,many\n", 'line 3: DOSES "many"'),
        ("SEX,DOSES\nF,10\n,20\n", "line 2 and line 3 overlap"),
        ("AGE_FROM,AGE_TO,DOSES\n0,18,10\n18,,10\n", "overlap"),
        ("AGE_FROM,AGE_TO,DOSES\n30,18,10\n", "line 2: AGE_FROM is after AGE_TO"),
        ("FROM,DOSES\n01/02/2020,10\n", 'line 2: FROM "01/02/2020"'),
        ("SEX,DOSES,RATE\nF,10,1\nM,10,\n", "line 3: RATE is empty"),
        ("SEX,COUNT\nF,10\n", "no header with the column DOSES"),
    ],
)
def test_a_bad_file(rates, text, cause):
    assert cause in refusal(rates, text)
