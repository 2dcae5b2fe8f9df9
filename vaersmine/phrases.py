"""Numbers, counts, lists and anyone's text, as they read in a sentence or a table."""

import json
import re
from collections.abc import Sequence

# Control characters but tab and line feed, and the marks that reorder a line.
UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def visible(text: str) -> str:
    r"""Spell out what a terminal would obey, as in \x1b."""
    return re.sub(UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def number(value: float | None) -> str:
    """Three or more significant digits, without an exponent unless the value is tiny."""
    if value is None:
        return "-"
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    if 0 < abs(value) < 0.001:
        return f"{value:.1e}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}" if abs(value) >= 0.1 or not value else f"{value:.3f}"


def about(expected: float) -> str:
    """An expected count, as roughly as prose needs it."""
    if expected < 0.095:
        return "under 0.1"
    return f"{expected:,.0f}" if expected >= 9.95 else f"{expected:.1f}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def counted_reports(count: int, description: str) -> str:
    """The number before a description of reports.

    >>> counted_reports(1, "reports of QUIETVAX")
    '1 report of QUIETVAX'
    """
    return counted(count, "report") + description.removeprefix("reports")


def listed(items: Sequence[str], most: int | None = None, last: str = "and") -> str:
    shown = list(items[:most])
    if len(shown) < len(items):
        shown.append(f"{len(items) - len(shown):,} more")
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def any_of(names: Sequence[str], most: int = 6) -> str:
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    return " or ".join([*names[:most], *more])


def setting_value(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
