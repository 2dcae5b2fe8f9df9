"""What speaks for and against two reports being one case: the inputs of the logistic model."""

import numpy as np
import polars as pl

from vaersmine.arrays import Flags, Floats, Ints, Sparse, incidence, one_hot, row_of_entries, sums
from vaersmine.parallel import in_parallel
from vaersmine.sources.duplicates.chance import Chance
from vaersmine.sources.duplicates.traits import Traits, distance
from vaersmine.sources.lots import LOOK_ALIKES, clean_lots
from vaersmine.sources.term_words import is_about_handling

Evidence = dict[str, Floats | Flags]
# However rare a match is by chance, a twin or a second event of the same person may still explain it.
_KIN = 0.03
_A_SLIP = 3  # Days by which two senders often differ.
_SESSION_PRIOR = 3  # As if a session had this many more people, with none of its terms.


def first_evidence(traits: Traits, chance: Chance, a: Ints, b: Ints) -> Evidence:
    """The part that is quick to find. No closer look makes it more favourable, and all the rest is at most 1
    where it speaks for a link.
    """
    shared = traits.terms[a].multiply(traits.terms[b]) @ -np.log(traits.term_share)
    return _basics(traits, chance, a, b) | {"terms in common": np.sqrt(shared), "received together": np.zeros(len(a))}


def evidence(traits: Traits, chance: Chance, a: Ints, b: Ints) -> Evidence:
    """A value of each piece of evidence for each pair of rows `a` and `b`."""
    terms, others = in_parallel(
        lambda: _terms(traits, chance, a, b),
        lambda: _basics(traits, chance, a, b) | _products(traits, a, b) | _lots(traits, a, b),
    )
    found = others | terms
    # On one day a sender may tell of several people. Two forms that differ in nothing are more often one, sent twice.
    copy = np.all([found[f"same {field}"] for field in ("age", "sex", "state", "onset", "terms")], axis=0)
    copy &= found["others there with those terms"] == 0
    listed = np.logical_and(found["received together"], ~copy)
    return found | {"received together": listed, "a list of one complaint": listed & (found["same terms"] > 0)}


def _basics(traits: Traits, chance: Chance, a: Ints, b: Ints) -> Evidence:
    rarity = -np.log(chance.matches(a, b) + _KIN)
    return {"any pair": np.ones(len(a)), "rarity": rarity, **_dates(traits, a, b), **_person(traits, a, b)}


def _dates(traits: Traits, a: Ints, b: Ints) -> Evidence:
    vaccinated, onset, received = (distance(days, a, b) for days in (traits.vaccinated, traits.onset, traits.received))
    return {
        "same day of vaccination": vaccinated == 0,
        "other day of vaccination": vaccinated > 0,
        "same onset": onset == 0,
        "other onset": onset > _A_SLIP,
        "received together": received == 0,
        "received a day apart": received == 1,
    }


def _person(traits: Traits, a: Ints, b: Ints) -> Evidence:
    state, age, sex = (distance(codes, a, b) for codes in (traits.state, traits.age, traits.sex))
    serious, died = traits.serious[a] + traits.serious[b], traits.died[a] + traits.died[b]
    return {
        "same state": state == 0,
        "other state": state > 0,
        "same age": age == 0,
        "near age": age == 1,
        "other age": age > 1,
        "same sex": sex == 0,
        "one serious": serious == 1,
        "both serious": serious == 2,
        "other dose": distance(traits.dose, a, b) > 0,
        "one died": died == 1,
    }


def _products(traits: Traits, a: Ints, b: Ints) -> Evidence:
    one, other = traits.products[a], traits.products[b]
    brand, kind = (one_hot(codes, len(codes)) for codes in (traits.brand, traits.type))
    brands, _, _ = _overlap(one @ brand, other @ brand)
    types, fewer, more = _overlap(one @ kind, other @ kind)
    return {
        "a brand in common": brands > 0,
        "types in common": types / np.maximum(more, 1),
        "types apart": types < fewer,
    }


def _lots(traits: Traits, a: Ints, b: Ints) -> Evidence:
    compared = np.zeros(traits.size, bool)
    compared[a] = compared[b] = True
    typed = traits.lots.filter(compared[traits.lots["report"].to_numpy()])
    lot = clean_lots(typed["vax_lot"]).str.replace_many(LOOK_ALIKES)
    known = typed.select("report", lot=lot).drop_nulls().with_columns(pl.col("lot").rank("dense"))
    lots = incidence(known["report"].to_numpy(), known["lot"].to_numpy(), (traits.size, known.height + 1))
    shared, fewer, _ = _overlap(lots[a], lots[b])
    return {"a lot in common": shared > 0, "more lots in common": shared > 1, "lots apart": shared < fewer}


def _overlap(one: Sparse, other: Sparse) -> tuple[Ints, Ints, Ints]:
    """How many items both have, and the smaller and larger of their own numbers."""
    sizes = np.diff(one.indptr), np.diff(other.indptr)
    return np.diff(one.multiply(other).indptr), np.minimum(*sizes), np.maximum(*sizes)


def _terms(traits: Traits, chance: Chance, a: Ints, b: Ints) -> Evidence:
    """A shared term weighs as much as it is rare, among all reports and among the others of its session."""
    one, other, rarity = traits.terms[a], traits.terms[b], -np.log(traits.term_share)
    shared = one.multiply(other)
    pair, term = row_of_entries(shared), shared.indices
    share = np.where(_tell_of_a_person(traits, term), traits.term_share[term], 1)
    others, people = _others_in_the_session(chance, a[pair], b[pair], term)
    share = np.maximum(share, others / (people + _SESSION_PRIOR))
    weight = sums(pair, -np.log(share), len(a))
    alike = np.where(np.diff(shared.indptr), np.inf, 0)
    np.minimum.at(alike, pair, others)
    most = np.maximum(np.diff(one.indptr), np.diff(other.indptr))
    return {
        # Terms come in bunches, such as fever, chills and aches, so each adds less than the one before.
        "terms in common": np.sqrt(weight),
        "others there with those terms": np.log1p(alike),
        "same terms": (np.diff(shared.indptr) == most) & (weight > 0),
        "terms apart": np.sqrt(np.maximum(np.minimum(one @ rarity, other @ rarity) - shared @ rarity, 0)),
    }


def _others_in_the_session(chance: Chance, a: Ints, b: Ints, term: Ints) -> tuple[Floats, Ints]:
    """For each pair of reports with a term that they share: the other people there who have it, and all others."""
    session, others = chance.session[a], np.zeros(len(a))
    people = np.maximum(chance.people[session] - 1, 0)
    crowded = np.flatnonzero((session == chance.session[b]) & (people > 1))
    others[crowded] = chance.people_with(session[crowded], term[crowded]) - 1
    return others, people


def _tell_of_a_person(traits: Traits, terms: Ints) -> Flags:
    """A warm refrigerator befalls all who were vaccinated from it."""
    personal, used = np.zeros(len(traits.term_names), bool), np.flatnonzero(np.bincount(terms))
    personal[used] = [not is_about_handling(traits.term_names[term]) for term in used.tolist()]
    return personal[terms]
