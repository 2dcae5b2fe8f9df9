"""What is counted: vaccines as products, terms as events, and the groups of each."""

import fnmatch
import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from vaersmine.arrays import Flags, Sparse, any_of, incidence, sets_matrix
from vaersmine.columns import GROUP, HIERARCHY, PLAIN_EVENT, PLAIN_PRODUCT
from vaersmine.errors import VaersmineError
from vaersmine.names import fold, match_names, quoted
from vaersmine.rundir.manifest import Remarks
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import NamePattern, Settings
from vaersmine.sources.meddra import apply_algorithm, apply_weights


def find_members(
    members: Sequence[str | NamePattern], names: Sequence[str], setting: str, warnings: list[str]
) -> list[int]:
    """Positions in `names`. Each member that matches nothing adds a warning."""
    found = set(match_names([member for member in members if isinstance(member, str)], names, setting, warnings))
    for pattern in (member.like for member in members if isinstance(member, NamePattern)):
        wildcards = glob.escape(fold(pattern)).replace("%", "*").replace("_", "?")
        matches = re.compile(fnmatch.translate(wildcards)).match
        positions = {position for position, name in enumerate(names) if matches(fold(name))}
        if not positions:
            warnings.append(f'{setting}: the pattern "{pattern}" matches nothing. Only % and _ are wildcards.')
        found |= positions
    return sorted(found)


@dataclass(frozen=True)
class Products:
    table: pl.DataFrame  # PRODUCT, PRODUCT_KIND, and the codes of a group's members.
    of_vaccine: Sparse  # Vaccines × products.


def name_products(vaccines: pl.DataFrame, settings: Settings, warnings: list[str]) -> Products:
    if settings.count.product not in vaccines.columns:
        raise VaersmineError(
            f"count.product: this input names its products only by {quoted(vaccines.columns)}. Remove the setting."
        )
    named = vaccines.select(PRODUCT=settings.count.product).with_row_index("vaccine").drop_nulls()
    names = named["PRODUCT"].unique().sort().to_list()
    code = named["PRODUCT"].rank("dense").to_numpy().astype(np.int32) - 1
    plain = incidence(named["vaccine"].to_numpy(), code, (vaccines.height, len(names)))

    groups = dict(sorted(settings.groups.products.items()))
    if taken := [group for group in groups if fold(group) in map(fold, names)]:
        raise VaersmineError(f'groups.products: "{taken[0]}" is the name of a product. Give the group another.')
    members = [find_members(typed, names, f"groups.products.{group}", warnings) for group, typed in groups.items()]
    table = pl.DataFrame(
        {
            "PRODUCT": [*names, *groups],
            "PRODUCT_KIND": [PLAIN_PRODUCT] * len(names) + [GROUP] * len(groups),
            "members": [[]] * len(names) + members,
        },
        {"PRODUCT": pl.String, "PRODUCT_KIND": pl.String, "members": pl.List(pl.Int32)},
    )
    return Products(table, sparse.hstack([plain, any_of(plain, sets_matrix(members, len(names)))], format="csr"))


_EVENT_KEYS = {"EVENT": pl.String, "EVENT_KIND": pl.String}


def expand_events(
    run: StoredRun, terms: pl.DataFrame, case_terms: Sparse, remarks: Remarks
) -> tuple[pl.DataFrame, Sparse]:
    """The table of events and cases × events. PTs are always counted, since the prior is fitted on them."""
    settings, levels = run.settings, run.settings.count.levels
    smqs = None
    if "SMQ" in levels and settings.ingest.meddra:
        smqs = run.read(Table.SMQ_TERMS)
    elif "SMQ" in levels:
        remarks.notes.append("SMQs were skipped: they need a MedDRA dictionary (ingest.meddra).")

    sets = dict(_term_sets(terms, smqs, settings, remarks))
    by_rule = dict(_algorithmic_smqs(smqs, case_terms, remarks.notes)) if smqs is not None else {}
    derived = pl.DataFrame([*sets, *by_rule], _EVENT_KEYS, orient="row").with_columns(scored=True)
    plain = terms.with_columns(EVENT_KIND=pl.lit(PLAIN_EVENT), scored=PLAIN_EVENT in levels)
    if derived.is_empty() and PLAIN_EVENT not in levels:
        raise VaersmineError('count.levels leaves no event to score. Add "PT".')
    if derived.is_empty():
        return plain, case_terms
    columns = [
        case_terms,
        any_of(case_terms, sets_matrix(list(sets.values()), terms.height)),
        *(sparse.csr_array(flags[:, None], dtype=np.int32) for flags in by_rule.values()),
    ]
    return pl.concat([plain, derived], how="diagonal"), sparse.hstack(columns, format="csr")


def _term_sets(
    terms: pl.DataFrame, smqs: pl.DataFrame | None, settings: Settings, remarks: Remarks
) -> Iterator[tuple[tuple[str, str], list[int]]]:
    def members(rows: pl.DataFrame, by: str, kind: str) -> Iterator[tuple[tuple[str, str], list[int]]]:
        for name, codes in rows.drop_nulls(by).group_by(by).agg("term").sort(by).iter_rows():
            yield (name, kind), codes

    for level in HIERARCHY:
        if level in settings.count.levels:
            yield from members(terms.with_row_index("term"), level, level)
    if smqs is not None:
        yield from members(smqs.filter("narrow"), "smq", "SMQ narrow")
        yield from members(smqs, "smq", "SMQ broad")
    for group, typed in sorted(settings.groups.events.items()):
        yield (
            (group, GROUP),
            find_members(typed, terms["EVENT"].to_list(), f"groups.events.{group}", remarks.warnings),
        )


def _algorithmic_smqs(
    smqs: pl.DataFrame, case_terms: Sparse, notes: list[str]
) -> Iterator[tuple[tuple[str, str], Flags]]:
    cases_of_term = case_terms.T.tocsr()
    algorithmic = smqs.filter(pl.col("weighted") | pl.col("algorithm").is_not_null()).sort("smq")
    for members in algorithmic.partition_by("smq"):
        name, algorithm, weighted = members.select("smq", "algorithm", "weighted").row(0)

        def has(category: str, members: pl.DataFrame = members) -> Flags:
            flags = np.zeros(case_terms.shape[0], bool)
            flags[cases_of_term[members.filter(category=category)["term"].to_numpy()].indices] = True
            return flags

        weights = dict(members.group_by("category").agg(pl.max("weight")).iter_rows())
        flags = apply_weights(weights, has) if weighted else apply_algorithm(algorithm, has)
        if flags is None:
            notes.append(f'The algorithm of "{name}" cannot be read ({algorithm}). It has only narrow and broad rows.')
        else:
            yield (name, "SMQ algorithm"), flags
