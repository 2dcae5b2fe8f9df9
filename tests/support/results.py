"""What a run directory shows to a reader who knows nothing of how it is written."""

import hashlib
from collections import Counter

import polars as pl
import pytest

import vaersmine
from tests.support.dumps import random_reports
from vaersmine.rundir.history import run_meant_by
from vaersmine.rundir.reader import find_run

OLD_REPORTS, NEW_REPORTS = random_reports(60, years=[2019]), random_reports(90, seed=1, years=[2020])
# The two results differ in which files they have, as well as in what the files hold.
OLD_SETTINGS = ['report.formats=["csv"]', "score.methods=mgps", "report.watch.all=N > 0"]
NEW_SETTINGS = ['report.formats=["csv"]', "score.methods=mgps", "count.subsets.serious=serious"]


def visible(folder):
    """The files that open, with their bytes. Hidden names are the program's own business."""
    paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(paths) if path.is_file()}


def whole_result(folder):
    """A fingerprint of the files that a look-up would read, wherever a writer has them just now."""
    files, digest = find_run(run_meant_by(folder)), hashlib.sha256()
    for name in sorted({"config.toml", *files.names()} - {"tables/brief.json"}) if files else ():
        digest.update(name.encode() + files.path(name).read_bytes())
    return digest.hexdigest()


def leftovers(folder):
    """Hidden names and links, of which a finished run leaves none."""
    return [path.name for path in folder.rglob("*") if path.name.startswith(".") or path.is_symlink()]


def tables(folder):
    return {name: content for name, content in visible(folder).items() if name.endswith((".parquet", ".csv"))}


def ingested(folder):
    """The tables of `ingest`, without the narratives."""
    return {path.name: pl.read_parquet(path.read_bytes()).rows() for path in (folder / "tables").iterdir()}


def without_built_in(scores):
    return scores.filter(pl.col("PRODUCT_KIND") != "class", pl.col("EVENT_KIND") != "topic")


def pair_counts(run):
    rows = without_built_in(run.scores)
    return {(product, event): n for product, event, n in rows.select("PRODUCT", "EVENT", "N").iter_rows()}


def recount(reports):
    return Counter((product, term) for r in reports for product in set(r.products) for term in set(r.terms))


def refusal(call, *arguments, **options):
    """The message with which a call is refused."""
    with pytest.raises(vaersmine.VaersmineError) as caught:
        call(*arguments, **options)
    return str(caught.value)
