"""Writes tests/stored/format-N for today's format: `python -m tests.generators.stored_format`.

Run it until the format is released, and never after. The input is that of format 1.
"""

import shutil
import tempfile
from pathlib import Path

import vaersmine
from tests.support.commands import PROJECT
from vaersmine.rundir.manifest import CONFIG, FORMAT_VERSION, MANIFEST

STORED = PROJECT / "tests/stored"
DECISIONS = "PRODUCT,EVENT,DECISION,NOTE\nVAX0 M0,Term 00,monitor,Asked for by the committee\n"


def write_run_and_history(folder):
    for name in ("input", "dictionary"):
        shutil.copytree(STORED / "format-1" / name, folder / name)
    settings = (STORED / "format-1/settings.toml").read_text(encoding="utf-8")
    config = folder / "settings.toml"
    config.write_text(settings.replace("[report]\n", '[report]\ndecisions = "decisions.csv"\n'), encoding="utf-8")
    (folder / "decisions.csv").write_text(DECISIONS, encoding="utf-8")
    vaersmine.run_history(sorted(folder.glob("input/2019*")), folder / "history", config)
    vaersmine.run_history(folder / "input", folder / "history", config)
    vaersmine.run(folder / "input", folder / "run", config, {"report.formats": ["csv"]})


def hide_the_place(folder):
    for file in [*folder.rglob(MANIFEST), *folder.rglob(CONFIG)]:
        file.write_bytes(file.read_bytes().replace(bytes(folder), b"/data/example"))
    assert not [file for file in folder.rglob("*") if file.is_file() and bytes(folder) in file.read_bytes()]


if __name__ == "__main__":
    target = STORED / f"format-{FORMAT_VERSION}"
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch).resolve()
        write_run_and_history(written)
        hide_the_place(written)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(written, target, symlinks=True)
        target.chmod(0o755)
