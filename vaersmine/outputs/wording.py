"""The names and sentences that the terminal, the page and the workbook share. None holds a path."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import polars as pl

from vaersmine.columns import ALL, CLASS, PLAIN_EVENT, PLAIN_PRODUCT, STANDINGS, TOPIC
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.mgps import Mgps
from vaersmine.methods.rgps import RGPS_ONLY_RULE
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.phrases import counted, listed, setting_value
from vaersmine.rundir.manifest import Manifest, Subset
from vaersmine.settings import Settings
from vaersmine.sources import source_named

Row = Mapping[str, Any]


def product_name(row: Row) -> str:
    return str(
        row["PRODUCT"] if row["PRODUCT_KIND"] in (PLAIN_PRODUCT, CLASS) else f"{row['PRODUCT']} [{row['PRODUCT_KIND']}]"
    )


def event_name(row: Row) -> str:
    return str(row["EVENT"] if row["EVENT_KIND"] in (PLAIN_EVENT, TOPIC) else f"{row['EVENT']} [{row['EVENT_KIND']}]")


def pair_title(row: Row) -> str:
    subset = "" if row["SUBSET"] == ALL else f', in the subset "{row["SUBSET"]}"'
    return f"{product_name(row)} with {event_name(row)}{subset}"


def among_counted(subset: Subset) -> str:
    """Ends a sentence that no report has something, which the input's other reports may well have."""
    return f"among the {subset.reports:,} " + ("that this run counts" if subset.name == ALL else f'in "{subset.name}"')


def data_sentence(manifest: Manifest) -> str:
    record, whole = manifest.counted, manifest.counted.whole
    dates = f" received from {record.first_received} to {record.last_received}" if record.first_received else ""
    return (
        f"{counted(whole.reports, 'report')}{dates}: "
        f"{counted(whole.products, 'product')}, {counted(whole.terms, 'term')}, {counted(whole.pairs, 'pair')}."
    )


def rows_sentence(manifest: Manifest) -> str:
    rows, words = manifest.counted.rows, source_named(manifest.ingested.source).words
    fates = [f"{rows.counted:,} counted", *(f"{count:,} {fate.described(words)}" for fate, count in rows.losses())]
    sentence = f"Of {counted(rows.read, f'input {words.unit}')}: {', '.join(fates)}."
    if only := manifest.counted.cases_with_only_follow_ups:
        fate = "left out" if manifest.settings["reports"]["follow_ups"] == "first" else "merged from those"
        sentence += f" Cases with only follow-ups, {fate}: {only:,}."
    return sentence


def signals_sentence(signal_lists: SignalLists) -> str:
    count, rule = signal_lists.whole_signals.height, signal_lists.settings.report.rule
    hidden = ", hidden events aside" if signal_lists.settings.report.hide_events else ""
    return (
        f"{counted(count, 'signal')} by the rule {rule}{hidden}."
        if count
        else f"No signals: no pair passes the rule {rule}{hidden}."
    )


def findings_sentence(signal_lists: SignalLists) -> str:
    """The number of findings of the whole in each standing."""
    leads = signal_lists.findings.filter("LEAD", SUBSET=ALL)
    if leads.is_empty():
        return "No findings."
    counts = (
        f"{(leads['STANDING'] == name).sum():,} {'to review' if name == 'review' else name}" for name in STANDINGS
    )
    return f"Findings: {', '.join(counts)}."


def outside_focus_sentence(findings: int) -> str:
    return f"{counted(findings, 'finding lies', 'findings lie')} outside report.focus." if findings else ""


def candidates_sentence(signal_lists: SignalLists) -> str:
    """Where the findings come from."""
    found_by, by_the_rule = signal_lists.findings.filter(SUBSET=ALL)["FOUND_BY"], signals_sentence(signal_lists)
    ways = {"rgps": f"that only RGPS finds ({RGPS_ONLY_RULE})", "pattern": "found by a pattern of dose and onset"}
    others = [
        f"{counted(int((found_by == way).sum()), 'pair')} {words}" for way, words in ways.items() if way in found_by
    ]
    if "rule" in found_by:
        return f"They come from {listed([by_the_rule[:-1], *others])}."
    return f"They come from {listed(others)}. {by_the_rule}" if others else by_the_rule


def year_sentence(signal_lists: SignalLists) -> str | None:
    signals = signal_lists.whole_signals
    if not (going := int(signals["GOES_WITH_YEAR"].sum())):
        return None
    verb = "goes" if going == 1 else "go"
    return f"{going:,} of the {counted(signals.height, 'signal')} {verb} once year is a stratum (EB05_YEAR)."


def capped_sentence(signal_lists: SignalLists, most_products: int) -> str | None:
    products = [f"{product} ({share:.0%})" for product, share in signal_lists.capped_products.iter_rows()]
    if not products or Mgps.name not in signal_lists.settings.score.methods:
        return None
    return (
        f"MGPS cannot signal where RR_MAX < {SIGNAL_LEVEL}, which is so for most pairs of "
        f"{listed(products, most_products)}. Such a product fills most of its strata."
    )


def not_run_sentence(checks: pl.DataFrame) -> str:
    """Names the checks that the run had no means for. Empty where every check ran."""
    by_reason = checks.drop_nulls("NOT_RUN").group_by("NOT_RUN", maintain_order=True).agg("CHECK")
    parts = [f"{listed(names)} ({reason})" for reason, names in by_reason.iter_rows()]
    return f"Checks not run: {'; '.join(parts)}." if parts else ""


def shown_settings(settings: Settings) -> dict[str, str]:
    ingest, decisions = settings.ingest, settings.report.decisions
    names = {
        "ingest.inputs": sorted(path.name for path in ingest.inputs),
        "ingest.meddra": ingest.meddra.name if ingest.meddra else None,
        "report.decisions": decisions.name if decisions else None,
    }
    values = settings.flat() | names
    return {key: value if isinstance(value, str) else setting_value(value) for key, value in values.items()}


def input_files(manifest: Manifest) -> list[str]:
    return sorted(PurePath(file.path).name for file in manifest.inputs)
