"""The commands that are timed.

vaersmine reuses a stage whose settings have not changed, so each scenario starts in an empty folder.
"""

import csv
import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .process import Usage, measure, warm_cache
from .targets import STAGES

Timings = Iterator[tuple[str, Usage]]

VAERSMINE = Path(sys.executable).with_name("vaersmine")
PREPARE = (sys.executable, "-m", "tests.benchmarks.prepare")
WEEKLY = Path(__file__).resolve().parents[2] / "configs" / "fda-weekly.toml"
DOSES = WEEKLY.with_name("demo-doses.csv")


def setting(key: str, value: object) -> tuple[str, str]:
    return "--set", f"{key}={json.dumps(value, ensure_ascii=False)}"


NO_RGPS = setting("score.methods", ["mgps", "prr", "ror", "ic"])
LEAN = (*NO_RGPS, *setting("report.formats", ["csv"]), *setting("ingest.narratives", False))


def run(dump: Path, folder: Path, *options: str | Path, program: Path = VAERSMINE) -> Usage:
    warm_cache(dump)
    return measure(program, "run", dump, "-d", folder / "run", *options)


def stages(dump: Path, folder: Path) -> Timings:
    directory = ("-d", folder / "run")
    warm_cache(dump)
    alone = {stage: measure(VAERSMINE, stage, *([dump] if stage == "ingest" else []), *directory) for stage in STAGES}
    yield from alone.items()
    without = measure(VAERSMINE, "score", *directory, *NO_RGPS)
    yield "rgps", Usage(alone["score"].seconds - without.seconds, alone["score"].gigabytes)


def lean(dump: Path, folder: Path, program: Path) -> Timings:
    yield "lean", run(dump, folder, *LEAN, program=program)
    yield "other strata", run(dump, folder, *LEAN, *setting("count.strata", ["age", "sex", "year"]), program=program)


def write_zips(dump: Path, folder: Path) -> None:
    """The dump as one zip; with one year changed; and with Deflate64, which takes 7-Zip."""
    newest = _link_all_but_the_newest_year(dump, folder / "changed")
    for path in newest:
        _add_a_report(path)
    for name, files, method in (
        ("zip", dump, "Deflate"),
        ("next", folder / "changed", "Deflate"),
        ("64", dump, "Deflate64"),
    ):
        csvs = [path.resolve() for path in sorted(files.glob("*.csv"))]
        measure("7z", "a", "-tzip", f"-mm={method}", "-mx=1", folder / name / "AllVAERSDataCSVS.zip", *csvs)


def from_zips(zips: Path, folder: Path, program: Path) -> Timings:
    yield "deflate64", run(zips / "64", folder / "64", program=program)
    yield "zip", run(zips / "zip", folder, program=program)
    if program == VAERSMINE:
        yield "one year changed", run(zips / "next", folder)


def defaults(dump: Path, folder: Path) -> Timings:
    """A first run, and the look-ups in it."""
    yield "defaults", run(dump, folder)
    yield "unchanged", run(dump, folder)
    yield from _look_ups(folder)
    yield "workbook", measure(*PREPARE, "workbook", folder / "run")
    yield "plain workbook", measure(*PREPARE, "workbook", folder / "run", "--plain")


def _look_ups(folder: Path) -> Timings:
    measure(*PREPARE, "pairs", folder / "run", folder / "pairs.json")
    pairs = json.loads((folder / "pairs.json").read_text())
    largest_product = pairs["largest"][:2]
    look_ups = {
        "findings": ("findings",),
        "query": ("query", *pairs["typical"][:2]),
        "explain": ("explain", *pairs["typical"]),
        "compare": ("compare", *largest_product),
        "scan": ("scan", *largest_product, "--by", "state"),
        "tabulate": ("tabulate", *largest_product, "--by", "topic"),
        "rates": ("rates", *pairs["largest"], "--doses", DOSES),
        "cases": ("cases", *pairs["typical"]),
        "cases largest": ("cases", *pairs["largest"]),
        "cases text": ("cases", "--text", "anaphyla"),
        "few cases": ("cases", *pairs["few"], "--format", "csv"),
        "many cases": ("cases", *pairs["many"], "--format", "csv"),
    }
    for name, arguments in look_ups.items():
        yield name, measure(VAERSMINE, *arguments, "-d", folder / "run")


def _link_all_but_the_newest_year(dump: Path, release: Path) -> list[Path]:
    """Returns that year's files, which are copies and so may be changed."""
    release.mkdir()
    year = max(path.name[:4] for path in dump.glob("[0-9]*VAERSVAX.csv"))
    for path in dump.glob("*.csv"):
        if path.name.startswith(year):
            shutil.copyfile(path, release / path.name)
        else:
            (release / path.name).symlink_to(path.resolve())
    return sorted(release.glob(f"{year}*"))


def _add_a_report(path: Path) -> None:
    """The first row again, under a new ID."""
    with path.open(encoding="latin-1", newline="") as file:
        row = next(csv.DictReader(file)) | {"VAERS_ID": 999_999_999}
    with path.open("a", encoding="latin-1", newline="") as file:
        csv.writer(file).writerow(row.values())


def history(dump: Path, folder: Path) -> Timings:
    job = (VAERSMINE, "run", dump, "--history", folder / "history")
    measure(*job)
    warm_cache(dump)
    yield "unchanged history", measure(*job)


def dictionary(dump: Path, folder: Path) -> Timings:
    measure(*PREPARE, "dictionary", dump, folder / "dictionary")
    meddra = setting("ingest.meddra", str(folder / "dictionary"))
    yield (
        "dictionary",
        run(dump, folder, *meddra, *setting("count.levels", ["PT", "SMQ", "HLT", "HLGT", "SOC"])),
    )


def weekly(dump: Path, folder: Path) -> Timings:
    yield "weekly", run(dump, folder, "-c", WEEKLY)


def triples(dump: Path, folder: Path) -> Timings:
    yield "triples", run(dump, folder, *setting("count.dimensions", 3))


def over_time(release: Path, folder: Path, program: Path) -> Timings:
    yield "over time", run(release, folder, *setting("count.over_time", "week"), program=program)


EVERY_ROUND = {scenario.__name__: scenario for scenario in (defaults,)}
# These are slow, and far from their targets or without one.
FIRST_ROUND = {scenario.__name__: scenario for scenario in (stages, weekly, history, dictionary, triples)}
