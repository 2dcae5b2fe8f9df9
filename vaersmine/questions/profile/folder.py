"""Writing a study into a folder, without overwriting a file that the user has changed."""

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import polars as pl
import xxhash

from vaersmine.columns import SCORE_COLUMNS
from vaersmine.errors import VaersmineError
from vaersmine.notices import warn
from vaersmine.outputs.provenance import shown_settings
from vaersmine.outputs.text_tables import to_csv
from vaersmine.outputs.worksheets import Sheet, WorkbookWriter
from vaersmine.questions.profile.figures import draw_figures
from vaersmine.questions.profile.methods_text import methods_text, provenance_sentence
from vaersmine.questions.profile.onset_summary import LAST_DAY
from vaersmine.questions.profile.study import Study
from vaersmine.sources.files.input_files import hash_file

_RECORD = ".vaersmine-profile.json"  # The hashes of the files as they were written.
_MEANINGS = {
    "STEP": "A step from the input to the reports studied",
    "REPORTS": "Reports left after the step",
    "FIELD": "A field of the reports",
    "VALUE": "One of its values",
    "PERCENT": "N as a percentage of the reports studied",
    "N_VERSUS": "The same count for the products of --versus",
    "PERCENT_VERSUS": "N_VERSUS as a percentage of their reports",
}


def write_study(study: Study, folder: Path) -> list[str]:
    """The names of the files written."""
    onset = pl.DataFrame([study.onset.figures()])
    tables = {"flow": study.flow, "characteristics": study.with_shares, "events": study.events, "onset": onset}
    files = {f"{name}.csv": to_csv(table) for name, table in tables.items()}
    files |= {"profile.xlsx": _workbook(study, tables), "methods.md": methods_text(study).encode()}
    try:
        return _write_files(files | draw_figures(study), folder)
    except OSError as error:
        raise VaersmineError(f"Cannot write to {error.filename or folder}: {error.strerror}.") from None


def _workbook(study: Study, tables: Mapping[str, pl.DataFrame]) -> bytes:
    writer = WorkbookWriter(f"Profile of the {study.title}")
    onset = dict.fromkeys(
        tables["onset"].columns, f"Of the onsets of 0 to {LAST_DAY} days; _025 and _975 are 95% limits"
    )
    for name, table in tables.items():
        meanings = (
            SCORE_COLUMNS if name == "events" else _MEANINGS | onset | {"N": "Reports studied that have the value"}
        )
        writer.add_list(Sheet(name.capitalize(), table.cast({pl.Null: pl.Float64}), meanings))
    about = [("Studied", study.title), *([("Versus", study.versus[0])] if study.versus else [])]
    writer.add_prose("About", ["Topic", "Text"], [*about, ("Data", provenance_sentence(study))])
    writer.add_prose("Settings", ["Setting", "Value"], list(shown_settings(study.run.settings).items()))
    return writer.finish()


def _write_files(files: Mapping[str, bytes], folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    recorded = _recorded_hashes(folder)
    ours = {path.name for path in folder.iterdir() if path.name in recorded and _holds(path, recorded[path.name])}
    written = {}
    for name, content in files.items():
        digest, wanted = xxhash.xxh3_128_hexdigest(content), folder / name
        choices = (wanted.with_stem(f"{wanted.stem}.new{n if n > 1 else ''}") if n else wanted for n in count())
        path = next(p for p in choices if p.name in ours or _holds(p, digest) or not (p.exists() or p.is_symlink()))
        if path != wanted:
            warn(f"{wanted} is not as vaersmine wrote it, so it stays as it is. The new one is {path.name}.")
        path.write_bytes(content)
        written[path.name] = digest
    # What is left is of an earlier study, and would be taken for part of this one.
    for name in ours - written.keys():
        (folder / name).unlink()
    (folder / _RECORD).write_text(json.dumps(written, indent=2), encoding="utf-8")
    return list(written)


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and not path.is_symlink() and hash_file(path) == digest


def _recorded_hashes(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
