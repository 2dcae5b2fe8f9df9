"""Where a source puts what it stores of each file while it reads."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from vaersmine.fields import TEXT_FIELDS
from vaersmine.sources.files.parquet_writer import TableWriter

# Small groups let a look-up unpack only the narratives near the ones it shows.
_TEXT_GROUP_ROWS = 4096
_TEXT_COMPRESSION = "zstd"  # At its level 1, which is a third smaller than LZ4 and nearly as quick.


class Folder(Protocol):
    def new_path(self, name: str) -> Path: ...

    def path(self, name: str) -> Path | None:
        """Where a file that was written or kept can be read."""

    def earlier(self, name: str) -> Path | None:
        """The previous run's file, if it is still as that run wrote it."""

    def keep(self, name: str) -> None:
        """Make the `earlier` file one of this run."""


@dataclass(frozen=True)
class FileCache:
    """Names are of letters, digits and underscores."""

    text: Folder
    parsed: Folder  # Spares the next run the files that have not changed.
    earlier_content: Mapping[str, str]  # The hash of each file that the previous run read as this one would.

    @contextmanager
    def text_writer(self, name: str) -> Iterator[Callable[[Mapping[str, pa.Array]], None]]:
        """Takes batches of VAERS_ID, with ORDER and any of the TEXT_FIELDS that the file has."""

        def write(batch: Mapping[str, pa.Array]) -> None:
            ids = batch["VAERS_ID"]
            order = (
                batch["ORDER"] if "ORDER" in batch else pl.repeat(1, len(ids), dtype=pl.Int64, eager=True).to_arrow()
            )
            texts = {name: batch[name] if name in batch else pa.nulls(len(ids), pa.string()) for name in TEXT_FIELDS}
            writer.write_arrow(pa.table({"VAERS_ID": ids, "ORDER": order, **texts}))

        with TableWriter(self.text.new_path(name), _TEXT_GROUP_ROWS, _TEXT_COMPRESSION) as writer:
            yield write

    def keep_text_rows(self, name: str, kept: NDArray[np.bool_]) -> None:
        """Take the other rows out of a table of text, so that each report has one."""
        whole, path = self.text.path(name), self.text.new_path(name)
        if whole is None or kept.all():
            return
        with (
            pq.ParquetFile(whole) as file,
            TableWriter(path.with_suffix(".new"), _TEXT_GROUP_ROWS, _TEXT_COMPRESSION) as writer,
        ):
            for batch in file.iter_batches(4 * _TEXT_GROUP_ROWS, use_threads=False):
                own, kept = kept[: len(batch)], kept[len(batch) :]
                writer.write_arrow(pa.table(batch.filter(own)))
        path.with_suffix(".new").replace(path)
