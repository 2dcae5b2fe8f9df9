"""Typed names, in every look-up."""

import csv
import io

import pytest

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import in_process
from tests.support.dumps import Report
from vaersmine import VaersmineError, VaersmineNotice

POX, FLU, FLU_HIGH = "POX (DRYPOX) X", "FLU (FLUZAP) X", "FLU (FLUZAP HIGH-DOSE) X"
REPORTED = {
    POX: ["Myocarditis", "Myocarditis", "Pericarditis", "Pain"],
    FLU: ["Carditis", "Myocarditis", "Pain", "Chest pain", "Guillain-Barre syndrome"],
    FLU_HIGH: ["Haemorrhage", "Hemorrhage", "Cerebral haemorrhage"],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    pairs = [(product, term) for product, terms in REPORTED.items() for term in terms]
    reports = [Report(number, [product], [term]) for number, (product, term) in enumerate(pairs, start=1)]
    return run_on(tmp_path_factory.mktemp("names"), reports).path


def found(run, *arguments):
    done = in_process("query", "-d", run, *arguments, "--format", "csv")
    return {
        (row["PRODUCT"], row["EVENT"])
        for row in csv.DictReader(io.StringIO(done.stdout))
        if row["PRODUCT_KIND"] != "class"
    }, done.stderr


def test_an_exact_name_wins_and_the_others_are_listed(run):
    pairs, said = found(run, "--event", "carditis")
    assert pairs == {(FLU, "Carditis")}
    assert 'taken for "Carditis". It could also mean "Myocarditis", "Pericarditis".' in said


def test_an_exact_name_that_leaves_no_row_gives_way(run):
    pairs, said = found(run, "--product", "drypox", "--event", "carditis")
    assert pairs == {(POX, "Myocarditis"), (POX, "Pericarditis")}
    assert 'taken for "Myocarditis", "Pericarditis".' in said
    assert found(run, "--event", "carditis", "--where", "N > 1")[0] == {(POX, "Myocarditis")}


def test_repeated_names_mean_any_and_each_is_settled_by_itself(run):
    pairs, _ = found(run, "--product", "drypox", "--product", "high dose", "--event", "pain", "--event", "carditis")
    assert pairs == {(POX, "Pain"), (POX, "Myocarditis"), (POX, "Pericarditis")}


def test_names_that_differ_only_in_spelling_can_each_be_named(run):
    assert [vaersmine.explain(run, product="high", event=e)["EVENT"] for e in ("hemorrhage", "haemorrhage")] == [
        "Hemorrhage",
        "Haemorrhage",
    ]


def test_a_word_with_one_meaning_gets_no_notice(run):
    assert found(run, "--product", FLU, "--event", "guillain barré") == ({(FLU, "Guillain-Barre syndrome")}, "")


def test_python_gets_the_notice_and_every_miss_is_an_error(run):
    with pytest.warns(VaersmineNotice, match="HIGH-DOSE"):
        assert set(vaersmine.query(run, product="fluzap")["PRODUCT"]) == {FLU, FLU_HIGH}
    with pytest.raises(VaersmineError, match=r'"myocarditsi"\. Nearest: "Myocarditis"'):
        vaersmine.query(run, event=["pain", "myocarditsi"])
    with pytest.raises(VaersmineError, match=r'"\?"\. Try a shorter'):
        vaersmine.query(run, event="?")


@pytest.mark.parametrize("command", ["query", "explain"])
def test_an_excluded_event_is_called_so_and_no_other_takes_its_place(analyse, command):
    reports = [Report(1, [POX], ["Pain", "Chest pain"]), Report(2, [FLU], ["Rash"])]
    run = analyse(reports, count__exclude_events=["PAIN"])
    done = in_process(command, "-d", run.path, "--product", "pox", "--event", "pain")
    assert 'excluded "Pain" before counting (count.exclude_events)' in done.stderr
    assert "excluded" in done.stdout
    assert "No report" not in done.stdout and "Chest pain" not in done.stdout
