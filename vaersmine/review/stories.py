"""Stories: each pair's class and subject, its priority, and the title of its finding.

docs/findings.md has the rules.
"""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from vaersmine.arrays import Floats, Sparse, entries_at
from vaersmine.columns import CLASS, PLAIN_EVENT, PLAIN_PRODUCT, SHRUNK_LIMITS, TOPIC, TOPIC_ENDING
from vaersmine.rundir.coded_cases import Codes

MOST_DOUBLINGS, FOR_EACH_SUPPORT, LEAST_STRENGTH = 4, 2, 0.25
MOST_VOLUME, LEAST_QUALITY = 1.5, 0.25
FOR_A_SYMPTOM = FOR_EACH_CAUTION = 0.5
# These say what the event or the product is, and take nothing from the evidence.
_FREE_CAUTIONS = ["target", "dominant"]
EVENT, SERIOUS, MINOR = "event", "serious", "minor"
_MANY_KINDS = {SERIOUS: "serious reports of many kinds", MINOR: "non-serious symptoms of many kinds"}


def with_story_keys(pairs: pl.DataFrame, codes: Codes) -> pl.DataFrame:
    """Add `class` and `topic`, and `subject`: the topic, or else the event itself."""
    keyed = pairs.with_columns(
        codes.products["CLASS"].gather(pairs["product"]).alias("class"),
        topic=codes.events["TOPIC"].gather(pairs["event"]),
    )
    return keyed.with_columns(subject=pl.coalesce("topic", pl.concat_str("EVENT_KIND", "EVENT", separator=": ")))


def with_priority(pairs: pl.DataFrame, views: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Each of `views` has a row for some of the pairs, and the serious view one for each."""
    weakest, serious_score = _score(pairs), _score(views.get("serious", pairs))
    for view in views.values():
        np.minimum.at(weakest, view["pair"].to_numpy(), _score(view))
    doublings = np.log2(np.clip([serious_score, weakest], 1, 2**MOST_DOUBLINGS)).sum(axis=0)
    supports, cautions = (pl.col(name).str.split(",") for name in ("SUPPORTS", "CAUTIONS"))
    strength = pl.lit(doublings) + FOR_EACH_SUPPORT * supports.list.len().fill_null(0) + LEAST_STRENGTH

    # Where seriousness is not recorded, every report weighs alike.
    serious = pl.coalesce("N_SERIOUS", "N")
    seriousness = (serious + 0.5) / (pl.col("N") + 1) * (serious + 2).log10().clip(upper_bound=MOST_VOLUME)
    quality = (pl.col("informative") / pl.col("N")).clip(LEAST_QUALITY)
    symptom = pl.when(pl.col("diagnosis") | pl.col("topic").is_not_null()).then(1).otherwise(FOR_A_SYMPTOM)
    care = FOR_EACH_CAUTION ** cautions.list.set_difference(_FREE_CAUTIONS).list.len().fill_null(0)
    # A class and its only reported product tie, and the last digits must not decide which of them leads.
    priority = (seriousness * strength * quality * symptom * care).round_sig_figs(10)
    return pairs.with_columns(PRIORITY=priority, serious_score=serious_score)


def _score(scores: pl.DataFrame) -> Floats:
    """The larger of the shrunk lower limits. A run with neither gets the like limit of (N + ½) / (E + ½)."""
    limits = scores.select(name for name in SHRUNK_LIMITS if name in scores)
    if limits.width:
        return limits.max_horizontal().fill_null(1).to_numpy(writable=True)
    score: Floats = gammaincinv(scores["N"].to_numpy() + 0.5, 0.05) / (scores["E"].to_numpy() + 0.5)
    return score


def with_titles(findings: pl.DataFrame, codes: Codes, n: Sparse) -> pl.DataFrame:
    """A title names the class, or the topic, where its own pair or two of its members are in the finding.

    `n_of_title` is the N of the pair that it names, from `n`, which is events × products.
    """

    def named(item: str, whole: str, table: pl.DataFrame, own_kind: str, plain_kind: str) -> pl.Expr:
        of_lead, kind = pl.col(whole) == pl.first(whole), pl.col(f"{item.upper()}_KIND")
        is_wide = (of_lead & (kind == own_kind)).any() | (
            pl.col(item).filter(of_lead & (kind == plain_kind)).n_unique() > 1
        )
        code_of = dict(table.with_row_index().filter(kind == own_kind).select(item.upper(), "index").iter_rows())
        wide = pl.col(whole).replace_strict(code_of, default=None, return_dtype=pl.Int32).first()
        return pl.when(is_wide).then(wide).otherwise(pl.first(item)).alias(item)

    leads = findings.group_by("FINDING", maintain_order=True).agg(
        named("product", "class", codes.products, CLASS, PLAIN_PRODUCT),
        named("event", "topic", codes.events, TOPIC, PLAIN_EVENT),
        pl.first("STORY"),
    )
    product, event = leads["product"].to_numpy(), leads["event"].to_numpy()
    names = zip(codes.products["LABEL"][product], codes.events["EVENT"][event], leads["STORY"], strict=True)
    titles = [title_of(label, _MANY_KINDS.get(story, name)) for label, name, story in names]
    return findings.with_columns(
        pl.DataFrame({"TITLE": titles, "n_of_title": entries_at(n, event, product)})[findings["FINDING"] - 1]
    )


# A first word that is someone's name, or an abbreviation.
_KEEPS_ITS_CAPITAL = re.compile(
    r"\S+([A-Z0-9]|'s\b)|\w\b|(Kawasaki|Miller|Bell|Lyme|Japanese|Epstein|Tourette|Sweet|Reye)\b"
)


def title_of(product: str, event: str, joined_by: str = ": ") -> str:
    """Name a pair for a reader.

    >>> title_of("MMR II", "Febrile seizures (topic)"), title_of("MMR II", "Bell's palsy")
    ('MMR II: febrile seizures', "MMR II: Bell's palsy")
    """
    event = event.removesuffix(TOPIC_ENDING)
    return f"{product}{joined_by}{event if _KEEPS_ITS_CAPITAL.match(event) else event[:1].lower() + event[1:]}"
