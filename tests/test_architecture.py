"""Imports point one way, through eight packages."""

import ast
import subprocess
import sys

import pytest

from tests.support.commands import PROJECT
from vaersmine.commands import COMMANDS

# Each may import those after it, and the small modules that lie beside them.
PACKAGES = ["commands", "pipeline", "questions", "review", "outputs", "methods", "rundir", "sources"]
TERMINAL_LIBRARIES = {"rich", "typer"}
SOURCES = {path.relative_to(PROJECT).with_suffix("").parts: path for path in (PROJECT / "vaersmine").rglob("*.py")}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_allowed(part, imported):
    library, other, *_ = [*imported.split("."), None]
    if library in TERMINAL_LIBRARIES:
        return part == "commands"
    if library != "vaersmine" or other not in PACKAGES or part == "__main__":
        return True
    if part in PACKAGES:
        return PACKAGES.index(other) >= PACKAGES.index(part)
    # Each method declares its own columns and settings.
    return part in ("columns", "settings") and other == "methods"


def test_imports_point_one_way():
    faults = [
        f"{'.'.join(module)} imports {imported}"
        for module, path in SOURCES.items()
        for imported in imports_of(path)
        if not is_allowed(module[1], imported)
    ]
    assert faults == []


def test_there_are_eight_packages():
    assert {module[1] for module in SOURCES if len(module) > 2} == set(PACKAGES)


@pytest.mark.parametrize(
    ("part", "imported"),
    [("sources", "vaersmine.rundir.manifest"), ("names", "vaersmine.sources.lots"), ("pipeline", "rich.table")],
)
def test_the_check_sees_a_wrong_import(part, imported):
    assert not is_allowed(part, imported)


def test_no_command_but_calibrate_waits_for_numba_to_load():
    modules = ", ".join(f"vaersmine.commands.{name}" for name in COMMANDS if name != "calibrate")
    code = f"import sys, {modules}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
