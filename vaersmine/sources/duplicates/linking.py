"""From a case table to `duplicate_of`: the pairs of reports that are worth a close look, and those that are linked."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from vaersmine.arrays import Flags, Floats, Ints, Sparse, has_any, incidence
from vaersmine.parallel import in_parallel, parallel_map, slices
from vaersmine.sources.duplicates.agreements import Evidence, evidence, first_evidence
from vaersmine.sources.duplicates.chance import Chance
from vaersmine.sources.duplicates.traits import ROW_BITS, UNKNOWN, Traits, traits_of
from vaersmine.sources.source import CaseTable

WEIGHTS = files("vaersmine.sources.duplicates") / "weights.json"
# Two to one, since to join two people is worse than to count one twice.
LEAST_LOG_ODDS = np.log(2)
_PART = 100_000  # Pairs at a time.


def with_duplicates(cases: CaseTable, terms: Sparse, term_names: Sequence[str]) -> pl.DataFrame:
    """The reports with `duplicate_of`, where they have the fields to find it. A source's own column is kept.

    Two reports are weighed by how rare their agreements are and how seldom true duplicates have their
    disagreements, after the hit-miss model of Norén, Orre, Bate and Edwards (2007), doi:10.1007/s10618-006-0052-8.
    `duplicate_of` is an ID that is itself no duplicate. A follow-up has that of its case.
    """
    reports = cases.reports
    if "duplicate_of" in reports.columns or not any(set(block) <= set(reports.columns) for block in BLOCKS):
        return reports
    traits = traits_of(reports, cases.products, cases.vaccines, terms, term_names)
    chance, a, b = pairs_to_compare(traits)
    a, b = _likely_pairs(traits, chance, a, b)
    later, earliest = _cases_of_links(traits, a, b)

    ids = reports["VAERS_ID"]
    links = pl.DataFrame({"VAERS_ID": ids.gather(later), "duplicate_of": ids.gather(earliest)})
    return reports.with_columns(ids.to_frame().join(links, on="VAERS_ID", how="left", maintain_order="left"))


def pairs_to_compare(traits: Traits) -> tuple[Chance, Ints, Ints]:
    sketch, chance = in_parallel(lambda: sketch_of(traits), lambda: Chance(traits))
    return chance, *candidate_pairs(traits, sketch, chance)


def _likely_pairs(traits: Traits, chance: Chance, a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """Only the pairs that the rest of the evidence could still carry get the close look."""
    weights = json.loads(WEIGHTS.read_text(encoding="utf-8"))

    def log_odds(found: Evidence) -> Floats:
        at_best = sum(max(weight, 0) for name, weight in weights.items() if name not in found)
        return np.asarray(sum(weights[name] * values for name, values in found.items()) + at_best)

    parts = parallel_map(lambda part: log_odds(first_evidence(traits, chance, a[part], b[part])), slices(len(a), _PART))
    possible = np.concatenate(list(parts)) > LEAST_LOG_ODDS
    a, b = a[possible], b[possible]
    likely = log_odds(evidence(traits, chance, a, b)) > LEAST_LOG_ODDS
    return a[likely], b[likely]


def _cases_of_links(traits: Traits, a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The later rows of each set that links join, and its earliest. Among those of one day, a lower ID is earlier."""
    rows, ends = np.unique([a, b], return_inverse=True)
    _, case = connected_components(incidence(ends[0], ends[1], (len(rows), len(rows))), directed=False)
    by_receipt = np.lexsort((rows, traits.received[rows] - np.uint16(1)))  # Unknown wraps around, and comes last.
    _, first = np.unique(case[by_receipt], return_index=True)
    earliest = rows[by_receipt[first]][case]
    # A report with no age can match both a child and a grandparent.
    linked = (rows != earliest) & traits.may_be_one_person(rows, earliest)
    return rows[linked], earliest[linked]


# A block is the reports that agree in three of these four, so one field may be missing or wrong.
BLOCKS = (
    ("vaccinated", "state", "age"),
    ("vaccinated", "onset", "age"),
    ("vaccinated", "onset", "state"),
    ("onset", "state", "age"),
)
_NEIGHBOURS = 4
_UNCOMMON = 0.02  # The share of reports below which a shared term is worth a look even in a crowd.
# The most matches by chance that a pair can still outweigh, if it shares neither a type of product nor an uncommon
# term, only the term, only the type, or both.
_MOST_BY_CHANCE = np.array([0.01, 0.05, 0.5, 50])
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_AT_ONCE = 1 << 16  # Reports whose interim arrays stay in the processor's cache.


@dataclass(frozen=True)
class Sketch:
    """Each report's terms and products in a few bits, which are quick to compare. Some share a bit by chance."""

    rarest_term: Ints
    uncommon_terms: Ints
    types: Ints


def sketch_of(traits: Traits) -> Sketch:
    rank = np.argsort(np.argsort(traits.term_share, kind="stable")).astype(np.uint16)
    return Sketch(
        _of_each_row(np.minimum, rank, traits.terms).astype(np.uint8),
        _of_each_row(np.bitwise_or, _bits(rank) * (traits.term_share < _UNCOMMON), traits.terms),
        _of_each_row(np.bitwise_or, _bits(traits.type), traits.products),
    )


def candidate_pairs(traits: Traits, sketch: Sketch, chance: Chance) -> tuple[Ints, Ints]:
    """Pairs of rows, each once, that share a block, may be one person, and agree in more than chance would give."""

    def worth_a_look(a: Ints, b: Ints) -> Ints:
        a, b = _where(a, b, traits.may_be_one_person(a, b))
        same_type = (sketch.types.take(a) & sketch.types.take(b)) != 0
        same_term = (sketch.uncommon_terms.take(a) & sketch.uncommon_terms.take(b)) != 0
        a, b = _where(a, b, chance.matches(a, b) < _MOST_BY_CHANCE.take(2 * same_type + same_term))
        packed: Ints = np.minimum(a, b) << 32 | np.maximum(a, b)
        return packed

    def pairs_in(block: tuple[str, ...]) -> Ints:
        keys = _sorted_keys([getattr(traits, field) for field in block], sketch.rarest_term)
        return np.concatenate([worth_a_look(a, b) for a, b in _neighbours(keys)])

    pairs = np.sort(np.concatenate(list(parallel_map(pairs_in, BLOCKS))))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.right_shift(pairs, 32), np.bitwise_and(pairs, 2**32 - 1)


def _sorted_keys(fields: list[Ints], order: Ints) -> Ints:
    """Of each report that has the fields: its block's hash, 8 bits that bring like reports together, and its row."""

    def keys_of(some: slice) -> Ints:
        block = np.zeros(some.stop - some.start, np.uint64)
        for codes in fields:
            block = block << 16 | codes[some]
        keys = (block * _MIXER >> (8 + ROW_BITS) << 8 | order[some]) << ROW_BITS
        keys |= np.arange(some.start, some.stop, dtype=np.uint64)
        return keys.compress(np.logical_and.reduce([codes[some] != UNKNOWN for codes in fields]))

    keys = np.concatenate([keys_of(some) for some in slices(len(order), _AT_ONCE)])
    keys.sort()
    return keys


def _neighbours(keys: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The row of each key with those of the next few in its block, some at a time."""
    for some in slices(len(keys), _AT_ONCE):
        near = keys[some.start : some.stop + _NEIGHBOURS]
        rows, block = (near & (2**ROW_BITS - 1)).astype(np.int64), near >> (8 + ROW_BITS)
        steps = range(1, _NEIGHBOURS + 1)
        places = [np.flatnonzero((block[step:] == block[:-step])[:_AT_ONCE]) for step in steps]
        later = [own + step for own, step in zip(places, steps, strict=True)]
        yield rows.take(np.concatenate(places)), rows.take(np.concatenate(later))


def _where(a: Ints, b: Ints, keep: Flags) -> tuple[Ints, Ints]:
    places = np.flatnonzero(keep)
    return a.take(places), b.take(places)


def _bits(codes: Ints) -> Ints:
    return np.uint64(1) << (codes % 64).astype(np.uint64)


def _of_each_row(combine: np.ufunc, values: Ints, items: Sparse) -> Ints:
    combined, filled = np.zeros(items.shape[0], values.dtype), has_any(items)
    for some in slices(items.shape[0], _AT_ONCE):
        starts = items.indptr[some.start : some.stop + 1]
        own = values.take(items.indices[starts[0] : starts[-1]])
        combined[some][filled[some]] = combine.reduceat(own, starts[:-1][filled[some]] - starts[0])
    return combined
