"""Stories: each pair's priority, the pairs that make one finding, and that finding's title.

docs/findings.md has the rules.
"""

import re
from collections.abc import Callable, Mapping

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from vaersmine.arrays import Flags, Floats, Ints, Sparse, at_entries, entries_at
from vaersmine.columns import CLASS, PLAIN_EVENT, PLAIN_PRODUCT, SHRUNK_LIMITS, STANDINGS, TOPIC, TOPIC_ENDING
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.parallel import slices
from vaersmine.rundir.coded_cases import Codes

MOST_DOUBLINGS, FOR_EACH_SUPPORT, LEAST_STRENGTH = 4, 2, 0.25
MOST_VOLUME, LEAST_QUALITY = 1.5, 0.25
FOR_A_SYMPTOM = FOR_EACH_CAUTION = 0.5
# These say what the event or the product is, and take nothing from the evidence.
_FREE_CAUTIONS = ["target", "dominant"]
EVENT, SERIOUS, MINOR = "event", "serious", "minor"
_MANY_KINDS = {SERIOUS: "serious reports of many kinds", MINOR: "non-serious symptoms of many kinds"}
_BLOCK_ROWS = 256  # Overlaps are counted for this many pairs at a time, or more where each has many reports.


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


def fold_into_findings(pairs: pl.DataFrame, reports: Sparse) -> pl.DataFrame:
    """The pairs in the order of their findings, with FINDING, LEAD and STORY. `reports` has a row for each pair."""
    standing = pl.col("STANDING").cast(pl.Enum(list(STANDINGS)))
    order = pairs.sort(standing, pl.col("TERM_KIND") != "clinical", -pl.col("PRIORITY"), -pl.col("N"), "pair")
    order = order.with_columns(decided=pl.col("STANDING") == "decided").with_columns(kind=_kind_of_many(order))
    lead, gathers = _leads(order, reports[order["pair"].to_numpy()])
    is_lead = lead == np.arange(len(lead))
    folded = order.with_columns(FINDING=is_lead.cumsum(dtype=np.int64)[lead], LEAD=is_lead, gathers=gathers[lead])
    is_many = pl.col("gathers") & (pl.n_unique("subject") > 1)
    story = pl.when(is_many).then(pl.first("kind")).otherwise(pl.lit(EVENT)).over("FINDING")
    return folded.with_columns(STORY=story).sort("FINDING", maintain_order=True)


def _kind_of_many(pairs: pl.DataFrame) -> pl.Expr:
    """The finding of many kinds that a pair may join, if any."""
    n, serious, diagnosis = pl.col("N"), pl.col("N_SERIOUS"), pl.col("diagnosis")
    is_left = (pl.col("STANDING") == "review") & (pl.col("EVENT_KIND") == PLAIN_EVENT) & pl.col("topic").is_null()
    dominant, unsupported = pl.col("CAUTIONS").str.contains("dominant").fill_null(False), pl.col("SUPPORTS").is_null()
    fails = ~pl.col("holds_by_serious") if "holds_by_serious" in pairs else pl.lit(False)
    is_broad = is_left & (3 * serious >= n) & unsupported & (fails | dominant)
    score = pl.col("serious_score")
    stands_out = diagnosis & (score > SIGNAL_LEVEL) & (score > 2 * score.filter(is_broad).median().over("class"))
    is_minor = is_left & ~diagnosis & ((5 * serious < n) | ((3 * serious < n) & dominant & unsupported))
    return pl.when(is_broad & ~stands_out).then(pl.lit(SERIOUS)).when(is_minor).then(pl.lit(MINOR))


def _leads(pairs: pl.DataFrame, reports: Sparse) -> tuple[Ints, Flags]:
    """Going down the list, the row that leads each pair's finding, and whether a row leads one of many kinds.

    A later pair can join a finding through any of its anchors: its lead, and the other pairs of the lead's story.
    """

    def numbered(*columns: str) -> list[int]:
        return pairs.select(pl.struct(columns).rank("dense")).to_series().to_list()

    story, many, has_kind = (
        numbered("class", "subject", "decided"),
        numbered("class", "kind"),
        pairs["kind"].is_not_null().to_list(),
    )
    may_join = _joining_rule(pairs)
    lead, (is_anchor, gathers) = list[int](), np.zeros((2, pairs.height), bool)
    of_story, of_many = dict[int, int](), dict[int, int]()
    for block in slices(pairs.height, _BLOCK_ROWS * (8 if reports.nnz > _BLOCK_ROWS * pairs.height // 4 else 1)):
        earlier = np.r_[np.flatnonzero(is_anchor), block.start : block.stop]
        shared = (reports[earlier] @ reports[block].T).tocsr()
        i, j = shared.indices + block.start, at_entries(shared, earlier)
        covers = Sparse((may_join(i, j, shared.data), shared.indices, shared.indptr), shape=shared.shape).T.tocsr()
        covers.eliminate_zeros()
        for row in range(block.start, block.stop):
            if story[row] not in of_story:
                above = earlier[covers.indices[slice(*covers.indptr[row - block.start : row - block.start + 2])]]
                if len(anchors := above[is_anchor[above]]):
                    of_story[story[row]] = min(lead[anchor] for anchor in anchors)
                else:
                    of_story[story[row]] = of_many.setdefault(many[row], row) if has_kind[row] else row
                    gathers[row] = has_kind[row]
            lead.append(own := of_story[story[row]])
            is_anchor[row] = story[own] == story[row] and not gathers[own]
    return np.array(lead, np.int64), gathers


def _joining_rule(pairs: pl.DataFrame) -> Callable[[Ints, Ints, Ints], Flags]:
    """Whether the pairs i may join the earlier pairs j, with which they share so many reports."""
    # A reviewer must not have to look for one of these under a symptom.
    is_grave = pl.col("diagnosis") & (2 * pl.col("N_SERIOUS") >= pl.col("N")) & (pl.col("STANDING") == "review")
    of_class, subject, n, in_topic, diagnosis, grave, decided = (
        column.to_numpy()
        for column in pairs.select(
            pl.col("class", "subject").rank("dense"),
            "N",
            pl.col("topic").is_not_null(),
            "diagnosis",
            is_grave.fill_null(False).alias("grave"),
            "decided",
        )
    )

    def may_join(i: Ints, j: Ints, shared: Ints) -> Flags:
        of_own_class = (of_class[i] == of_class[j]) & ~in_topic[i]
        # A symptom also goes with a diagnosis if half of that one's reports have it, and are a good part of its own.
        is_its_symptom = of_own_class & ~diagnosis[i] & diagnosis[j] & (2 * shared >= n[j]) & (5 * shared >= n[i])
        overlaps = (of_own_class | (subject[i] == subject[j])) & (2 * shared >= n[i])
        joins: Flags = (overlaps | is_its_symptom) & (diagnosis[j] | ~grave[i]) & (decided[i] == decided[j])
        return joins & (j < i)

    return may_join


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
