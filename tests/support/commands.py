"""Running the command as a user does."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from vaersmine.commands.cli import run_command
from vaersmine.commands.terminal.console import out

PROJECT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "vaersmine"]
# Most tests have no use for the page and the workbook.
QUICK = {"report.formats": []}


def vaersmine_cli(*arguments, status=0, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "COLUMNS": "80", **(env or {})},
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def in_process(*arguments, status=0):
    """As `vaersmine_cli`, without the cost of a new process."""
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2)]
    out.width = 80
    with redirect_stdout(streams[0]), redirect_stderr(streams[1]), pytest.raises(SystemExit) as stop:
        run_command([str(argument) for argument in arguments])
    done = subprocess.CompletedProcess(arguments, stop.value.code, *(s.buffer.getvalue().decode() for s in streams))
    assert done.returncode == status, done.stdout + done.stderr
    return done


def snapshot(folder):
    """Every file under a folder, with its bytes."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
