"""A column is decoded as its cells were written."""

import random

import pyarrow as pa
import pytest

from vaersmine.sources.files.cells import decode_column

WORDS = ["fever", "", "39°C", "Barré,", "“mild”", "naïve", "5 µg", "line\r\nbreak", "patient’s", "½"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_any_slice_of_a_column(encoding):
    rng = random.Random(0)
    texts = [rng.choice([None, "", "plain", " ".join(rng.choices(WORDS, k=5))]) for _ in range(300)]
    column = pa.array([text and text.encode(encoding) for text in texts], pa.binary())
    for start, length in [(0, 300), (0, 0), *((rng.randrange(300), rng.randrange(9)) for _ in range(100))]:
        decoded = decode_column(column.slice(start, length))
        decoded.validate(full=True)
        assert decoded.to_pylist() == texts[start : start + length]
