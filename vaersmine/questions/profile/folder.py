"""Writing a study into a folder, whole or not at all. A file that the user has changed is set aside."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import xxhash

from vaersmine.columns import SCORE_COLUMNS
from vaersmine.errors import VaersmineError, warn
from vaersmine.outputs.table_files import to_csv
from vaersmine.outputs.wording import shown_settings
from vaersmine.outputs.worksheets import Sheet, WorkbookWriter
from vaersmine.questions.profile.characteristics import LAST_DAY
from vaersmine.questions.profile.figures import draw_figures
from vaersmine.questions.profile.methods_text import methods_text, provenance_sentence
from vaersmine.questions.profile.study import Study
from vaersmine.rundir.publishing import set_aside
from vaersmine.sources.files.input_files import hash_file

_RECORD = ".vaersmine-profile.json"  # The hashes of the files as they were written.
_MEANINGS = {
    "STEP": "A step from the input to the reports studied",
    "REPORTS": "Reports left after the step",
    "FIELD": "A field of the reports",
    "VALUE": "One of its values",
    "PERCENT": "N as a percentage of the reports studied",
    "N_SERIOUS": "Serious reports among N",
    "N_NOT_SERIOUS": "Reports among N that are not serious",
    "SHARE": "N as a share of the reports studied",
    "N_VERSUS": "The same count for the products of --versus",
    "PERCENT_VERSUS": "N_VERSUS as a percentage of their reports",
}


def write_study(study: Study, folder: Path) -> list[str]:
    """The names of the files written."""
    onset = pl.DataFrame([study.onset.figures()])
    tables = {"flow": study.flow, "characteristics": study.with_shares, "events": study.events, "onset": onset}
    tables |= study.further_tables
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
        writer.add_list(Sheet(name.capitalize().replace("_", " "), table.cast({pl.Null: pl.Float64}), meanings))
    about = [("Studied", study.title), *([("Versus", study.versus[0])] if study.versus else [])]
    writer.add_prose("About", ["Topic", "Text"], [*about, ("Data", provenance_sentence(study))])
    writer.add_prose("Settings", ["Setting", "Value"], list(shown_settings(study.run.settings).items()))
    return writer.finish()


def _write_files(files: Mapping[str, bytes], folder: Path) -> list[str]:
    """All that needs space is written apart first, so a full disk leaves the earlier study as it was."""
    folder.mkdir(parents=True, exist_ok=True)
    recorded = _recorded_hashes(folder)
    hashes = {name: [xxhash.xxh3_128_hexdigest(content)] for name, content in files.items()}
    # While the files move in, those of either study are known as ours.
    both = {name: recorded.get(name, []) + hashes.get(name, []) for name in (*recorded, *hashes)}
    with TemporaryDirectory(prefix=".vaersmine-draft-", dir=folder) as scratch:
        draft = Path(scratch)
        for name, content in {**files, "both": json.dumps(both).encode(), _RECORD: json.dumps(hashes).encode()}.items():
            (draft / name).write_bytes(content)
        (draft / "both").replace(folder / _RECORD)
        for path in sorted(path for path in folder.iterdir() if path.name in both):
            if path.is_file() and not path.is_symlink() and hash_file(path) in both[path.name]:
                path.unlink()
            else:
                warn(set_aside(path, path))
        for name in (*files, _RECORD):
            (draft / name).replace(folder / name)
    return list(files)


def _recorded_hashes(folder: Path) -> dict[str, list[str]]:
    try:
        recorded = dict(json.loads((folder / _RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    return {name: hashes if isinstance(hashes, list) else [hashes] for name, hashes in recorded.items()}
