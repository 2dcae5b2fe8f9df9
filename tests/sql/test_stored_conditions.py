"""A run that an earlier release made with SQL that is now refused still opens."""

import json
import shutil

import pytest

from tests.support.commands import PROJECT, in_process

PAIR = ["--product", "NEW X", "--event", "Late"]
REWRITTEN = {'"EB05 > 2"': '"CBRT(EB05) > CBRT(2)"', '''"sex = 'F'"''': '''"STARTS_WITH(sex, 'F')"'''}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = shutil.copytree(PROJECT / "tests/stored/format-1/run", tmp_path_factory.mktemp("stored") / "run")
    for path in (folder / "config.toml", folder / "manifest.json"):
        text = path.read_text(encoding="utf-8")
        for accepted, refused in REWRITTEN.items():
            assert accepted in text
            text = text.replace(accepted, refused)
        path.write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize("command", ["query", "explain", "cases", "compare", "profile"])
def test_look_ups_answer(run, command):
    question = [command, "-d", run, *PAIR, "--subset", "women"]
    assert "Late" in in_process(*question).stdout
    assert json.loads(in_process(*question, "--format", "json").stdout)


def test_it_compares_and_only_a_new_report_is_refused(run):
    assert json.loads(in_process("diff", run, run, "--format", "json").stdout)
    assert "CBRT is not supported" in " ".join(in_process("report", "-d", run, status=2).stderr.split())
