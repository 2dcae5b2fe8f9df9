"""Tables of figures: pairs with their scores, and the ratios of `compare` and `scan`."""

from collections.abc import Sequence

import polars as pl

from vaersmine.columns import ALL, JUDGEMENT_COLUMNS, KEYS, strength_column
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.tables import figures_of, has_room, say_cut_short, show_grid, show_table
from vaersmine.methods import methods_of
from vaersmine.methods.score_rows import HAS_FEW_COMPARISONS, figures_in_rule
from vaersmine.outputs.wording import Row, event_name, product_name
from vaersmine.phrases import counted, number
from vaersmine.rundir.cases import band_in_words


def show_scores(rows: pl.DataFrame, rule: str, most: int, where_rest: str, asked: Sequence[str] = ()) -> None:
    """Rows of scores, with the `asked` columns, then those of the rule, then as many others as fit."""
    shown = rows.head(most)
    names = [*(["SUBSET"] if (shown["SUBSET"] != ALL).any() else []), "PRODUCT", "EVENT"]
    counts = ["N", *(["N_SERIOUS"] if shown["N_SERIOUS"].is_not_null().any() else [])]
    needed = [*counts, *(name for name in asked if name not in KEYS)]
    methods = methods_of(rows.columns)
    limits, estimates = [method.lower or method.estimate for method in methods], [method.estimate for method in methods]
    by_worth = [*figures_in_rule(rule, rows.schema), strength_column(rows.columns), "FIRST_SIGNAL", "PRR_B", "E"]
    by_worth += [*limits[:2], "EB05_YEAR", *estimates]
    optional = [name for name in dict.fromkeys(by_worth) if name not in needed]
    show_table(shown, [*names, *(name for name in rows.columns if name in (*needed, *optional))], optional)
    if few := shown.filter(HAS_FEW_COMPARISONS).height:
        which = "this pair" if shown.height == 1 else f"{few:,} of these"
        say(f"For {which} the comparison rests on little. {JUDGEMENT_COLUMNS['FEW_COMPARISONS']} (PRR_B).")
    say_cut_short(shown.height, rows.height, where_rest)


def pair_names(rows: Sequence[Row]) -> dict[str, list[str]]:
    """For `show_grid`."""
    subsets = {"SUBSET": [row["SUBSET"] for row in rows]} if any(row["SUBSET"] != ALL for row in rows) else {}
    return subsets | {"PRODUCT": [product_name(row) for row in rows], "EVENT": [event_name(row) for row in rows]}


_HEADERS = {"N_VERSUS": "VERSUS", "PRR_OTHERS": "OTHERS"}
_ORDER = ("N", "N_SERIOUS", "N_VERSUS", "PRR", "PRR025", "PRR975", "PRR_OTHERS", "Q_VALUE")
_ALWAYS = ("N", "N_SERIOUS", "N_VERSUS", "PRR", "PRR025")


def show_events(rows: pl.DataFrame) -> None:
    """The rows of one comparison."""
    _show(rows, {"Event": [event_name(row) for row in rows.to_dicts()]}, "Q_VALUE", ["PRR975"])


def show_values_of_events(rows: pl.DataFrame, field: str) -> None:
    """Under each event, every value of the field."""
    rows = _grouped(rows, "EVENT", "EVENT_KIND")
    records = rows.to_dicts()
    values = [_marked(f"{band_in_words(row['VALUE'])}: {row['REPORTS']:,}", row) for row in records]
    names = {"Event": list(map(event_name, records)), f"{field}: reports": values}
    _show(rows, names, "Q_VALUE", ["PRR_OTHERS", "PRR975"])


def show_events_of_values(rows: pl.DataFrame, field: str) -> None:
    """Under each value of the field, the events that stand out in it."""
    rows = _grouped(rows, "VALUE")
    records = rows.to_dicts()
    names = {field: list(map(_value, records)), "Event": [_marked(event_name(row), row) for row in records]}
    _show(rows, names, "PRR_OTHERS", ["Q_VALUE", "PRR975"])


def _grouped(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return rows.with_row_index("place").sort(pl.min("place").over(keys), "place").drop("place")


def _value(row: Row) -> str:
    return f"{band_in_words(row['VALUE'])}: {counted(row['REPORTS'], 'report')}"


def _main_class(row: Row) -> str:
    if row["MAIN_CLASS"] is None:
        return ""
    ratio = "OTHERS" if "PRR_OTHERS" in row else "PRR"
    named = f"{row['N_MAIN_CLASS']:,} of the {row['N_OTHERS']:,} other reports name {row['MAIN_CLASS']}"
    return f"{named}; without those, {ratio} is {number(row['PRR_WITHOUT'])}."


def _marked(name: str, row: Row) -> str:
    return f"{name} ({row['CAUTIONS']})" if row.get("CAUTIONS") else name


def _show(rows: pl.DataFrame, names: dict[str, list[str]], needed: str, optional: Sequence[str]) -> None:
    cells = figures_of(rows.to_dicts(), [column.name for column in rows if column.name in _ORDER and column.count()])
    cells["Q_VALUE"] = ["<0.001" if q is not None and q < 0.001 else number(q) for q in rows["Q_VALUE"]]

    def figures(shown: Sequence[str]) -> dict[str, list[str]]:
        return {_HEADERS.get(name, name): cells[name] for name in _ORDER if name in shown and name in cells}

    shown, beside_figures = [*_ALWAYS, needed], dict([*names.items()][-1:])
    for name in optional:
        if has_room(beside_figures, figures([*shown, name])):
            shown.append(name)
    show_grid(names, figures(shown), list(map(_main_class, rows.to_dicts())))
