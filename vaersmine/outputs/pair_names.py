"""How a row's product, event and pair are named for a reader."""

from collections.abc import Mapping
from typing import Any

from vaersmine.columns import ALL, CLASS, PLAIN_EVENT, PLAIN_PRODUCT, TOPIC
from vaersmine.rundir.manifest import Subset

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
