"""Which of the input's files are the long table, and what each of their columns is."""

import re
from collections.abc import Callable, Sequence

from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.names import fold, quoted
from vaersmine.phrases import listed
from vaersmine.settings import IngestSettings
from vaersmine.sources.files.csv_table import InputTable, Layout
from vaersmine.sources.files.finder import CONTAINERS, OTHER_ARCHIVES, FileFinder, Search
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.tables import TABLE_SUFFIXES, tables_in

# What the three columns are called once they are read. No header's name has a line break.
ID, PRODUCT, EVENT = KEYS = ("VAERS_ID", "\nproduct", "\nevent")
NARRATIVE = "narrative"
_KEY_OF = dict(zip(("id", "product", "event"), KEYS, strict=True))
# Where a setting is left out. var1 and var2 are openEBGM's names.
_USUAL_NAMES = {"id": ["id", "VAERS_ID"], "product": ["product", "var1"], "event": ["event", "var2"]}
_KNOWN = {fold(name): name for name in (*REPORT_FIELDS, *VACCINE_FIELDS, NARRATIVE)}
# A run's tables have such columns beside the fields. Fields are named in any case, so another case keeps them apart.
_TAKEN = {
    name: name.capitalize() for name in ("report", "ORDER", "case", "terms", "vaccine", "vaccines", "BASE_STRATUM")
}
_TAKEN |= {name: name.lower() for name in ("N", "E", "REPORTS", "WITH_PRODUCT", "WITH_EVENT")}  # Beside strata.
# Polars takes such a name for a pattern of names.
_SELECTS_COLUMNS = re.compile(r"\*|\^.*\$")
_ROW_NUMBERS = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
COUNT_NAMES = ("count", "counts", "n", "reports", "freq", "frequency", "events reported")


def holds_counts(table: object, column: str) -> str:
    return (
        f'{table} holds counts, in the column "{column}", where reports are needed. '
        "Give a row for each report, product and event, with the report's ID."
    )


def wonder_advice(names: Sequence[str]) -> str | None:
    """If this is the header of an export from CDC WONDER, how to read it."""
    if not (names and names[0] == "Notes" and any(name.endswith(" Code") for name in names)):
        return None
    product = next((name for name in ("Vaccine", "Vaccine Type") if name in names), None)
    if not (product and {"VAERS ID", "Symptoms"} <= set(names)):
        return "is an export of counts from CDC WONDER. For reports, group by VAERS ID, Vaccine and Symptoms."
    setting = f'ingest.table={{id = "VAERS ID", product = "{product}", event = "Symptoms"}}'
    return f"is an export from CDC WONDER. Read it as a long table, with --set '{setting}'."


class Header:
    def __init__(self, settings: IngestSettings) -> None:
        assert settings.table is not None
        self._encoding, typed = settings.table.encoding, settings.table.model_dump()
        self._wanted = {
            setting: [typed[setting]] if typed[setting] else usual for setting, usual in _USUAL_NAMES.items()
        }

    def find_keys(self, names: Sequence[str]) -> dict[str, int]:
        """Under each of the three settings, the place of its column, if it is there."""
        folded = [fold(name) for name in names]
        places = {
            setting: [
                names.index(one) if one in names else folded.index(fold(one)) for one in wanted if fold(one) in folded
            ]
            for setting, wanted in self._wanted.items()
        }
        return {setting: found[0] for setting, found in places.items() if found}

    def layout(self, is_header: Callable[[Sequence[str]], bool] | None = None) -> Layout:
        """By default, that of a table with all three columns."""
        return Layout(is_header or (lambda names: len(self.find_keys(names)) == len(KEYS)), self._encoding)

    def describe_lack(self, table: str, names: Sequence[str]) -> str:
        lacking = [setting for setting in self._wanted if setting not in self.find_keys(names)]
        if advice := wonder_advice(names):
            return f"{table} {advice}"
        if "id" in lacking and (counts := [name for name in names if fold(name) in COUNT_NAMES]):
            return holds_counts(table, counts[0])
        return (
            f"{table} has no column {quoted([self._wanted[setting][0] for setting in lacking])}. "
            f"Set {' and '.join(f'ingest.table.{setting}' for setting in lacking)} from those that it has: "
            f"{quoted([name for name in names if name], most=100)}."
        )

    def columns(self, table: object, names: Sequence[str]) -> dict[str, int]:
        """The place of each column to read, under the name of its key or field."""
        keys = {_KEY_OF[setting]: place for setting, place in self.find_keys(names).items()}
        if len(set(keys.values())) < len(KEYS):
            raise VaersmineError("ingest.table names one column twice. Give id, product and event a column each.")
        named = [fold(name) for name in names if not _ROW_NUMBERS.fullmatch(name)]
        if twice := [name for name in names if named.count(fold(name)) > 1]:
            raise VaersmineError(f"{table} has columns of one name: {quoted(twice)}. Rename or remove one.")
        fields = {
            _field_name(name): place
            for place, name in enumerate(names)
            if place not in keys.values() and not _ROW_NUMBERS.fullmatch(name)
        }
        if ID in fields:
            raise VaersmineError(
                f'{table} has a column {ID}, which is what a run calls "{names[keys[ID]]}". '
                "Rename it, or make it ingest.table.id."
            )
        return keys | fields


def _field_name(name: str) -> str:
    name = " ".join(name.split())
    if _SELECTS_COLUMNS.fullmatch(name):
        return f"({name})"
    return _KNOWN.get(fold(name)) or _TAKEN.get(name, name)


def find_files(finder: FileFinder, settings: IngestSettings) -> dict[str, InputFile]:
    """Each content once, in an order that no file's name changes. A file is known by its columns alone."""
    if not settings.inputs:
        raise VaersmineError("No input. Name the table's file or folder, or set ingest.inputs.")
    header, found, others = Header(settings), dict[str, InputFile](), list[InputFile]()

    def is_part(file: InputFile) -> bool:
        if tables_in(file, header.layout()):
            return True
        table = _other_table(file, header)
        keys = header.find_keys(table.header) if table else {}
        if table and "id" in keys and len(keys) > 1:  # So like a part that leaving it out could lose reports.
            raise VaersmineError(header.describe_lack(str(table), table.header))
        others.append(file)
        return False

    def lack(file: InputFile, name: str) -> str:
        if table := _other_table(file, header):
            return header.describe_lack(f"{name}{table.sheet}", table.header)
        return f"{name} {'has no header with a name for each column' if file.head else 'is empty'}."

    for path in settings.inputs:
        others.clear()
        files = finder.find(path, Search(lambda name: not name.endswith(".toml"), is_part, _is_named_as_data))
        if not files:
            lacks = [lack(file, str(file)) for file in sorted(others, key=_is_named_as_data, reverse=True)[:3]]
            raise VaersmineError(" ".join(lacks) or f"{path} holds no table. Name a CSV or Parquet file.")
        tables = [file for file in others if _is_named_as_data(file) and not file.name.lower().endswith(".txt")]
        finder.warnings += [f"A file was passed over: {lack(file, file.name)}" for file in tables]
        if rest := [file.name for file in others if file not in tables]:
            finder.warnings.append(f"Passed over, for lack of the table's columns: {listed(rest, most=20)}.")
        found |= {file.digest(): file for file in files}
    return {f"table {number}": found[digest] for number, digest in enumerate(sorted(found), start=1)}


def _is_named_as_data(file: InputFile) -> bool:
    return file.name.lower().endswith((*TABLE_SUFFIXES, *CONTAINERS, *OTHER_ARCHIVES))


def _other_table(file: InputFile, header: Header) -> InputTable | None:
    """The table under the likeliest header of a file that lacks one of the three columns."""
    likely = (
        lambda names: bool(header.find_keys(names)),
        lambda names: sum(map(bool, names)) > 2,
        lambda names: sum(map(bool, names)) > 1,
    )
    return next((table for is_header in likely for table in tables_in(file, header.layout(is_header))), None)
