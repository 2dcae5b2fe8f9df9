"""The names of the products and events. Every other table of the page has their numbers."""

import re

import polars as pl

from vaersmine.columns import ALL, PLAIN_EVENT, PLAIN_PRODUCT, TOPIC
from vaersmine.names import fold, match_names
from vaersmine.outputs.page.packed_tables import ByteBudget, Json, shortened
from vaersmine.phrases import UNPRINTABLE, visible
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sources.topics import names_death, other_names

_LONGEST_NAME = 200
_SHARE = 0.15
_PLAIN = {"product": PLAIN_PRODUCT, "event": PLAIN_EVENT}
# Each follows a name, in a sentence.
_HIDDEN = "is hidden by the settings of this analysis"
_NOT_SCORED = "is not scored by itself in this analysis"
_LEFT_OUT = "was left out of this analysis by its settings"


class ItemNames:
    """The names of listed pairs come first, then the most reported, so that a cut loses only rare ones."""

    def __init__(self, run: StoredRun, listed: pl.DataFrame, budget: ByteBudget) -> None:
        self.packed: Json = {}
        # For each item: its number on the page, its `code` in the run, its name and kind, and why it is `absent`.
        self.held: dict[str, pl.DataFrame] = {}
        for item, names in (("product", _products(run)), ("event", _events(run))):
            ranked = _ranked(names, item, listed, run)
            self.packed[item] = budget.fit(_shown(ranked, item), _SHARE)
            held = ranked.select("code", *_keys(item), "absent").head(self.packed[item]["rows"])
            self.held[item] = held.with_row_index(item)

    def numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows whose names the page holds, with `product` and `event` in place of the names."""
        for item, held in self.held.items():
            rows = rows.join(held.select(item, *_keys(item)), on=_keys(item), maintain_order="left").drop(_keys(item))
        return rows

    @property
    def is_shown(self) -> pl.Expr:
        """Whether a numbered row's event is not hidden."""
        return ~pl.col("event").is_in(self.held["event"].filter(absent=_HIDDEN)["event"].implode())


def typed_form(name: str) -> str:
    """The part of a name by which a command finds it: all of it, unless it is very long or has control characters."""
    return max(re.split(UNPRINTABLE, name), key=len)[:_LONGEST_NAME]


def shown_names(names: list[str]) -> list[str]:
    """Short and printable, and still distinct."""
    shown: dict[str, None] = {}
    for name in names:
        text = shortened(visible(name), _LONGEST_NAME)
        shown[f"{text} ({len(shown)})" if text in shown else text] = None
    return list(shown)


def _keys(item: str) -> list[str]:
    return [item.upper(), f"{item.upper()}_KIND"]


def _products(run: StoredRun) -> pl.DataFrame:
    # A class of one product has no rows of its own, so its name finds that product.
    is_whole_class = pl.len().over("CLASS") == 1
    names = run.codes.products.with_row_index("code").select(
        "code",
        *_keys("product"),
        "members",
        absent=pl.lit(None, pl.String),
        label=pl.when(pl.col("LABEL").is_unique()).then("LABEL"),
        also=pl.when(is_whole_class, pl.col("CLASS") != pl.col("PRODUCT")).then("CLASS"),
    )
    return _with_left_out(names, "product", run.settings.reports.without_products)


def _events(run: StoredRun) -> pl.DataFrame:
    events = run.codes.events.with_row_index("code")
    absent = pl.when(pl.col("EVENT").is_in(run.hidden_events)).then(pl.lit(_HIDDEN)).when(~pl.col("scored"))
    topics = events.filter(pl.col("members").list.len() > 0, EVENT_KIND=TOPIC)["EVENT"]
    also = {topic: "|".join(other_names(topic)) for topic in topics}
    names = events.select(
        "code",
        *_keys("event"),
        "members",
        absent=absent.then(pl.lit(_NOT_SCORED)),
        label=pl.lit(None, pl.String),
        also=pl.col("EVENT").replace_strict(also, default=None, return_dtype=pl.String),
        isDeath=pl.col("EVENT").is_in(list(filter(names_death, events["EVENT"]))),
    )
    return _with_left_out(names, "event", run.settings.count.exclude_events)


def _with_left_out(names: pl.DataFrame, item: str, typed: list[str]) -> pl.DataFrame:
    """Mark the names that the settings left out, so that a search does not call them never reported."""
    if not typed:
        return names
    name, kind = _keys(item)
    plain = names.filter(pl.col(kind) == _PLAIN[item])[name].to_list()
    known = set(map(fold, plain))
    gone = pl.DataFrame({name: [text for text in typed if fold(text) not in known]}, {name: pl.String})
    every = pl.concat([names, gone.with_columns(pl.lit(_PLAIN[item]).alias(kind))], how="diagonal")
    is_left_out = pl.col("code").is_in(match_names(typed, plain, "", [])) | pl.col("code").is_null()
    return every.with_columns(absent=pl.when(is_left_out).then(pl.lit(_LEFT_OUT)).otherwise("absent"))


def _ranked(names: pl.DataFrame, item: str, listed: pl.DataFrame, run: StoredRun) -> pl.DataFrame:
    margins = run.scan(Table.MARGINS).filter(SUBSET=ALL, item=item)
    reports = margins.group_by(pl.col("code").cast(pl.UInt32)).agg(reports=pl.sum("N")).collect()
    is_listed = listed.select(_keys(item)).unique().with_columns(listed=True)
    weighed = names.join(reports, on="code", how="left").join(is_listed, on=_keys(item), how="left")
    order = weighed.sort("listed", "reports", *_keys(item), descending=[True, True, False, False], nulls_last=True)
    return order.select(names.columns)


def _shown(names: pl.DataFrame, item: str) -> pl.DataFrame:
    name, kind = _keys(item)
    is_odd = pl.col(name).str.contains(UNPRINTABLE) | (pl.col(name).str.len_chars() > _LONGEST_NAME)
    odd = names.filter(is_odd)[name].unique(maintain_order=True).to_list()
    place_of = dict(names.with_row_index().select("code", "index").iter_rows())
    places = pl.element().replace_strict(place_of, default=None, return_dtype=pl.UInt32).sort().cast(pl.String)
    return names.select(
        "^isDeath$",
        text=pl.col(name).replace(odd, shown_names(odd)),
        typed=pl.when(is_odd).then(pl.col(name).replace(odd, list(map(typed_form, odd)))),
        kind=pl.when(pl.col(kind) != _PLAIN[item]).then(kind),
        absent="absent",
        label=pl.when(~is_odd, pl.col("label") != pl.col(name)).then("label"),
        also="also",
        members=pl.col("members").list.eval(places).list.join(" "),
    )
