"""The tables in a file, whatever its kind: CSV, workbook or Parquet."""

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.archives import WORKBOOKS
from vaersmine.sources.files.csv_table import open_csv
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.input_table import InputTable, IsHeader

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".psv", ".parquet", ".pq", *WORKBOOKS)


def tables_in(file: InputFile, is_header: IsHeader) -> list[InputTable]:
    """Those whose header passes the test. Read each with `table.sections(read)`."""
    if file.is_lfs_pointer:
        raise VaersmineError(
            f"{file} is a Git LFS pointer, and not the file itself. Run `git lfs pull`, or download it again."
        )
    if file.head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise VaersmineError(f"{file} is UTF-16. Save it as CSV, in UTF-8.")
    if file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        from vaersmine.sources.files.workbook_table import open_sheets

        return list(open_sheets(file, is_header))
    if file.head.startswith(b"PAR1"):
        from vaersmine.sources.files.parquet_table import open_parquet

        table = open_parquet(file, is_header)
    else:
        table = open_csv(file, is_header)
    return [table] if table else []
