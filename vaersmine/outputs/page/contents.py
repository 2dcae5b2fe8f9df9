"""Each subset's tables and facts, as the scripts read them."""

import polars as pl

from vaersmine.columns import ALL, PAIR_KEYS, PLAIN_PRODUCT
from vaersmine.outputs.page.breakdowns import Breakdowns
from vaersmine.outputs.page.item_names import ItemNames, shown_names, typed_form
from vaersmine.outputs.page.other_lists import Periods, combinations, side_by_side
from vaersmine.outputs.page.packed_tables import TABLE_NAMES, ByteBudget, Json, Tables, fit_tables
from vaersmine.outputs.page.pair_tables import PairTables
from vaersmine.outputs.page.prior_check import prior_check
from vaersmine.outputs.page.texts import MOST_LISTS, main_scores
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.parallel import in_parallel
from vaersmine.rundir.reader import StoredRun

_MOST_PAIRS, _MOST_PAIRS_OF_SUBSETS = 4_000_000, 800_000


def page_contents(run: StoredRun, lists: SignalLists, budget: ByteBudget) -> Json:
    listed = pl.concat(rows.select(PAIR_KEYS) for rows in (lists.findings, lists.watch) if rows is not None)
    names = ItemNames(run, listed, budget)
    subsets = _subsets(run, lists, names)
    whole, combined = subsets[0], combinations(run)
    breakdowns, _ = in_parallel(lambda: Breakdowns(run, names), lambda: whole.scores)
    periods = Periods(whole) if run.manifest.counted.period_names else None

    def tables_of(subset: PairTables) -> Tables:
        tables = {"findings": subset.findings, "scores": subset.scores}
        tables["watch"] = subset.watch.filter(pl.col("list") < MOST_LISTS)
        tables |= {f"{item}Totals": subset.totals(item) for item in ("product", "event")}
        tables["productTotals"] = breakdowns.with_deaths(tables["productTotals"], subset.subset)
        tables |= {key: rows.filter(SUBSET=subset.subset.name) for key, (rows, _) in combined.items()}
        counted, tables["details"] = in_parallel(lambda: breakdowns.of_subset(subset, whole), subset.details)
        tables["breakdowns"], tables["productBreakdowns"] = counted
        if subset is whole and lists.by_subset is not None:
            tables["bySubset"] = side_by_side(lists.by_subset, names, len(subsets))
        if subset is whole and periods:
            tables |= {"earlier": periods.earlier_signals(), "periods": periods.points()}
        return tables

    tables = list(map(tables_of, subsets))
    packed, facts = in_parallel(
        lambda: fit_tables(tables, budget), lambda: [_facts(subset, breakdowns) for subset in subsets]
    )
    shown = shown_names([subset.subset.name for subset in subsets])
    return {
        "names": names.packed,
        "tables": TABLE_NAMES,
        "subsets": [
            {"name": name, **about, "tables": own.packed, "fewestHeld": max(own.fewest_held, subset.fewest_read)}
            for name, subset, about, own in zip(shown, subsets, facts, packed, strict=True)
        ],
        "subsetsLeftOut": len(run.settings.count.subsets) + 1 - len(subsets),
        "bins": breakdowns.bins,
        "periods": periods and periods.shown,
        "combinations": {key: how for key, (_, how) in combined.items()},
    }


def _subsets(run: StoredRun, lists: SignalLists, names: ItemNames) -> list[PairTables]:
    """The whole, then the named subsets in the order of the settings."""
    records, scores = {subset.name: subset for subset in run.manifest.counted.subsets}, main_scores(run)
    named = list(run.settings.count.subsets)[:MOST_LISTS]
    most = {ALL: _MOST_PAIRS} | {name: _MOST_PAIRS_OF_SUBSETS // len(named) for name in named}
    return [PairTables(run, lists, names, records[name], scores, pairs) for name, pairs in most.items()]


def _facts(tables: PairTables, breakdowns: Breakdowns) -> Json:
    subset = tables.subset
    plain = tables.names.held["product"].filter(PRODUCT_KIND=PLAIN_PRODUCT)
    capped = plain.join(tables.lists.capped_products, on="PRODUCT", how="semi", maintain_order="left")
    return {
        "typed": None if subset.name == ALL else typed_form(subset.name),
        "condition": tables.run.settings.count.subsets.get(subset.name),
        "unknown": subset.condition_unknown,
        **subset.model_dump(include={"reports", "products", "terms"}),
        **breakdowns.dates(subset),
        **tables.tallies(),
        "classNotes": tables.class_notes(),
        "fillingStrata": capped["product"].to_list() if subset.name == ALL else [],
        "prior": prior_check(tables.run, subset),
    }
