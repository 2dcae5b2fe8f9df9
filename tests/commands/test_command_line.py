"""The real command, as in a terminal."""

import csv
import io
import json
import os
import pty
import re
import shlex
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import polars as pl
import pytest

import vaersmine
from tests.support.commands import COMMAND, PROJECT, QUICK, in_process, snapshot, vaersmine_cli
from tests.support.dumps import Report, random_reports, write_dump

DEMO = PROJECT / "configs/demo.toml"


def test_the_demo_finds_what_was_planted(demo_run):
    assert set(demo_run.signals.filter(EVENT_KIND="PT").select("PRODUCT", "EVENT").rows()) == {
        ("DRAGONVAX (FAKE)", "Inflamed heart"),
        ("GNOMEVAX (FAKE)", "Blocked bowel"),
        ("TROLLVAX (FAKE)", "Seizure"),
        ("LOUDVAX (FAKE)", "Fainting"),
        ("BANSHEEVAX (FAKE)", "Long crying"),
        ("BUDDYVAX (FAKE)", "Long crying"),
        ("NEWVAX (FAKE)", "Dizziness"),
    }
    assert set(demo_run.signals.filter(EVENT_KIND="SMQ narrow")["PRODUCT"]) == {"HYDRAVAX (FAKE)"}


def test_the_summary(tmp_path):
    done = vaersmine_cli("run", "-c", DEMO, "-d", tmp_path, "--set", "report.formats=csv")
    signals, rgps_only = (
        len((tmp_path / f"{name}.csv").read_text().splitlines()) - 1 for name in ("signals", "rgps_only")
    )
    for expected in (
        "Of 7,500 input rows: 7,150 counted, 190 follow-up, 160 foreign.",
        f"{signals} signals by the rule EB05 > 2 and {rgps_only} pair that only RGPS finds",
        'Watch list "fainting": 2 pairs.',
        f"vaersmine findings -d {tmp_path}",
        "no proof of cause",
    ):
        assert expected in " ".join(done.stdout.replace("\\\n", "").split())
    assert all(len(line) <= 80 for line in done.stdout.splitlines() if str(tmp_path) not in line)
    assert "…" not in done.stdout and "\x1b" not in done.stdout
    assert done.stderr == ""


def test_the_summary_leads_with_the_findings_and_is_short(demo_run):
    text, leads = in_process("report", "-d", demo_run.path).stdout, demo_run.table("findings.parquet").filter("LEAD")
    counts = Counter(leads["STANDING"])
    assert text.splitlines()[
        3
    ] == "Findings: {review} to review, {doubted} doubted, {non-clinical} non-clinical, {decided} decided.".format_map(
        counts
    )
    flowing, first = " ".join(text.split()), leads.row(0, named=True)
    assert 0 < flowing.index(f"1. {first['TITLE']}") < flowing.index(first["WHY"]) < flowing.index("Watch list")
    assert len(text.splitlines()) < 60
    assert "part of the period" not in flowing


def test_a_prr_rule_shows_prr_and_a_check_that_did_not_run_is_named_once(analyse):
    reports = random_reports(300) + [Report(900 + i, ["NEW X"], ["Rash"], age=20 + i) for i in range(9)]
    run = analyse(reports, report__rule="PRR >= 2 AND PRR_CHISQ >= 4 AND N >= 3", ingest__narratives=False)
    summary, scores = (in_process(name, "-d", run.path).stdout for name in ("report", "query"))
    assert re.search(r"N_SERIOUS .* PRR  +PRR_CHISQ", scores)
    assert summary.count("legal") == 1


def test_the_summary_without_signals_names_a_product_that_fills_the_data(tmp_path):
    reports = [Report(i, ["BIG X" if i % 10 else "SMALL X"], [f"Term {i % 7}"]) for i in range(1, 100)]
    done = in_process(
        "run", write_dump(tmp_path / "dump", reports), "-d", tmp_path / "run", "--set", "report.formats=csv"
    )
    for expected in ("No signals", "most pairs of BIG X (100%)", "default prior", "SMQs were skipped"):
        assert expected in " ".join(done.stdout.split())
    assert "SMALL X" not in done.stdout


def test_hidden_events_leave_the_lists_but_not_the_scores_or_the_watch_list(demo_run, tmp_path):
    run = vaersmine.run(run_dir=tmp_path, config=DEMO, overrides=QUICK | {"report.hide_events": ["FAINTING"]})
    assert run.scores.equals(demo_run.scores)
    assert run.signals.equals(demo_run.signals.filter(pl.col("EVENT") != "Fainting"))
    assert run.table("rgps_only.parquet").is_empty()
    assert run.table("watch.parquet")["EVENT"].to_list() == ["Fainting"] * 2


def test_the_stages_one_by_one(demo_run, tmp_path):
    assert "Next: vaersmine count" in in_process("ingest", "-c", DEMO, "-d", tmp_path).stdout
    assert "run `vaersmine count -d " in in_process("score", "-d", tmp_path, status=2).stderr
    assert "7,150 reports" in in_process("count", "-d", tmp_path).stdout
    assert "Prior (fitted)" in in_process("fit", "-d", tmp_path).stdout
    in_process("score", "-d", tmp_path)
    in_process("report", "-d", tmp_path)
    assert snapshot(tmp_path) == snapshot(demo_run.path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "no-such.zip"], "no-such.zip"),
        (["report", "--set", "report.rul=N > 1"], "report.rule"),
        (["report", "--set", "report.rule=1 < N < 3"], "chained"),
        (["fit", "--set", "report.rule=garbage((("], "cannot be read"),
        (["count", "--set", "count=3"], "is a section"),
        (["count", "--set", "reports.where=age > 200"], "No report is left"),
        (["run", "-c", DEMO, "--set", "score.methods=prr"], '"mgps" in score.methods'),
        (["run", "-c", DEMO, "--alert"], "--history"),
        (["explain", "--product", "hydra", "--event", "nerve trouble"], "--kind 'SMQ narrow'"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(demo_run, arguments, cause):
    before = snapshot(demo_run.path)
    done = in_process(*arguments, "-d", demo_run.path, status=2)
    assert cause in done.stderr
    assert (done.stdout, done.stderr.count("Error")) == ("", 1)
    assert snapshot(demo_run.path) == before


def test_only_the_table_is_cut_short_and_says_so(demo_run):
    rows = demo_run.scores.height
    assert f"Showing 25 of {rows:,}" in in_process("query", "-d", demo_run.path).stdout
    assert len(json.loads(in_process("query", "-d", demo_run.path, "--format", "json").stdout)) == rows
    pair = ["-d", demo_run.path, "--product", "loudvax", "--event", "fainting"]
    table = in_process("cases", *pair).stdout
    assert "Showing 10 of 223" in table
    assert [line.split()[0] for line in table.splitlines()[1:5]] == ["Ages", "Sexes", "Outcomes", "Onset"]
    assert len(list(csv.DictReader(io.StringIO(in_process("cases", *pair, "--format", "csv").stdout)))) == 223


def test_a_pair_without_a_report_gets_a_plain_answer(analyse):
    pair = [
        "-d",
        analyse([Report(1, ["A X"], ["p"]), Report(2, ["B X"], ["q"])]).path,
        "--product",
        "A X",
        "--event",
        "q",
    ]
    for command in ("query", "cases", "explain"):
        assert re.search("No report has|There are no reports of", in_process(command, *pair).stdout)
    assert json.loads(in_process("query", *pair, "--format", "json").stdout) == []


@pytest.mark.parametrize("arguments", [["--format", "csv"], ["--limit", "2000"]])
def test_a_reader_that_stops_early_is_no_error(demo_run, arguments):
    with subprocess.Popen(
        [*COMMAND, "query", "-d", demo_run.path, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = pty.openpty()
    arguments = ["ingest", write_dump(tmp_path / "dump", random_reports(50)), "-d", tmp_path / "run"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 4096):
                drawn += chunk
        assert b"Reading" in drawn
        assert process.stdout.read().startswith(b"Read 50 reports")
    os.close(screen)


@pytest.mark.parametrize(
    ("arguments", "redirection", "status", "said"),
    [
        (["query", "--format", "csv"], ">/dev/full", 2, "Cannot write to stdout: No space left"),
        (["query"], ">&-", 2, "Cannot write to stdout: it is closed"),
        (["query", "-h"], ">/dev/full", 2, "Cannot write to stdout"),
        (["query", "--event", "in"], ">/dev/null 2>/dev/full", 0, ""),
        (["query", "--no-such-option"], "2>/dev/full", 2, ""),
        (["query", "--event", "no such event"], "2>&-", 2, ""),
    ],
)
def test_a_closed_or_full_stream_gives_a_true_status(demo_run, arguments, redirection, status, said):
    command = f"{shlex.join([*COMMAND, *arguments, '-d', str(demo_run.path)])} {redirection}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", bool(said))
    assert said in done.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("qu", ["query"]),
        ("query --col", ["--columns"]),
        ("query -d {run} --product qui", ["quietvax-fake"]),
        ("explain -d {run} --event Inflamed-h", ["Inflamed-heart"]),
        ("query -d no-such-run --event f", []),
    ],
)
def test_the_shell_completes_commands_options_and_names(demo_run, monkeypatch, typed, offered):
    words = ["vaersmine", *typed.format(run=demo_run.path).split()]
    monkeypatch.setenv("_VAERSMINE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", " ".join(words))
    monkeypatch.setenv("COMP_CWORD", str(len(words) - 1))
    assert in_process().stdout.split() == offered


def test_help_loads_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "vaersmine", "-h"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Usage: vaersmine" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"polars", "scipy", "numpy", "pyarrow"}
