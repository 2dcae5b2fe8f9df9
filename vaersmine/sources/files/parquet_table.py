"""A Parquet file as a table. Its cells are given as text, so that they meet the same parsers as a CSV's."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.input_table import InputTable, IsHeader

_BATCH_ROWS = 1 << 14


def open_parquet(file: InputFile, is_header: IsHeader) -> InputTable | None:
    with _opened(file) as parquet:
        header = parquet.schema_arrow.names
    return _ParquetTable(file, header) if is_header(header) else None


class _ParquetTable(InputTable):
    def __init__(self, file: InputFile, header: list[str]) -> None:
        super().__init__(str(file), header)
        self._file = file

    def batches(self, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Mapping[int, pa.Array]]:
        names = {place: self.header[place] for place in (*coded, *plain)}
        with _opened(self._file) as parquet:
            if nested := [names[place] for place in coded if pa.types.is_nested(parquet.schema_arrow[place].type)]:
                raise VaersmineError(f"{self} has several values in a cell of {nested[0]}. Give each a row of its own.")
            for batch in parquet.iter_batches(_BATCH_ROWS, columns=list(names.values()), use_threads=False):
                columns = {place: _as_text(batch[name]) for place, name in names.items()}
                yield columns | {place: columns[place].dictionary_encode() for place in coded}

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"{self}, row {row + 1}" for row in rows]


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array([str(cell) if cell else None for cell in column.to_pylist()], pa.string())
    if pa.types.is_duration(column.type):  # One date less another.
        column = pc.divide(column, pa.scalar(timedelta(days=1), column.type))
    text = column.cast(pa.string())
    return pc.if_else(pc.equal(text, ""), None, text)


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        try:
            # Parquet needs seeking, which a packed stream can do only by starting again.
            yield pq.ParquetFile(pa.BufferReader(stream.read()) if file.members else stream)
        except (pa.ArrowException, OSError) as error:
            raise VaersmineError(f"{file} cannot be read as a Parquet table ({error}). Write it again.") from None
