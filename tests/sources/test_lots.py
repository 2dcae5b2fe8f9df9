import polars as pl
import pytest

from vaersmine.sources.lots import clean_lots, identify_lots


@pytest.mark.parametrize(
    "typed", ["AB12C", "ab12c", " ab 12-c ", "Lot AB12C", "LOT#: ab12c", "lot no. AB12C", "#AB12C"]
)
def test_spellings_of_one_lot(typed):
    assert clean_lots(pl.Series([typed])).item() == "AB12C"


@pytest.mark.parametrize(
    "typed",
    [None, "", "?", "Unknown", "UNK.", "n/a", "unkown", "Uknown", "don't know", "no batch number", "0000", "lot"],
)
def test_words_for_unknown(typed):
    assert clean_lots(pl.Series([typed], dtype=pl.String)).item() is None


@pytest.mark.parametrize("typed", ["QZRT", "NO123", "UN45K", "007"])
def test_odd_lots_stay(typed):
    assert clean_lots(pl.Series([typed])).item() == typed


def test_a_leading_word_makes_no_phrase_of_a_lot_without_digits():
    assert clean_lots(pl.Series(["Lot QZRT", "lot no. qzrt", "lot not given"])).to_list() == ["QZRT", "QZRT", None]


def test_only_a_rare_look_alike_is_joined():
    typed = ["011J20A"] * 10 + ["O1IJ2OA", "011L20A", "acme"] + ["B10"] * 3 + ["B1O"] * 2
    lots = identify_lots(pl.Series(typed), ["FLU (ACME)"]).to_list()
    assert lots == ["011J20A"] * 11 + ["011L20A", None] + ["B10"] * 3 + ["B1O"] * 2
