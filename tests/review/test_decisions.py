import shutil

import openpyxl
import polars as pl
import pytest

import vaersmine
from tests.support.commands import in_process
from tests.support.dumps import Report, random_reports, write_dump
from vaersmine.errors import VaersmineError
from vaersmine.review.decisions import match_decisions, read_decision_rows
from vaersmine.rundir.current_result import read_current

HEADER = "PRODUCT,EVENT,N,DECISION,NOTE\n"
PAIR = {"PRODUCT": "=POX (A)", "EVENT": "Guillain-Barre syndrome"}
ROW = "=POX (A),Guillain-Barre syndrome"


@pytest.fixture(scope="module")
def run_dir(tmp_path_factory):
    """The pair has 12 reports, of which 4 are serious."""
    folder = tmp_path_factory.mktemp("decisions")
    planted = [Report(5000 + i, [PAIR["PRODUCT"]], [PAIR["EVENT"]], age=i * 7, serious=i < 4) for i in range(12)]
    settings = {"count.subsets": {"serious": "serious"}, "report.formats": ["csv", "xlsx"], "score.methods": ["mgps"]}
    vaersmine.run(write_dump(folder / "dump", random_reports(400) + planted), folder / "run", overrides=settings)
    return folder / "run"


@pytest.fixture
def decide(run_dir, tmp_path):
    """The decisions that a file's text comes to, by subset, and the warnings."""

    def decide(text):
        (file := tmp_path / "mine.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        warnings = []
        rows = read_current(run_dir, "score", lambda run: match_decisions(run, read_decision_rows(file), warnings))
        return {row["SUBSET"]: row for row in rows.filter(**PAIR).to_dicts()}, warnings

    return decide


@pytest.fixture
def own_run(run_dir, tmp_path):
    return shutil.copytree(run_dir, tmp_path / "run")


def report_with(own_run, file):
    in_process("run", "-d", own_run, "--set", f"report.decisions={file}")
    return pl.read_parquet(own_run / "findings.parquet").filter(SUBSET="all", **PAIR).row(0, named=True)


@pytest.mark.parametrize(("n", "decided"), [("", True), (12, True), (9, True), (8, False), (0, False), ("1 200", True)])
def test_a_pair_is_back_at_half_as_many_reports_again(decide, n, decided):
    rows, _ = decide(f"{HEADER}{ROW},{n},known,")
    assert [row["DECIDED"] for row in rows.values()] == [decided, decided]


@pytest.mark.parametrize(("n", "decided"), [(2, True), (1, False)])
def test_it_also_needs_three_more_counted_in_the_subset_of_the_row(decide, n, decided):
    rows, _ = decide(f"SUBSET,{HEADER}Serious,{ROW},{n},refuted,")
    assert [row["DECIDED"] for row in rows.values()] == [decided, decided]


def test_a_subset_takes_its_own_row(decide):
    rows, _ = decide(f"SUBSET,{HEADER}serious,{ROW},4,monitor,\nall,{ROW},12,known,")
    assert {subset: row["DECIDED"] for subset, row in rows.items()} == {"all": True, "serious": False}


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}'{ROW},12,known,'- déjà vu\n",
        f"\ufeffOur list\r\n\r\n{HEADER.lower()},,,,\r\n=pox (a), GUILLAIN BARRÉ SYNDROME ,12.0,Known ,- déjà vu\r\n",
        f"Note;Decision;Who;Event;Product;N\n- déjà vu;KNOWN;me;{PAIR['EVENT']};{PAIR['PRODUCT']};12,0".encode(
            "cp1252"
        ),
        f"{HEADER}VAX0 M0,Term 00\n{ROW},5,known\n{ROW},12,known,- déjà vu\nno such,thing,,,",
    ],
    ids=["ours", "typed", "european", "short rows"],
)
def test_a_file_as_people_save_it(decide, text):
    rows, warnings = decide(text)
    assert rows["all"].items() >= {"DECISION": "known", "NOTE": "- déjà vu", "DECIDED_AT_N": 12}.items()
    assert warnings == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\n{ROW},12,know,", 'line 3: "know" is no decision'),
        (f"{HEADER}{ROW},many,known,", 'line 2: N is "many"'),
        (f"{HEADER},Pain,3,known,", "line 2 has a decision but no PRODUCT"),
        (f"{HEADER}{ROW},12,known,\n{ROW},12,refuted,", "known in .*line 2, but refuted in .*line 3"),
        (f'{HEADER}{ROW},12,known,"see\nVAX0 M0,Term 00,3,monitor,\n', "line 2: a cell runs on"),
        (f"PRODUCT,EVENT,VERDICT\n{ROW},known", "no header with the columns PRODUCT, EVENT and DECISION"),
        (f"PRODUCT,EVENT,DECISION,Decision\n{ROW},,known", "two columns named DECISION"),
    ],
)
def test_a_fault_is_named_with_its_row(decide, text, message):
    with pytest.raises(VaersmineError, match=message):
        decide(text)


def test_part_of_a_name_decides_nothing_and_gets_the_nearest_names(decide):
    rows, [warning] = decide(f"{HEADER}{PAIR['PRODUCT']},Guillain,12,known,")
    assert rows == {}
    assert 'line 2: EVENT "Guillain" matches nothing' in warning
    assert 'Nearest: "Guillain-Barre syndrome"' in warning


def test_a_copy_of_the_findings_decides_until_the_file_changes(own_run, tmp_path):
    findings, file = pl.read_csv(own_run / "findings.csv", infer_schema=False), tmp_path / "mine.csv"
    decided = findings.with_columns(DECISION=pl.when(EVENT=PAIR["EVENT"]).then(pl.lit("known")), NOTE=pl.lit("label"))
    decided.write_csv(file)
    assert report_with(own_run, file).items() >= {"STANDING": "decided", "DECISION": "known", "NOTE": "label"}.items()

    decided.with_columns(N=4).write_csv(file)
    back = report_with(own_run, file)
    assert back["STANDING"] != "decided"
    assert "it is back" in back["WHY"]


def test_a_copy_of_the_workbook_with_sheets_of_ones_own(own_run, tmp_path):
    book = openpyxl.load_workbook(own_run / "signals.xlsx")
    header, *rows = book.worksheets[0].iter_rows()
    names = [cell.value for cell in header]
    row = next(row for row in rows if row[names.index("EVENT")].value == PAIR["EVENT"])
    row[names.index("DECISION")].value = "Refuted"
    book.create_sheet("Minutes", 0).append(["PRODUCT", "to discuss"])
    book.create_sheet("Empty")
    book.save(tmp_path / "mine.xlsx")
    assert report_with(own_run, tmp_path / "mine.xlsx")["STANDING"] == "decided"


def test_monitor_is_a_watch_list_whatever_the_scores(own_run, tmp_path):
    (file := tmp_path / "mine.csv").write_text(f"{HEADER}VAX0 M0,Term 00,,monitor,\n{ROW},,monitor,")
    shown = in_process("run", "-d", own_run, "--set", f"report.decisions={file}").stdout
    watch = pl.read_parquet(own_run / "watch.parquet").filter(SUBSET="all")
    assert watch.select("WATCH", "EVENT").rows() == [("monitor", PAIR["EVENT"]), ("monitor", "Term 00")]
    assert 'Watch list "monitor"' in shown
    assert "decided" not in pl.read_parquet(own_run / "findings.parquet")["STANDING"]


def test_a_bad_file_ends_with_2_and_leaves_the_run(own_run, tmp_path):
    before = (own_run / "findings.parquet").read_bytes()
    for file in (tmp_path / "gone.csv", tmp_path):
        assert file.name in in_process("run", "-d", own_run, "--set", f"report.decisions={file}", status=2).stderr
    assert (own_run / "findings.parquet").read_bytes() == before
