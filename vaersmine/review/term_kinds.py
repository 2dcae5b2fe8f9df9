"""The kind of each pair's event, and whether it is a diagnosis."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import starmap

import polars as pl

from vaersmine.columns import PLAIN_EVENT, PLAIN_PRODUCT, TOPIC
from vaersmine.names import fold
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sources.source import Target, shared_targets
from vaersmine.sources.term_words import kind_of_term


def targets_of_products(run: StoredRun) -> dict[str, list[Target]]:
    """A type or a group stands for those of its members that the data has."""
    source, members = run.source, dict[str, list[list[Target]]]()
    for row in run.read(Table.VACCINES).iter_rows(named=True):
        members.setdefault(row[run.settings.count.product], []).append(source.targets(row))
    products = run.read(Table.PRODUCTS)
    plain = [shared_targets(members[name]) for name in products.filter(PRODUCT_KIND=PLAIN_PRODUCT)["PRODUCT"]]
    groups = [shared_targets([plain[code] for code in codes]) for codes in products["members"][len(plain) :]]
    return dict(zip(products["PRODUCT"], plain + groups, strict=True))


# Whether a term names a disease, as against a symptom, a sign or something vague. It only decides who leads.
_DISEASE = (
    r"(?:itis|[oa]sis|pathy|oma|penia|plasia|plegia|emia|ception|pox|lepsy|angioo?edema|thorax|cephalus|olysis)\b|anaphyla"
    r"|\b(?:syndrome|disease|palsy|paralysis|embolism|infarction|failure|stroke|accident|arrest|cancer|purpura|pneumonia"
    r"|sepsis|abscess|lupus|diabetes|asthma|infection|zoster|vaccinia|fibrillation|abortion|autism|convulsions?|seizures?"
    r"|epilepticus|aneurysm|obstruction|occlusion|tamponade|shock|multiforme|gravis|injury|ataxia|deafness|blindness"
    r"|neoplasm|dementia|ischaemic attack|ventricular tachycardia)\b"
    r"|(?:cerebral|cranial|arachnoid|dural) ha?em"
)
# These look like a disease, and name a sign or anything at all.
_SIGN = (
    r"hidrosis|cyanosis|ecchymosis|cytosis|ptosis|\bcoma\b|^ha?ematoma|adenopathy|hypera?emia|\b(?:acid|alkal)osis|\bsite\b"
    r"|^(?:injury|accident|infection|bacterial infection|viral infection|obstruction)$"
)

_NAME = pl.col("EVENT").str.to_lowercase()
IS_DIAGNOSIS = (
    pl.col("EVENT_KIND").is_in([PLAIN_EVENT, TOPIC]) & _NAME.str.contains(_DISEASE) & ~_NAME.str.contains(_SIGN)
)


NON_CLINICAL = ("test", "error", "exposure", "failure", "empty")
# The name itself blames the product, as in "Poliomyelitis post vaccine".
_BLAMES_THE_PRODUCT = re.compile(r"vaccin(e|ation)\b|enhanced")
_IMMUNE_RESPONSE = re.compile(r"antibod|immunity|serology")


def with_term_kinds(pairs: pl.DataFrame, run: StoredRun) -> pl.DataFrame:
    return classify_terms(pairs, targets_of_products(run), run.settings.report.term_kinds)


def classify_terms(
    pairs: pl.DataFrame, targets: Mapping[str, Sequence[Target]], overrides: Mapping[str, Sequence[str]]
) -> pl.DataFrame:
    """Add TERM_KIND, and TARGET where the event is the own disease of a product that is "live", or may be: "unsure".

    `pairs` has PRODUCT, EVENT, EVENT_KIND and, with a dictionary, SOC. `targets` holds what each product prevents.
    `overrides` is `report.term_kinds`, and has the last word. A disease is a `failure` only of what should prevent it.
    """
    chosen = {fold(event): kind for kind, events in overrides.items() for event in events}
    soc = pl.col("SOC") if "SOC" in pairs.columns else pl.lit(None, pl.String).alias("SOC")
    rows = pairs.select("PRODUCT", "EVENT", soc, "EVENT_KIND")
    by_words, folded = cache(kind_of_term), cache(fold)
    any_disease = re.compile("|".join({target.terms for own in targets.values() for target in own}) or "(?!)")
    names_a_disease = cache(any_disease.search)

    def judge(product: str, event: str, soc: str | None, event_kind: str) -> tuple[str, str | None]:
        name, own = folded(event), None
        kind = by_words(event, soc) if event_kind == PLAIN_EVENT else "clinical"
        if event_kind in (PLAIN_EVENT, TOPIC) and names_a_disease(name):
            kind, own = _for_product(name, kind, targets.get(product, ()))
        return chosen.get(name, kind), own

    judged = list(starmap(judge, rows.iter_rows()))
    return pairs.with_columns(pl.DataFrame(judged, {"TERM_KIND": pl.String, "TARGET": pl.String}, orient="row"))


def _for_product(name: str, kind: str, targets: Sequence[Target]) -> tuple[str, str | None]:
    named = [target for target in targets if re.search(target.terms, name)]
    if not named or kind in NON_CLINICAL:
        return kind, None
    if kind == "result" and _IMMUNE_RESPONSE.search(name):
        return "test", None  # Antibodies are what a vaccine is for.
    if any(target.live is not False for target in named):
        return kind, "live" if any(target.live for target in named) else "unsure"
    return kind if _BLAMES_THE_PRODUCT.search(name) else "failure", None
