"""Finding the tables of FAERS by their columns, and parsing each once, in any of their layouts."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.parallel import parallel_map
from vaersmine.phrases import counted
from vaersmine.progress import track
from vaersmine.sources.file_cache import FileCache
from vaersmine.sources.files.csv_table import Layout
from vaersmine.sources.files.finder import FileFinder, Search
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.tables import TABLE_SUFFIXES, sections_in
from vaersmine.sources.files.typed_columns import CODE, NAME, TEXT, read_columns

DELETED = "DELETED"
# Each table's columns, by their names of today. The first shows which table it is, and must be there.
_COLUMNS = {
    "DEMO": (
        "fda_dt",
        "caseid",
        "init_fda_dt",
        "event_dt",
        "age",
        "age_cod",
        "sex",
        "occp_cod",
        "occr_country",
        "reporter_country",
    ),
    "DRUG": ("role_cod", "drug_seq", "drugname", "prod_ai", "route", "lot_num"),
    "REAC": ("pt",),
    "OUTC": ("outc_cod",),
    "THER": ("start_dt", "drug_seq"),
    "INDI": ("indi_pt", "drug_seq"),
}
_NEEDED = {"DEMO": ("caseid",), "DRUG": ("drugname", "drug_seq"), "THER": ("drug_seq",), "INDI": ("drug_seq",)}
_OTHER_NAMES = {
    "isr": "primaryid",
    "case": "caseid",
    "gndr_cod": "sex",
    "lot_nbr": "lot_num",
    "outc_code": "outc_cod",
    "dsg_drug_seq": "drug_seq",
    "indi_drug_seq": "drug_seq",
}
_NUMBERS = ("primaryid", "caseid", "drug_seq")
_CELLS = {
    **dict.fromkeys(("drugname", "prod_ai", "pt", "indi_pt"), NAME),
    **dict.fromkeys(
        ("age_cod", "sex", "occp_cod", "occr_country", "reporter_country", "role_cod", "route", "outc_cod"), CODE
    ),
}
_MOST_BROKEN_ROWS = 50  # In one file. The FDA's own have five in all.


def _names(header: Sequence[str]) -> list[str]:
    return [_OTHER_NAMES.get(name, name) for name in (re.sub(r"[^a-z_0-9]", "", cell.lower()) for cell in header)]


def _kind_of(file: InputFile) -> str | None:
    header = _names(file.head.split(b"\n", 1)[0].decode("latin-1").split("$"))
    kinds = [kind for kind, columns in _COLUMNS.items() if columns[0] in header and "primaryid" in header]
    if len(kinds) == 1:  # With the columns of several, it is a long table that someone has joined.
        return kinds[0]
    place = "/".join([file.path.parent.name, file.path.name, *file.members]).lower().split("/")[-2:]
    return DELETED if "delet" in "".join(place) and file.name.lower().endswith(".txt") else None


def holds_faers(inputs: Sequence[Path]) -> bool:
    """What cannot be read is left to the source that is chosen."""
    search = Search(
        lambda name: name.lower().endswith(".txt"), lambda file: _kind_of(file) in _COLUMNS, lambda _: False
    )
    with FileFinder() as finder:
        for path in inputs:
            with suppress(VaersmineError):
                if finder.find(path, search):
                    return True
    return False


def find_files(finder: FileFinder, inputs: Sequence[Path]) -> dict[str, InputFile]:
    """Each file once, under its kind and its name."""

    def wanted(file: InputFile) -> bool:
        if b"VAERS_ID" in file.head[:1000].upper():
            raise VaersmineError(f"{file} is of VAERS, and other input is of FAERS. Give each a run of its own.")
        if (kind := _kind_of(file)) is None and re.match(rf"(?i)({'|'.join(_COLUMNS)})\d\dq\d.*txt$", file.name):
            raise file.error("lacks the header of a table of FAERS. Use the file as it was published.")
        return kind is not None

    def is_of_faers(file: InputFile) -> bool:
        return bool(re.search(r"(?i)aers|\d\dq[1-4]", "/".join([file.path.name, *file.members])))

    search, found = (
        Search(lambda name: name.lower().endswith(TABLE_SUFFIXES), wanted, is_of_faers),
        dict[str, InputFile](),
    )
    for file in (file for path in inputs for file in finder.find(path, search)):
        label = f"{_kind_of(file)}_{re.sub('[^A-Z0-9]', '_', file.name.upper())}"
        if (first := found.setdefault(label, file)) is not file and first.digest() != file.digest():
            raise VaersmineError(f"{first} and {file} differ, though they have one name. Keep one of the two.")
    _refuse_lacking_tables(found)
    return dict(sorted(found.items()))


def _refuse_lacking_tables(files: Mapping[str, InputFile]) -> None:
    """A quarter without its outcomes, say, would read as one in which nothing was serious."""
    kinds_of: dict[str, set[str]] = {}
    for label in files:
        if (kind := label.partition("_")[0]) != DELETED:
            kinds_of.setdefault("".join(re.findall(r"\d\dQ[1-4]", label)[:1]), set()).add(kind)
    needed = {"DEMO", "DRUG", "REAC"}.union(*kinds_of.values())
    for quarter, kinds in sorted(kinds_of.items()):
        if lacking := sorted(needed - kinds):
            raise VaersmineError(f"The table {lacking[0]}{quarter} of FAERS is missing. Give each quarter's whole zip.")


def parse_files(files: Mapping[str, InputFile], cache: FileCache) -> dict[str, pl.LazyFrame]:
    """The rows of each kind of table. A row that could not be read has only `broken`, which names it."""

    def stored(label: str) -> Path:
        if (
            cache.earlier_content.get(label)
            and cache.earlier_content[label] == files[label].digest()
            and (path := cache.parsed.earlier(label))
        ):
            cache.parsed.keep(label)
            return path
        (path := cache.parsed.new_path(label)).parent.mkdir(exist_ok=True)
        rows = (
            _deleted_cases(files[label]) if label.startswith(DELETED) else _parse(files[label], label.partition("_")[0])
        )
        rows.write_ipc(path, compression="zstd")
        return path

    paths = dict(zip(files, track(parallel_map(stored, files), "Reading files", of=files), strict=True))
    kinds = {label.partition("_")[0] for label in files}
    return {
        kind: pl.concat(pl.scan_ipc(path, glob=False) for label, path in paths.items() if label.startswith(kind))
        for kind in kinds
    }


def _deleted_cases(file: InputFile) -> pl.DataFrame:
    words = b"".join(file.chunks()).removeprefix(b"\xef\xbb\xbf").decode("latin-1").split()
    ids = pl.Series("caseid", [word for word in words if word.lower() != "caseid"], pl.String).cast(
        pl.Int64, strict=False
    )
    if ids.has_nulls():
        raise file.error("looks like a list of deleted cases, but holds more than their numbers. Move it away.")
    return ids.to_frame().with_columns(broken=pl.lit(None, pl.String))


def _parse(file: InputFile, kind: str) -> pl.DataFrame:
    wanted, parts = ("primaryid", *_COLUMNS[kind]), []
    for table in sections_in(
        file, Layout(lambda header: "primaryid" in _names(header), has_quotes=False, skips_broken_rows=True)
    ):
        header = _names(table.header)
        if lacking := [name for name in _NEEDED.get(kind, ()) if name not in header]:
            raise VaersmineError(f"{table} lacks the column {lacking[0]}. Use the file as it was published.")
        rows = read_columns(
            table, {name: (header.index(name), _CELLS.get(name, TEXT)) for name in wanted if name in header}
        ).frame
        rows = rows.with_columns(
            pl.lit(None, _CELLS.get(name, TEXT).dtype).alias(name) for name in wanted if name not in header
        )
        typed = rows.select(wanted).with_columns(
            pl.col(name).str.strip_chars().cast(pl.Int64, strict=False) for name in _NUMBERS if name in wanted
        )
        has_ids = typed.select(pl.all_horizontal(pl.col("^(primaryid|caseid)$").is_not_null())).to_series()
        broken = [*(row[0] for row in table.broken_rows), *rows["primaryid"].filter(~has_ids).fill_null("")]
        if len(broken) > _MOST_BROKEN_ROWS:
            raise VaersmineError(f"{table} has {counted(len(broken), 'broken row')}. Use the file as it was published.")
        named = pl.Series("broken", [f'"{start[:20]}" in {file.name}' for start in broken], pl.String)
        parts += [typed.filter(has_ids), named.to_frame()]
    return pl.concat(parts, how="diagonal")
