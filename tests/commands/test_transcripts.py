"""Whole commands on stored runs, each with all that it prints. VAERSMINE_REWRITE=1 writes them anew, for review."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.commands import PROJECT, in_process


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).with_name("transcripts").glob("*.txt")), ids=lambda file: file.stem
)
def test_transcript(file, demo_run, tmp_path, monkeypatch):
    shutil.copytree(demo_run.path, tmp_path / "vaersmine-run")
    shutil.copytree(PROJECT / "configs", tmp_path / "configs")
    shutil.copytree(PROJECT / "tests/stored/format-2/history", tmp_path / "history")
    monkeypatch.chdir(tmp_path)
    expected, printed = file.read_text(encoding="utf-8"), ""
    for line in (line for line in expected.splitlines() if line.startswith("$ vaersmine ")):
        done = in_process(*shlex.split(line)[2:])
        printed += f"{line}\n{done.stderr}{done.stdout}"
    if os.environ.get("VAERSMINE_REWRITE"):
        file.write_text(printed, encoding="utf-8")
    assert printed == expected
