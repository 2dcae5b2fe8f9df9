"""Writing Parquet a piece at a time, so that no table has to be whole in memory."""

from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

_GROUP_ROWS = 1 << 18


class TableWriter:
    """Each piece starts a row group, so a reader that filters on a sorted column skips the others."""

    def __init__(
        self, path: Path, group_rows: int = _GROUP_ROWS, compression: str = "lz4", packs_floats: bool = True
    ) -> None:
        self._path, self._group_rows = path, group_rows
        self._compression, self._packs_floats = compression, packs_floats
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if self._writer is not None:
            self._writer.close()

    def write(self, frame: pl.DataFrame) -> None:
        """NaN is stored as null, since it would sort above every number and pass a rule such as `x > 2`."""
        frame = frame.with_columns(pl.col(pl.Float32, pl.Float64).fill_nan(None))
        for start in range(0, max(frame.height, 1), self._group_rows):
            self.write_arrow(frame.slice(start, self._group_rows).rechunk().to_arrow())

    def write_arrow(self, table: pa.Table) -> None:
        if self._writer is None:
            self._writer = self._open(table.schema)
        self._writer.write_table(table, self._group_rows)

    def _open(self, schema: pa.Schema) -> pq.ParquetWriter:
        def columns(is_kind: Callable[[pa.DataType], bool]) -> list[str]:
            return [field.name for field in schema if is_kind(field.type)]

        floats, categories = columns(pa.types.is_floating), columns(pa.types.is_dictionary)
        unless_floats = {name: "none" if name in floats else self._compression for name in schema.names}
        self._path.parent.mkdir(exist_ok=True)
        return pq.ParquetWriter(
            self._path,
            schema,
            compression=self._compression if self._packs_floats else unless_floats,
            column_encoding=dict.fromkeys(columns(pa.types.is_integer), "DELTA_BINARY_PACKED"),
            use_dictionary=[*columns(pa.types.is_large_string), *categories],
            store_schema=not categories,  # Without it they read as plain text.
            write_batch_size=1 << 15,
            write_statistics=schema.names[:2],  # Tables are sorted and filtered by these.
        )
