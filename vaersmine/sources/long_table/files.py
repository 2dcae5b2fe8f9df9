"""Which of the input's files are the long table, or parts of it."""

from collections.abc import Callable, Sequence

from vaersmine.errors import VaersmineError
from vaersmine.settings import IngestSettings
from vaersmine.sources.files.finder import FileFinder, Search
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.open_tables import TABLE_SUFFIXES, tables_in
from vaersmine.sources.long_table.header import Header


def find_files(finder: FileFinder, settings: IngestSettings) -> dict[str, InputFile]:
    """Each content once, in an order that no file's name changes."""
    if not settings.inputs:
        raise VaersmineError("No input. Name the table's file or folder, or set ingest.inputs.")
    header, found = Header(settings), dict[str, InputFile]()
    for path in settings.inputs:
        lacks: list[str] = []
        search = Search(lambda name: name.lower().endswith(TABLE_SUFFIXES), _is_part(header, lacks), lambda _: True)
        files = finder.find(path, search)
        if not files:
            raise VaersmineError(" ".join(lacks[:3]) or f"{path} holds no table. Name a CSV or Parquet file.")
        finder.warnings += [f"A file was passed over: {lack}" for lack in lacks]
        found |= {file.digest(): file for file in files}
    return {f"table {number}": found[digest] for number, digest in enumerate(sorted(found), start=1)}


def _is_part(header: Header, lacks: list[str]) -> Callable[[InputFile], bool]:
    """A test of files, which adds to `lacks` what the other tables lack."""

    def has_a_key(names: Sequence[str]) -> bool:
        return bool(header.find_keys(names))

    def test(file: InputFile) -> bool:
        if tables_in(file, header.is_whole):
            return True
        likely_headers = (has_a_key, lambda names: sum(map(bool, names)) > 2, lambda names: sum(map(bool, names)) > 1)
        table = next((table for is_header in likely_headers for table in tables_in(file, is_header)), None)
        if table is None:
            if not file.name.lower().endswith(".txt"):
                lacks.append(f"{file} {'has no header with a name for each column' if file.head else 'is empty'}.")
            return False
        lacks.append(header.describe_lack(table, table.header))
        keys = header.find_keys(table.header)
        if "id" in keys and len(keys) > 1:  # So like a part that leaving it out could lose reports.
            raise VaersmineError(lacks[-1])
        return False

    return test
