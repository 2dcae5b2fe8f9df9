"""A MedDRA release as people hold it."""

import re

import pytest

import vaersmine
from tests.support.dictionary import reports_today_and_as_coded, write_dictionary
from tests.support.dumps import write_dump
from tests.support.results import ingested, refusal
from tests.support.saving import contents, write_files, zipped


@pytest.fixture
def files(tmp_path):
    return contents(write_dictionary(tmp_path / "published"))


@pytest.fixture
def ingest(tmp_path):
    data = write_dump(tmp_path / "data", reports_today_and_as_coded(60)[1])

    def with_dictionary(name, files):
        settings = {"ingest.meddra": write_files(tmp_path / name, files)}
        return vaersmine.ingest(data, tmp_path / f"{name} run", overrides=settings)

    return with_dictionary


def with_a_password(files):
    """Only the flag that says so, which is all that a reader without the password sees."""
    return re.sub(rb"(?s)(PK\x03\x04..|PK\x01\x02....)\0", lambda found: found[1] + b"\1", zipped(files))


FORMS = {
    "no last dollar sign": lambda f: {name: re.sub(rb"\$(\r?\n)", rb"\1", content) for name, content in f.items()},
    "upper case in a zip": lambda f: {"a.zip": zipped({f"MedAscii/{name.upper()}": f[name] for name in f})},
    "unpacked beside its zip": lambda f: f | {"release.zip": with_a_password(f)},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_changes_nothing(form, files, ingest):
    done = ingest("saved", FORMS[form](files))
    assert (ingested(done.path), done.warnings) == (ingested(ingest("clean", files).path), [])


def test_a_zip_with_a_password(files, ingest):
    assert "with a password. Unpack it" in refusal(ingest, "locked", {"release.zip": with_a_password(files)})


def test_a_translation(files, ingest):
    german = {name: re.sub(rb"(?i)Term (?!07)|Old name", b"Begriff ", content) for name, content in files.items()}
    assert "translated release" in refusal(ingest, "german", german)
