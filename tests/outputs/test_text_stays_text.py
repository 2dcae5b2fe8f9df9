"""Anyone can file a report. The page and the workbook have their own tests of this."""

import csv
import io
import json

import polars as pl
import pytest

import vaersmine
from tests.support.commands import vaersmine_cli
from tests.support.dumps import Report, random_reports, write_dump
from vaersmine.outputs.table_files import to_csv, to_json

PRODUCT = "=cmd|'/c calc'!A1 [bold red]X[/]"
EVENT = "@SUM(1) </script> \x1b[2J :smile: [/nothing]"
NARRATIVE = "-2+3 [link=x]click[/link] \x1b]0;title\x07 <b>é”</b>\nsecond line"
PAIR = ["--product", "=cmd", "--event", "@sum"]


@pytest.fixture(scope="module")
def run_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    reports = random_reports(300) + [Report(1000 + i, [PRODUCT], [EVENT], text=NARRATIVE) for i in range(12)]
    write_dump(folder / "dump", reports)
    vaersmine.run(folder / "dump", folder / "run", overrides={"report.formats": "csv", "report.watch.own": "PRR_B = 0"})
    return folder / "run"


@pytest.mark.parametrize(
    "command", [["report"], ["findings", *PAIR], ["query", *PAIR], ["cases", *PAIR], ["explain", *PAIR], ["diff"]]
)
def test_the_terminal_shows_it_as_typed(run_dir, command):
    where = [run_dir, run_dir] if command == ["diff"] else ["-d", run_dir]
    shown = vaersmine_cli(*command, *where, env={"COLUMNS": "250"}).stdout
    assert PRODUCT in shown
    assert EVENT.replace("\x1b", r"\x1b") in shown
    assert "\x1b" not in shown and "\x07" not in shown
    assert (r"[link=x]click[/link] \x1b]0;title\x07 <b>é”</b>" in shown) == (command[0] == "cases")


def test_a_message_shows_it_as_typed(run_dir):
    said = vaersmine_cli("query", "-d", run_dir, "--event", EVENT + "x", status=2).stderr
    assert said.count(r"\x1b[2J :smile: [/nothing]") == 2


def test_no_csv_cell_is_a_formula_and_negative_numbers_stay_numbers(run_dir):
    texts = [(run_dir / "signals.csv").read_text(encoding="utf-8")]
    texts += [
        vaersmine_cli(command, *PAIR, "-d", run_dir, "--format", "csv").stdout for command in ("cases", "explain")
    ]
    texts += [vaersmine_cli("query", "-d", run_dir, "--format", "csv").stdout]
    negative = []
    for text in texts:
        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
        assert f"'{PRODUCT}" in cells
        assert "\x1b" not in text
        negative += [float(cell) for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert negative and max(negative) < 0


def test_parquet_and_json_keep_the_text(run_dir):
    assert vaersmine.query(run_dir, limit=1).select("PRODUCT", "EVENT").row(0) == (PRODUCT, EVENT)
    case = json.loads(vaersmine_cli("cases", *PAIR, "-d", run_dir, "--format", "json").stdout)[0]
    assert (case["vaccines"], case["terms"], case["narrative"]) == ([PRODUCT], [EVENT], NARRATIVE)
    assert json.loads(vaersmine_cli("explain", *PAIR, "-d", run_dir, "--format", "json").stdout)["EVENT"] == EVENT


def test_json_escapes_what_a_terminal_would_obey():
    text = "a\x7fb\x9b2Jc\u202ed"
    written = to_json(pl.DataFrame({"text": [text]}))
    assert written.decode("ascii").strip().isprintable()
    assert json.loads(written) == [{"text": text}]


def test_a_header_is_guarded_as_the_cells_are():
    assert to_csv(pl.DataFrame({"=1+1": ["@x"], "N": [1]})) == b"'=1+1,N\n'@x,1\n"
