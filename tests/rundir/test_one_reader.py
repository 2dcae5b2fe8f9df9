"""Only `rundir` knows where a run's files lie, and nothing needs Unix."""

import ast
import re

import pytest

from tests.support.commands import PROJECT
from vaersmine.rundir.manifest import CONFIG, MANIFEST
from vaersmine.rundir.table_names import Document, Table

NAMES = {*Table, *Document, *(table.csv for table in Table), MANIFEST, CONFIG}
# `sources` opens the user's Parquet, and writes into the places that a draft gives it.
MAY_OPEN_PARQUET = {"rundir", "sources"}
PARQUET_CALLS = {"scan_parquet", "read_parquet", "write_parquet", "sink_parquet", "ParquetFile", "TableWriter"}
UNIX_ONLY = {
    "fcntl",
    "resource",
    "pwd",
    "grp",
    "termios",
    "fork",
    "getuid",
    "sched_getaffinity",
    "hardlink_to",
    "SIGPIPE",
}
MODULES = {path.relative_to(PROJECT / "vaersmine"): path for path in (PROJECT / "vaersmine").rglob("*.py")}


def faults_of(part, source):
    tree = ast.parse(source)
    # The package's own template has the name of the page that it makes.
    templates = [call.args[0] for call in ast.walk(tree) if name_of(getattr(call, "func", None)) == "own_file"]
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in templates
        if is_text and part != "rundir" and (node.value in NAMES or re.match("tables/", node.value)):
            yield f"names {node.value}"
        if isinstance(node, ast.Call) and name_of(node.func) in PARQUET_CALLS and part not in MAY_OPEN_PARQUET:
            yield f"calls {name_of(node.func)}"
        is_join = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and part != "rundir"
        if is_join and any(getattr(left, "attr", None) == "folder" for left in ast.walk(node.left)):
            yield "makes a path in the run directory"
        if isinstance(node, ast.alias | ast.Attribute) and name_of(node) in UNIX_ONLY:
            yield f"needs Unix for {name_of(node)}"


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", None)


def test_nothing_but_the_reader_names_or_opens_a_runs_files():
    found = [
        f"{module} {fault}"
        for module, path in MODULES.items()
        for fault in faults_of(module.parts[0], path.read_text(encoding="utf-8"))
    ]
    assert found == ["outputs/table_files.py calls write_parquet"]  # For the user's own file of -o.


@pytest.mark.parametrize(
    "source",
    ["x = 'scores.parquet'", "x = 'signals.csv'", "pl.scan_parquet(x)", "Path(run.folder) / x", "import fcntl"],
)
def test_the_check_sees_a_fault(source):
    assert list(faults_of("commands", source))
