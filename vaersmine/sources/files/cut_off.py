"""A text file that was cut in its last field still parses. Only its last bytes give it away."""

import re

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.input_table import InputTable

_BLOCK_BYTES = 1 << 17


def unended_line(file: InputFile) -> bytes:
    """The end of a last line that has no line break. It takes a pass over the file, which may be packed."""
    if b"\0" in file.head[:100]:
        return b""  # A workbook or Parquet file has no lines.
    tail = b""
    with file.open() as stream:
        while block := stream.read(_BLOCK_BYTES):
            tail = tail[-_BLOCK_BYTES:] + block
    return tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]


def refuse_a_cut_name(file: InputFile, table: InputTable, names: pl.Series) -> None:
    """The stump of a name would be counted as a product or an event of its own."""
    last = names[-1] if len(names) else None
    if last is None or (names == last).sum() > 1:
        return
    begins_another = names.unique().cast(pl.String).str.starts_with(last).sum() > 1
    is_stump = begins_another or last.count("(") > last.count(")")
    if is_stump and re.search(rb'[,;\t|] *"?%s *$' % re.escape(last.encode()), unended_line(file)):
        raise VaersmineError(
            f'{table.places([len(names) - 1])[0]}: the file looks cut off, in the name "{last}". '
            "Download or save it again. If it is whole, end it with a line break."
        )
