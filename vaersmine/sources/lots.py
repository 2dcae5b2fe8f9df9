"""Lot numbers are typed by hand, so one lot has many spellings. This finds the lot that each stands for."""

import re

import polars as pl

_LEADING_WORD = r"^\W*(LOT|BATCH)(\W*(NUMBER|NO\b|NR\b))?"
_WORDS_FOR_UNKNOWN = (
    r"^(U|UK|UN|UNK|UNKN|\w?[NU]K+N?[NOW]{2,4}|UNKNO\w*|NA|NK|NI|NO|NONE|NIL|NULL|ASKU|TBD|MISSING|BLANK|BLINDED"
    r"|UNSURE|UNCLEAR|UNAVAILABLE|UNSPECIFIED|ILLEGIBLE|NOT\p{L}{4,}|DONT\p{L}+|0+|X+)$"
)
_A_PHRASE = r"^\D*\p{L}{2}\D*\s\D*\p{L}{2}\D*$"  # Several words and no digit, as in "ask the doctor".
LOOK_ALIKES = {"O": "0", "I": "1"}
# Two real lots may differ by a look-alike alone. A slip of the pen is this many times rarer than its lot.
_MUCH_COMMONER = 5


def clean_lots(typed: pl.Series) -> pl.Series:
    """In capitals, without spaces, punctuation or a leading "lot". Words for unknown become null.

    >>> clean_lots(pl.Series(["Lot# ab-12 c", "n/a", "not on the card"])).to_list()
    ['AB12C', None, None]
    """
    spellings = typed.unique().drop_nulls().cast(pl.String)
    upper = spellings.str.to_uppercase().str.replace(_LEADING_WORD, "")
    bare = upper.str.replace_all(r"[\W_]", "")
    unknown = (bare == "") | bare.str.contains(_WORDS_FOR_UNKNOWN) | upper.str.contains(_A_PHRASE)
    return typed.cast(pl.String).replace_strict(spellings, bare.set(unknown, None), return_dtype=pl.String)


def identify_lots(typed: pl.Series, product_names: list[str]) -> pl.Series:
    """Cleaned, with a spelling joined to a much commoner one that differs only by O and 0, or I and 1.

    Nothing is joined by edit distance, since real lots differ by one letter. No part of the product's or its
    maker's name is a lot.
    """
    lots = clean_lots(typed).alias("lot")
    names = [re.findall(r"[^\W_]+", name.upper()) for name in product_names]
    name_parts = {"".join(words[start:end]) for words in names for end in range(len(words) + 1) for start in range(end)}
    name_parts |= {part for name in product_names for part in re.findall(r"[^\W\d_]{3,}", name.upper())}
    # A name that was cut short, as the field holds only 15 letters.
    is_name = pl.col("lot").is_in(name_parts) | (
        pl.col("lot").str.contains(r"^\p{L}{4,}")
        & pl.lit(" ".join(name_parts)).str.contains(pl.col("lot"), literal=True)
    )
    counts = lots.drop_nulls().value_counts().sort("count", "lot", descending=[True, False])
    shape = pl.col("lot").str.replace_many(LOOK_ALIKES)
    usual, usual_count = pl.first("lot").over(shape), pl.first("count").over(shape)
    joined = pl.when(usual_count >= _MUCH_COMMONER * pl.col("count")).then(usual).otherwise("lot")
    meant = counts.select(pl.when(~is_name).then(joined)).to_series()
    return lots.replace_strict(counts["lot"], meant, return_dtype=pl.String).alias(typed.name)
