"""What is counted: vaccines as products, terms as events, and the groups of each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from vaersmine.arrays import Flags, Sparse, any_of, as_incidence, incidence, sets_matrix
from vaersmine.columns import CLASS, GROUP, HIERARCHY, PLAIN_EVENT, PLAIN_PRODUCT, TOPIC
from vaersmine.errors import VaersmineError
from vaersmine.names import fold, match_names, quoted
from vaersmine.rundir.manifest import Remarks
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import GroupRule, NamePattern, Settings, as_rule
from vaersmine.sources.meddra import apply_algorithm, apply_weights
from vaersmine.sources.topics import built_in_topics
from vaersmine.sql_operations import like_regex

_TEXT, _CODES = pl.String(), pl.List(pl.Int32)
_PRODUCT_COLUMNS = {"PRODUCT": _TEXT, "PRODUCT_KIND": _TEXT, "members": _CODES, "CLASS": _TEXT, "LABEL": _TEXT}
_EVENT_COLUMNS = {"EVENT": _TEXT, "EVENT_KIND": _TEXT, "TOPIC": _TEXT, "members": _CODES, "together": pl.List(_CODES)}


class _Names:
    """The names of the products, or of the terms, among which groups find their members."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._folded = names, pl.Series([fold(name) for name in names], dtype=pl.String)

    def group(self, rule: GroupRule, setting: str, warnings: list[str] | None) -> "_Group":
        """Each member that matches nothing adds a warning, unless there is no list for them."""
        excepted = self._find(rule.except_, set(), setting, warnings)
        together = [self._find(members, set(excepted), setting, warnings) for members in rule.together]
        return _Group(self._find(rule.any, set(excepted), setting, warnings), together)

    def _find(
        self, members: Sequence[str | NamePattern], excepted: set[int], setting: str, warnings: list[str] | None
    ) -> list[int]:
        whole = [member for member in members if isinstance(member, str)]
        found = set(self._folded.is_in(list(map(fold, whole))).arg_true())
        if warnings is not None:
            match_names(whole, self._names, setting, warnings)
        for pattern in (member.like for member in members if isinstance(member, NamePattern)):
            positions = set(self._folded.str.contains(like_regex(fold(pattern))).arg_true())
            if not positions and warnings is not None:
                warnings.append(f'{setting}: the pattern "{pattern}" matches nothing. Only % and _ are wildcards.')
            found |= positions - excepted
        return sorted(found)


class _Group(NamedTuple):
    """A report is in it if it has a member of `any`, or one from each list of `together`."""

    any: list[int]
    together: Sequence[list[int]] = []

    @property
    def members(self) -> list[int]:
        return sorted({*self.any, *chain(*self.together)})


def _with_groups(items: Sparse, groups: Sequence[_Group]) -> Sparse:
    """Reports × items, with a further column for each group."""
    if not groups:
        return items
    of_groups = any_of(items, sets_matrix([group.any for group in groups], items.shape[1]))
    for column, group in enumerate(groups):
        if group.together:
            lists = any_of(items, sets_matrix(group.together, items.shape[1]))
            rows = np.flatnonzero(np.diff(lists.indptr) == len(group.together))
            of_groups = as_incidence(of_groups + incidence(rows, np.full(len(rows), column), of_groups.shape))
    return sparse.hstack([items, of_groups], format="csr")


@dataclass(frozen=True)
class Products:
    # PRODUCT, PRODUCT_KIND, the codes of a group's `members`, CLASS (its own name where it has none), and LABEL.
    table: pl.DataFrame
    _of_vaccine: Sparse  # Vaccines × plain products.
    _groups: list[_Group]

    def of_reports(self, vaccines: Sparse) -> Sparse:
        """Reports × products, from reports × vaccines."""
        return _with_groups(any_of(vaccines, self._of_vaccine), self._groups)


def name_products(run: StoredRun, warnings: list[str]) -> Products:
    settings, vaccines = run.settings, run.read(Table.VACCINES)
    if settings.count.product not in vaccines.columns:
        raise VaersmineError(
            f"count.product: this input names its products only by {quoted(vaccines.columns)}. Remove the setting."
        )
    classes = [run.source.class_of(row) if settings.groups.built_in else None for row in vaccines.iter_rows(named=True)]
    named = vaccines.select(PRODUCT=settings.count.product).with_columns(CLASS=pl.Series(classes, dtype=pl.String))
    named = named.with_row_index("vaccine").drop_nulls("PRODUCT")
    plain = named.group_by("PRODUCT").agg(pl.when(pl.n_unique("CLASS") == 1).then(pl.first("CLASS"))).sort("PRODUCT")
    names, code = plain["PRODUCT"].to_list(), named["PRODUCT"].rank("dense").to_numpy().astype(np.int32) - 1

    own = dict(sorted(settings.groups.products.items()))
    if taken := [group for group in own if fold(group) in map(fold, names)]:
        raise VaersmineError(f'groups.products: "{taken[0]}" is the name of a product. Give the group another.')
    finder = _Names(names)
    groups = {(name, GROUP): finder.group(as_rule(own[name]), f"groups.products.{name}", warnings) for name in own}
    # A class of one product would repeat its rows, and one whose name the user has taken gives way.
    by_class = plain.with_row_index("code").drop_nulls("CLASS").group_by("CLASS").agg("code").sort("CLASS")
    taken = list(map(fold, [*own, *names]))
    groups |= {(name, CLASS): _Group(codes) for name, codes in by_class.rows() if codes[1:] and fold(name) not in taken}

    class_of = [one if one and fold(one) not in taken else name for name, one in plain.iter_rows()]
    label_of = {row["name"]: run.source.label_of(row) for row in vaccines.iter_rows(named=True)}
    labels = [label_of.get(name) or name for name in names]
    uses = Counter(labels)  # Products that would read alike keep their own names.
    labels = [label if uses[label] == 1 else name for name, label in zip(names, labels, strict=True)]
    rows: list[tuple[str, str, list[int], str, str]] = [
        (name, PLAIN_PRODUCT, [], one, label) for name, one, label in zip(names, class_of, labels, strict=True)
    ]
    for (name, kind), group in groups.items():
        spanned = {class_of[code] for code in group.members}
        rows.append((name, kind, group.members, spanned.pop() if len(spanned) == 1 else name, name))
    return Products(
        pl.DataFrame(rows, _PRODUCT_COLUMNS, orient="row"),
        incidence(named["vaccine"].to_numpy(), code, (vaccines.height, len(names))),
        list(groups.values()),
    )


def expand_events(
    run: StoredRun, terms: pl.DataFrame, case_terms: Sparse, remarks: Remarks
) -> tuple[pl.DataFrame, Sparse]:
    """The table of events and cases × events. PTs are always counted, since the prior is fitted on them.

    TOPIC is the topic that names an event's story, and `members` and `together` have the terms of a group or topic.
    """
    settings, levels = run.settings, run.settings.count.levels
    smqs = None
    if "SMQ" in levels and settings.ingest.meddra:
        smqs = run.read(Table.SMQ_TERMS)
    elif "SMQ" in levels:
        remarks.notes.append("SMQs were skipped: they need a MedDRA dictionary (ingest.meddra).")

    groups = dict(_event_groups(terms, smqs, settings, remarks))
    by_rule = dict(_algorithmic_smqs(smqs, case_terms, remarks.notes)) if smqs is not None else {}
    if not (groups or by_rule or PLAIN_EVENT in levels):
        raise VaersmineError('count.levels leaves no event to score. Add "PT".')
    topic_of = {term: name for (name, kind), group in reversed(groups.items()) if kind == TOPIC for term in group.any}
    plain = terms.with_columns(
        EVENT_KIND=pl.lit(PLAIN_EVENT),
        scored=PLAIN_EVENT in levels,
        TOPIC=pl.Series([topic_of.get(term) for term in range(terms.height)], dtype=pl.String),
    )
    rows = [
        (name, kind, name if kind == TOPIC else None, *(group if kind in (GROUP, TOPIC) else ([], [])))
        for (name, kind), group in (*groups.items(), *((key, _Group([])) for key in by_rule))
    ]
    derived = pl.DataFrame(rows, _EVENT_COLUMNS, orient="row").with_columns(scored=True)
    events = _with_groups(case_terms, list(groups.values()))
    if by_rule:
        columns = (sparse.csr_array(flags[:, None], dtype=np.int32) for flags in by_rule.values())
        events = sparse.hstack([events, *columns], format="csr")
    return pl.concat([plain, derived], how="diagonal"), events


def _event_groups(
    terms: pl.DataFrame, smqs: pl.DataFrame | None, settings: Settings, remarks: Remarks
) -> Iterator[tuple[tuple[str, str], _Group]]:
    def members(rows: pl.DataFrame, by: str, kind: str) -> Iterator[tuple[tuple[str, str], _Group]]:
        for name, codes in rows.drop_nulls(by).group_by(by).agg("term").sort(by).iter_rows():
            yield (name, kind), _Group(codes)

    for level in HIERARCHY:
        if level in settings.count.levels:
            yield from members(terms.with_row_index("term"), level, level)
    if smqs is not None:
        yield from members(smqs.filter("narrow"), "smq", "SMQ narrow")
        yield from members(smqs, "smq", "SMQ broad")
    finder = _Names(terms["EVENT"].to_list())
    for name, group in sorted(settings.groups.events.items()):
        yield (name, GROUP), finder.group(as_rule(group), f"groups.events.{name}", remarks.warnings)
    if settings.groups.built_in and PLAIN_EVENT in settings.count.levels:
        for name, topic in built_in_topics().items():
            yield (name, TOPIC), finder.group(topic.rule, name, None)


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
