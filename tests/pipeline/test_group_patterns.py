import pytest

import vaersmine
from tests.support.commands import PROJECT, QUICK
from tests.support.dumps import Report, write_dump
from tests.support.results import pair_counts, refusal

MRNA = [
    "COVID19 (COVID19 (MODERNA))",
    "COVID19 (COVID19 (MODERNA BIVALENT))",
    "COVID19 (COVID19 (MODERNA MNEXSPIKE))",
    "COVID19 (COVID19 (MODERNA UNKNOWN))",
    "COVID19 (COVID19 (PFIZER-BIONTECH))",
    "COVID19 (COVID19 (PFIZER-BIONTECH BIVALENT))",
]
OTHERS = ["COVID19 (COVID19 (JANSSEN))", "COVID19 (COVID19 (NOVAVAX))", "COVID19 (COVID19 (UNKNOWN))", "RSV (MODERNA)"]
TERMS = ["Myocarditis", "Pericarditis", "Carditis [a]*", "100% pain", "1000 pain"]


def test_the_example_has_every_mrna_name_and_no_other(tmp_path):
    dump = write_dump(tmp_path / "dump", [Report(i, [name], [f"Term {i}"]) for i, name in enumerate(MRNA + OTHERS, 1)])
    run = vaersmine.run(dump, tmp_path / "run", PROJECT / "configs/examples/mrna-vaccines.toml", QUICK)
    assert run.scores.filter(PRODUCT="mRNA COVID-19")["EVENT"].to_list() == [f"Term {i}" for i in range(1, 7)]
    assert vaersmine.score(run.path).scores.equals(run.scores)  # From the stored settings.


@pytest.mark.parametrize(
    ("members", "n"),
    [
        ({"like": "%CARDITIS"}, 2),
        ([{"like": "%carditis%"}, "Myocarditis", {"like": "____carditis"}], 3),
        ([{"like": "carditis [a]*"}], 1),
        ([{"like": "100% pain"}], 2),
        (["100% pain"], 1),
    ],
)
def test_a_pattern_is_sqls_and_a_name_is_never_a_pattern(analyse, members, n):
    run = analyse([Report(i, ["A X"], [term]) for i, term in enumerate(TERMS, 1)], groups__events={"Mine": members})
    assert pair_counts(run)["A X", "Mine"] == n
    assert not run.warnings


def test_a_pattern_that_matches_nothing_is_warned_of_and_a_bad_one_refused(analyse):
    reports = [Report(1, ["A X"], TERMS)]
    with pytest.warns(vaersmine.VaersmineWarning, match='groups.events.Mine: the pattern "myo\\*" matches nothing'):
        analyse(reports, groups__events={"Mine": [{"like": "myo*"}, "Pericarditis"]})
    for member in ({"pattern": "myo%"}, {"like": " "}, 7):
        assert "{ like = " in refusal(analyse, reports, groups__events={"Mine": [member]})
