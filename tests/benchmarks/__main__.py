"""Time vaersmine beside vigipy and its last release on a full-size dump, and print a Markdown table."""

import argparse
import compileall
import os
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .process import Usage, measure, warm_cache
from .scenarios import EVERY_ROUND, FIRST_ROUND, LEAN, VAERSMINE, Timings, from_zips, lean, over_time, run, write_zips
from .targets import FIGURES, markdown_table

VIGIPY = "vigipy==3.5.1"
RELEASED_COMMIT = "95f2bfa"
BASELINE = Path(__file__).with_name("baseline.py")
ON_THE_DUMP = ["vigipy", *EVERY_ROUND, *FIRST_ROUND, "released"]
GROUPS = [*ON_THE_DUMP, "over_time", "faers", "tenfold"]


def main() -> None:
    options = parse_options()
    options.work.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(__file__).parents[2] / "vaersmine", quiet=1)  # As an install does.
    usages = defaultdict(list)
    try:
        for part in (on_the_dump, on_real_data, faers, tenfold):
            for name, usage in part(options):
                say(f"{FIGURES[name].label}: {usage.seconds:.2f} s, {usage.gigabytes:.2f} GB")
                usages[name].append(usage)
    finally:  # A failure or Ctrl-C keeps what was measured.
        medians = {name: Usage(*map(statistics.median, zip(*runs, strict=True))) for name, runs in usages.items()}
        print(f"Whole processes on {os.cpu_count()} cores, median of up to {options.rounds}, against {VIGIPY}.\n")
        print(markdown_table(medians))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    add, groups = parser.add_argument, {"nargs": "+", "choices": GROUPS, "metavar": "GROUP"}
    add("--dump", type=Path, help="a folder of loose CSVs with ORDER (default: generate one)")
    add("--tenfold-dump", type=Path, help="one made like --dump, with ten times the reports (default: generate both)")
    add("--data", type=Path, help="the folder with vaers/covid-2019-2021, which over_time needs")
    add("--only", **groups, default=GROUPS, help=f"only these groups of rows, of: {', '.join(GROUPS)}")
    add("--skip", **groups, default=[], help="not these; tenfold writes 24 GB")
    add("--rounds", type=int, default=3, help=f"default: 3. Only the first has {', '.join(FIRST_ROUND)}")
    add("--vigipy", type=Path, help="a virtual environment that has vigipy (default: install one)")
    add("--work", type=Path, default=Path(".bench"), help="scratch folder (default: .bench)")
    add("--scale", type=float, default=1.0, help="shrink generated dumps, for a quick trial")
    options = parser.parse_args()
    options.work, options.groups = options.work.resolve(), set(options.only) - set(options.skip)
    if options.rounds < 1 or options.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    if options.dump and not any(options.dump.glob("*VAERSVAX.csv")):
        parser.error(f"{options.dump} holds no *VAERSVAX.csv; vigipy needs the files unpacked")
    if options.tenfold_dump and not options.dump:
        parser.error("--tenfold-dump needs --dump")
    if not VAERSMINE.exists():
        parser.error(f"{VAERSMINE} is missing; run `make bench`")
    return options


def on_the_dump(options: argparse.Namespace) -> Timings:
    """Whole rounds, so that a machine that slows down slows both programs."""
    if options.groups.isdisjoint(ON_THE_DUMP):
        return
    with scratch(options.work) as generated:
        dump = options.dump or generate(generated, options.scale)
        for number in range(options.rounds):
            if "vigipy" in options.groups:
                venv = options.vigipy or install_vigipy(options.work / "vigipy")
                warm_cache(dump)
                yield "vigipy", measure(venv / "bin" / "python", BASELINE, dump)
            for group, scenario in (EVERY_ROUND if number else EVERY_ROUND | FIRST_ROUND).items():
                if group in options.groups:
                    with scratch(options.work) as folder:
                        yield from scenario(dump, folder)
        if "released" in options.groups:
            with scratch(options.work) as zips:
                write_zips(dump, zips)
                yield from beside_released(options, lean, dump)
                yield from beside_released(options, from_zips, zips)


def beside_released(options: argparse.Namespace, scenario: Callable[..., Timings], source: Path) -> Timings:
    programs = {"released ": install_released(options.work / "released"), "": VAERSMINE}
    for _ in range(options.rounds):
        for prefix, program in programs.items():
            with scratch(options.work) as folder:
                yield from ((prefix + name, usage) for name, usage in scenario(source, folder, program))


def on_real_data(options: argparse.Namespace) -> Timings:
    if "over_time" not in options.groups:
        return
    release = options.data and options.data / "vaers" / "covid-2019-2021"
    if not (release and release.is_dir()):
        say("Leaving out over_time: --data names no folder with vaers/covid-2019-2021")
        return
    yield from beside_released(options, over_time, release)


def faers(options: argparse.Namespace) -> Timings:
    """Once each: they take minutes."""
    for quarters in (4, 16) if "faers" in options.groups else ():
        with scratch(options.work) as folder:
            measure(sys.executable, "-m", "tests.generators.faers", folder / "faers", str(quarters))
            yield f"faers {quarters}", run(folder / "faers", folder)


def tenfold(options: argparse.Namespace) -> Timings:
    """On two dumps that differ only in size. The larger runs once: it takes minutes."""
    if "tenfold" not in options.groups:
        return
    given = {"onefold": options.dump, "tenfold": options.tenfold_dump} if options.tenfold_dump else {}
    for name, factor, runs in (("onefold", 1, options.rounds), ("tenfold", 10, 1)):
        with scratch(options.work) as generated:
            dump = given.get(name) or generate(generated, options.scale * factor)
            for settings, arguments in (("lean", LEAN), ("defaults", ())) * runs:
                with scratch(options.work) as folder:
                    yield f"{name} {settings}", run(dump, folder, *arguments)


def install_vigipy(venv: Path) -> Path:
    python, stamp = venv / "bin" / "python", venv / VIGIPY
    if not stamp.exists():
        say(f"Installing {VIGIPY}")
        measure(sys.executable, "-m", "venv", venv)
        measure(python, "-m", "pip", "install", VIGIPY, "pandas")
        measure(python, "-c", "import vigipy")  # A first import fills caches, which is no part of a run.
        stamp.touch()
    return venv


def install_released(venv: Path) -> Path:
    program, project = venv / "bin" / "vaersmine", Path(__file__).resolve().parents[2]
    if not program.exists():
        say(f"Installing {RELEASED_COMMIT}")
        measure(sys.executable, "-m", "venv", venv)
        source = f"git+{project.as_uri()}@{RELEASED_COMMIT}"
        measure(venv / "bin" / "pip", "install", "--constraint", project / "requirements.lock", source)
    return program


def generate(folder: Path, scale: float) -> Path:
    say(f"Writing a dump at scale {scale:g}")
    measure(sys.executable, "-m", "tests.generators", "dump", folder, "--scale", str(scale))
    return folder


@contextmanager
def scratch(work: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=work) as folder:
        yield Path(folder)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
