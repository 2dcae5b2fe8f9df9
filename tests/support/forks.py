"""The real command in real processes, forked from one that has done the imports, and stopped at a chosen step.

A step is a rename, link or removal. Steps are counted from 0, and the action comes just before the step.
"""

import errno
import json
import os
import resource
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tests.support.commands import PROJECT
from tests.support.results import whole_result

STEPS = ("os.rename", "os.symlink", "os.remove", "os.rmdir")
_STAGES = ("ingest", "count", "fit", "score", "report")
_MODULES = ("commands.cli", "commands.run", *(f"pipeline.{name}" for name in _STAGES))


@dataclass
class Outcome:
    status: int | None  # Negative for a signal, and None while the process is paused.
    stdout: str
    stderr: str
    seen: list[str]  # With `watch`: the fingerprint of that folder's whole result before each step.


class Forks:
    def __init__(self, server, scratch):
        self._server, self._scratch = server, scratch

    def run(self, *arguments, at=None, do="SIGKILL", watch=None, file_bytes=None):
        """`do` is the name of a signal, or "fail" for a step that meets a full disk."""
        plan = {"at": at, "do": do, "watch": watch, "file_bytes": file_bytes}
        return self._ask({"arguments": arguments, **plan})

    def signal_paused(self, name):
        return self._ask({"signal": name})

    def _ask(self, request):
        print(json.dumps(request, default=str), file=self._server.stdin, flush=True)
        status, pid = json.loads(self._server.stdout.readline())
        stdout, stderr, seen = ((self._scratch / f"{pid}.{name}").read_text() for name in ("out", "err", "seen"))
        assert "Traceback" not in stderr, stderr
        return Outcome(status, stdout, stderr, seen.split())


@contextmanager
def forking(scratch):
    command = [sys.executable, "-m", __name__, scratch]
    with subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield Forks(server, scratch)


def _serve(scratch):
    for name in _MODULES:
        import_module(f"vaersmine.{name}")
    paused = None
    for request in map(json.loads, sys.stdin):
        if "signal" in request:
            pid, paused = paused, None
            os.kill(pid, signal.Signals[request["signal"]])
        elif not (pid := os.fork()):
            os._exit(_be_the_command(scratch, **request))
        _, status = os.waitpid(pid, os.WUNTRACED)
        paused = pid if os.WIFSTOPPED(status) else paused
        print(json.dumps([None if paused == pid else os.waitstatus_to_exitcode(status), pid]), flush=True)
    if paused:
        os.kill(paused, signal.SIGKILL)


def _be_the_command(scratch, arguments, at, do, watch, file_bytes):
    out, err, seen = (
        os.open(scratch / f"{os.getpid()}.{name}", os.O_WRONLY | os.O_CREAT) for name in ("out", "err", "seen")
    )
    os.dup2(out, 1)
    os.dup2(err, 2)
    steps = iter(range(10**9))

    def before(event, _):
        if event not in STEPS:
            return
        if watch:
            os.write(seen, f"{whole_result(Path(watch))}\n".encode())
        if next(steps) == at:
            if do == "fail":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            signal.raise_signal(signal.Signals[do])

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    signal.alarm(120)  # A hang fails the test.
    if file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    sys.addaudithook(before)
    sys.argv = ["vaersmine", *map(str, arguments)]
    try:
        import_module("vaersmine.commands.cli").main()
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
    return 1


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
