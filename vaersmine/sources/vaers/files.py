"""Which files are VAERS tables. Their columns say so; a name only tells a year's own file from an extract."""

import re
from collections.abc import Sequence
from itertools import count, pairwise
from pathlib import Path, PurePosixPath

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.csv_table import Layout
from vaersmine.sources.files.finder import WORKBOOKS, FileFinder, Search, unpacker_of
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.tables import TABLE_SUFFIXES, tables_in
from vaersmine.sources.long_table.files import wonder_advice
from vaersmine.sources.vaers.layout import MARKERS, is_header, kinds_in

FOREIGN = "NonDomestic"
LAYOUT = Layout(is_header)
_OTHER_TABLES = (
    *(".json", ".jsonl", ".ndjson", ".xml", ".feather", ".arrow", ".orc", ".pkl", ".pickle", ".rds", ".rda", ".rdata"),
    *(".dta", ".sav", ".sas7bdat", ".xpt", ".db", ".sqlite", ".duckdb", ".mdb", ".accdb", ".numbers"),
)
# These speak of the files and their columns too.
_NOTES_AND_SCRIPTS = (
    *(".md", ".rst", ".htm", ".html", ".pdf", ".doc", ".docx", ".odt", ".pptx", ".rtf", ".tex", ".log", ".out"),
    *(".py", ".pyc", ".ipynb", ".r", ".rmd", ".qmd", ".sas", ".do", ".jl", ".m", ".js", ".sh", ".sql", ".toml", ".yml"),
    ".yaml",
)
_NAMED_LIKE_VAERS = re.compile(r"VAERS[ _-]*(DATA|VAX|SYMPTOMS)(?![a-z])", re.IGNORECASE)
_FOREIGN = r"non[ _-]?domestic|foreign"
_SAYS_NOTHING = re.compile(r"vaers|data|vax|symptoms|csvs?|copy|\(\d+\)|\.(7z|[a-z]\w*)$|[\W_]")
_LABEL = re.compile(rf"(\d{{4}}|{FOREIGN})VAERS")


def find_files(finder: FileFinder, inputs: Sequence[Path]) -> dict[str, InputFile]:
    """Each content once, under its published name where it has one."""
    if not inputs:
        raise VaersmineError("No input. Name a VAERS CSV, zip or folder, or set ingest.inputs.")
    kinds: dict[str, list[str]] = {}
    advice: list[str] = []

    def wanted(file: InputFile) -> bool:
        kinds[str(file)] = _kinds_of(file)
        if file.head.startswith(b'"Notes"') and (wonder := tables_in(file, Layout(lambda row: "Notes" in row))):
            advice.extend(f"{file} {said}" for said in [wonder_advice(wonder[0].header)] if said)
        return bool(kinds[str(file)]) or _looks_like_vaers(file)

    found: dict[str, InputFile] = {}
    for path in inputs:
        files = finder.find(path, Search(_may_be_a_table, wanted, _must_open, _shows_itself))
        if not files and advice:
            raise VaersmineError(advice[0])
        if not files:
            raise VaersmineError(
                f"{path} is not a VAERS file and holds none. Give the DATA, VAX and SYMPTOMS tables, such as "
                "2021VAERSDATA.csv, or a zip or folder of them. For a table of another kind, set ingest.table."
                + "".join(f" {warning}" for warning in finder.warnings)
            )
        found |= {str(file): file for file in files}
    readable = [found[name] for name in sorted(found) if kinds[name]]
    _refuse_unreadable([file for name, file in found.items() if not kinds[name]], readable, finder.warnings)
    return _labelled(readable, kinds)


def kinds_under(header: Sequence[str], file: InputFile) -> list[str]:
    """A year's own file is of its kind even without the column that shows it, so that it is refused for that."""
    named = _NAMED_LIKE_VAERS.search(file.name)
    return kinds_in(header) or ([named[1].upper()] if named and _part_by_name(file) else [])


def part_of(label: str) -> str:
    """A year or FOREIGN for the files that VAERS publishes, and nothing for any other."""
    match = _LABEL.match(label)
    return match[1] if match else ""


def _kinds_of(file: InputFile) -> list[str]:
    if file.name.lower().endswith(_OTHER_TABLES):
        return []
    return sorted({kind for table in tables_in(file, LAYOUT) for kind in kinds_under(table.header, file)})


def _may_be_a_table(name: str) -> bool:
    suffixes = PurePosixPath(name.lower()).suffixes
    return (
        not suffixes
        or ".csv" in suffixes
        or suffixes[-1] in (*TABLE_SUFFIXES, *_OTHER_TABLES)
        or suffixes[-1][1:].isdigit()
    )


def _shows_itself(file: InputFile) -> bool:
    """A table under any suffix, or a download that broke off under a name such as 2021VAERSData.zip.part."""
    if file.name.lower().endswith(_NOTES_AND_SCRIPTS):
        return False
    try:
        return _has_vaers_rows(file) or bool(_NAMED_LIKE_VAERS.search(file.name) and unpacker_of(file))
    except VaersmineError:
        return False


def _has_vaers_rows(file: InputFile) -> bool:
    """A line with the columns' names, however they are separated, and then one that starts with a number."""
    lines = list(filter(None, file.head.replace(b"\0", b"").upper().splitlines()))
    return any(_has_names(line) and re.match(rb"\W*\d+(\.0)?(?![\w.)])", below) for line, below in pairwise(lines))


def _has_names(text: bytes) -> bool:
    return b"VAERS_ID" in text and any(marker.encode() in text for marker in MARKERS.values())


def _must_open(file: InputFile) -> bool:
    if "vaers" in "/".join([file.path.name, *file.members]).lower() or re.match(r"(19|20)\d\d\.", file.name):
        return True
    try:
        return file.is_lfs_pointer or _has_vaers_columns(file)
    except VaersmineError:
        return False


def _has_vaers_columns(file: InputFile) -> bool:
    return _has_names(file.head.replace(b"\0", b"").upper())


def _looks_like_vaers(file: InputFile) -> bool:
    name = file.name.lower()
    if _has_vaers_rows(file) or (name.endswith(WORKBOOKS) and _is_web_page(file) and _has_vaers_columns(file)):
        return True
    if name.endswith(".txt") or not name.endswith((*TABLE_SUFFIXES, *_OTHER_TABLES)):
        return False  # Notes and scripts speak of these files and columns too.
    named = _NAMED_LIKE_VAERS.search(name) and (name.endswith(".csv") or _part_by_name(file))
    return bool(named) or (name.endswith(_OTHER_TABLES) and _has_vaers_columns(file))


def _is_web_page(file: InputFile) -> bool:
    return file.head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")


def _refuse_unreadable(files: Sequence[InputFile], readable: Sequence[InputFile], warnings: list[str]) -> None:
    stems = {PurePosixPath(file.name.lower()).stem for file in readable}
    for file in files:
        name = PurePosixPath(file.name.lower())
        if name.suffix not in _OTHER_TABLES:
            if _has_vaers_columns(file):
                raise VaersmineError(
                    f"{file} has columns of VAERS, but no header that can be read. Save it as CSV, with the header "
                    "on top and commas, semicolons, tabs or bars between the fields, or move it out of the input."
                )
            fault = "has no header with the column VAERS_ID" if file.head else "is empty"
            raise VaersmineError(f"{file} {fault}. Download it again, or restore the published header.")
        if name.stem not in stems:
            raise VaersmineError(
                f"{file} looks like VAERS, in a format that vaersmine cannot read. Save it as CSV or Parquet, "
                "or move it out of the input."
            )
        warnings.append(f"{file.name} was passed over for the table of the same name, since its format cannot be read.")


def _labelled(files: Sequence[InputFile], kinds: dict[str, list[str]]) -> dict[str, InputFile]:
    labelled: dict[str, InputFile] = {}
    for file in files:
        part, own = _part_by_name(file), kinds[str(file)]
        stem = f"{part}VAERS{own[0] if len(own) == 1 else ''}"
        labels = (f"{stem}.csv" if number == 1 else f"{stem} ({number}).csv" for number in count(1))
        label = next(label for label in labels if label not in labelled or labelled[label].digest() == file.digest())
        labelled.setdefault(label, file)
    return dict(sorted(labelled.items()))


def _part_by_name(file: InputFile) -> str:
    """What the name says beside "VAERS" and the kind of table. Where it says nothing, the folder may."""
    if re.search(r"non[ _-]?domestic[ _-]*VAERS[ _-]*(DATA|VAX|SYMPTOMS)", file.name, re.IGNORECASE):
        return FOREIGN
    for name in str(file).replace("\\", "/").lower().split("/")[:-4:-1]:
        if said := _SAYS_NOTHING.sub("", name.removesuffix(".csv")):
            return FOREIGN if re.fullmatch(_FOREIGN, said) else said if re.fullmatch(r"(19|20)\d\d", said) else ""
    return ""
