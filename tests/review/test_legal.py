import polars as pl
import pytest

from vaersmine.review.checks.reporting import LEGAL_HINTS, LEGAL_WORDS

LEGAL = [
    "Attorney alleges injury",
    "reported by the pt's attorney",
    "received from a LAWYER",
    "in the course of litigation proceedings",
    "A Class Action was filed",
    "per the legal complaint, the Plaintiff was harmed",
    "a claim under the VICP",
    "the Law Firm of the family wrote",
    "she filed a law suit",
    "A claim was filed.",
    "the parents are filing a claim",
    "a claim for damages",
    "seen in 2019.  Attorney called",
    "sent by\nattorney",
    'reporter: "attorney"',
    "a staff attorney wrote",
]
NOT_LEGAL = [
    "her son has power of attorney",
    "POWER OF ATTORNEY was called",
    "his power-of-attorney, or power of  attorney",
    "her legal guardian called",
    "legally blind",
    "pt claims that it hurt",
    "hepatic decompensation",
    "repetition of the dose",
]


@pytest.mark.parametrize("text", LEGAL + NOT_LEGAL)
def test_which_narratives_tell_of_a_claim(text):
    for written in (text, text.upper(), text.lower()):
        series = pl.Series([written])
        assert (series.str.contains(LEGAL_HINTS) & series.str.contains(LEGAL_WORDS)).item() == (text in LEGAL)
