import numpy as np
import polars as pl
import pytest
from scipy import sparse

from vaersmine.rundir import coded_cases


@pytest.mark.parametrize("at_once", [1, 3, 1000])
@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_links_are_the_same_in_pieces_of_any_size(monkeypatch, at_once, share):
    monkeypatch.setattr(coded_cases, "_ROWS_TO_WRITE", at_once)
    links = np.random.default_rng(0).random((20, 7)) < share
    rows = pl.concat(coded_cases.links_as_rows(sparse.csr_array(links), "report", "term"))
    assert rows.schema == {"report": pl.Int32, "term": pl.Int32}
    assert rows.rows() == list(zip(*links.nonzero(), strict=True))
