import polars as pl

from tests.methods.test_rgps import entangled_reports
from vaersmine.rundir.reader import StoredRun


def test_counts_that_are_read_in_several_pieces_get_the_same_scores(analyse, monkeypatch):
    """As those of a large run are."""
    whole = analyse(entangled_reports(), count__dimensions=3)
    read = StoredRun.read_subset

    def in_pieces(*asked):
        rows = read(*asked)
        return pl.concat([rows[:9], rows[9:]], rechunk=False)

    monkeypatch.setattr(StoredRun, "read_subset", in_pieces)
    pieces = analyse(entangled_reports(), count__dimensions=3)
    assert pieces.scores.equals(whole.scores)
    assert pieces.table("triples.parquet").equals(whole.table("triples.parquet"))
