import errno
import os
from pathlib import Path

import pytest

from tests.support.dumps import write_dump
from tests.support.results import NEW_REPORTS, OLD_REPORTS


@pytest.fixture
def no_links(monkeypatch):
    """As on FAT, many shared drives, and Windows without the right to make links."""

    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(os, "symlink", refuse)


@pytest.fixture
def open_elsewhere(monkeypatch):
    """A set of file names that cannot be renamed, replaced or removed, as open files on Windows cannot."""
    names = set()

    def guarded(real):
        def call(*paths, **options):
            for path in paths:
                if Path(path).name in names and os.path.lexists(path):
                    raise PermissionError(errno.EACCES, "The file is being used by another process", str(path))
            return real(*paths, **options)

        return call

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr("vaersmine.rundir.publishing._PAUSES", (0,))
    return names


@pytest.fixture(scope="session")
def old_data(tmp_path_factory):
    return write_dump(tmp_path_factory.mktemp("old"), OLD_REPORTS)


@pytest.fixture(scope="session")
def new_data(tmp_path_factory):
    return write_dump(tmp_path_factory.mktemp("new"), NEW_REPORTS)
