"""brief: what is new since the run before, on one screen. It is also the mail of a history."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from typer import Option

from vaersmine.columns import ALL, NOT_PROOF, RECENT_DAYS
from vaersmine.commands.interface import Answer, lookup
from vaersmine.commands.terminal.console import show_lines
from vaersmine.phrases import counted, listed, visible
from vaersmine.pipeline.brief import Brief, Item
from vaersmine.pipeline.history import brief_beside, brief_of
from vaersmine.rundir import PathLike
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.reader import StoredRun

WIDTH, LINES_WITH_FOCUS, LINES_WITHOUT = 80, 60, 100
_MOST_PRODUCTS, _LINES_OF_A_WARNING, _FIRST_FEW = 6, 6, 3
_LISTS = ("new", "back", "stronger", "rising")


@lookup("report", slow=True)
def brief(
    run: StoredRun,
    *,
    since: Annotated[
        PathLike | None,
        Option(metavar="OLD_RUN", help="The run to compare with. [default: the one before in the history]"),
    ] = None,
) -> Answer[dict[str, Any]]:
    """What is new, back, stronger and rising. With no earlier run, the first findings.

    Returns
    -------
    dict
        `reports`, `reports_added`, `last_received`, `warnings`, `new_products`, and the lists `new`, `back`,
        `stronger`, `rising` and `watch`, whose rows have TITLE, PRODUCT, EVENT and N.

    Examples
    --------
    >>> vaersmine.brief("demo-run", since="demo-run")["new"]
    []
    """
    found = brief_of(run) if since is None else read_current(since, "report", lambda old: brief_beside(run, old))
    facts = found.model_dump(mode="json")
    rows = pl.DataFrame(
        [{"LIST": name, **item} for name in (*_LISTS, "watch") for item in facts[name]],
        ["LIST", *Item.model_fields],
        infer_schema_length=None,
    )
    place = ["-d", run.typed_name, *([] if since is None else ["--since", str(since)])]
    return Answer(lambda: facts, lambda: show_brief(found, place), csv_rows=rows)


@dataclass
class _Section:
    """Its first `named` entries are shown, and the first `explained` of those with their reasons."""

    heading: str
    entries: Sequence[tuple[str, str]]  # Each name, with its reason.
    named: int = 0
    explained: int = 0

    def lines(self) -> Iterator[str]:
        if self.entries:
            yield from _wrapped(self.heading, "", "") if self.heading else ()
            for at, (name, reason) in enumerate(self.entries[: self.named]):
                yield from _wrapped(name, "- " if self.heading else "", "  ")
                yield from _wrapped(reason, "    ", "    ", most=20) if at < self.explained else ()
            if rest := len(self.entries) - self.named:
                yield f"- and {rest:,} more" if self.named else f"- {rest:,}, for which there is no room"
            yield ""


@cache
def _wrapped(text: str, first: str, later: str, most: int = _LINES_OF_A_WARNING) -> list[str]:
    return textwrap.wrap(
        visible(text), WIDTH, initial_indent=first, subsequent_indent=later, max_lines=most, break_on_hyphens=False
    )


def show_brief(found: Brief, place: Sequence[str | Path]) -> None:
    """`place` has the options that give this brief again."""
    is_first = found.reports_added is None
    repeated = (
        [f"As last time: {counted(len(found.repeated_warnings), 'warning')}, in manifest.json."]
        if found.repeated_warnings
        else []
    )
    warnings = _Section("", [(text, "") for text in (*(f"Warning: {text}" for text in found.warnings), *repeated)])
    new = _Section(f"{'To review' if is_first else 'New to review'} ({len(found.new):,})", _entries(found.new))
    back = _Section(f"Decided, and back ({len(found.back):,})", _entries(found.back))
    others = [
        _Section(f"Stronger ({len(found.stronger):,})", _entries(found.stronger)),
        _Section(
            f"Rising in the last {RECENT_DAYS} days ({len(found.rising):,}); publicity raises reports too",
            _entries(found.rising),
        ),
        _Section(f"Watch lists ({len(found.watch):,})", _entries(found.watch)),
    ]

    def lines() -> list[str]:
        explained = [*found.new[: min(new.named, new.explained)], *found.back[: min(back.named, back.explained)]]
        ending = [*dict.fromkeys(item.CLASS_NOTE for item in explained if item.CLASS_NOTE)]
        ending += [f"Left out: {'; '.join(found.left_out)}."] if found.left_out else []
        return [
            *warnings.lines(),
            *(line for text in _volume(found) for line in _wrapped(text, "", "")),
            "",
            *(line for section in (new, back, *others) for line in section.lines()),
            *(line for text in ending for line in _wrapped(text, "", "")),
            *_commands(place),
            NOT_PROOF,
        ]

    def grow(section: _Section, what: str, up_to: int) -> None:
        for count in range(getattr(section, what) + 1, min(up_to, len(section.entries)) + 1):
            setattr(section, what, count)
            if len(lines()) > (LINES_WITH_FOCUS if found.has_focus else LINES_WITHOUT):
                setattr(section, what, count - 1)
                return

    # A little of everything comes before all of anything, and a new finding's name before another's reason.
    for section, up_to in ((warnings, _FIRST_FEW), (back, _FIRST_FEW), (new, 15), *((one, 2) for one in others)):
        grow(section, "named", up_to)
    for section, what, up_to in ((new, "explained", _FIRST_FEW), (back, "named", 15), (back, "explained", 1)):
        grow(section, what, up_to)
    for section in others:
        grow(section, "named", _FIRST_FEW)
    for section in (new, back):
        grow(section, "explained", 15)
    for up_to in (2 * _FIRST_FEW, LINES_WITHOUT):
        for section in (warnings, *reversed(others), new, back):
            grow(section, "named", up_to)
    show_lines(lines())


def _entries(items: Sequence[Item]) -> list[tuple[str, str]]:
    def name(item: Item) -> str:
        subset = "" if item.SUBSET == ALL else f', in the subset "{item.SUBSET}"'
        return f"{item.TITLE}{subset}" + (f" ({item.NEWS})" if item.NEWS else "")

    return [(name(item), item.WHY) for item in items]


def _volume(found: Brief) -> Iterator[str]:
    received = f", received up to {found.last_received.day} {found.last_received:%B %Y}" if found.last_received else ""
    added = (
        "There is no earlier run to compare with" if found.reports_added is None else f"{found.reports_added:,} added"
    )
    yield f"{counted(found.reports, 'report')}{received}. {added}."
    new = [f"{one.TITLE} ({counted(one.REPORTS, 'report')})" for one in found.new_products if not one.REPORTS_BEFORE]
    grown = [
        f"{one.TITLE} ({one.REPORTS_BEFORE:,} to {one.REPORTS:,})" for one in found.new_products if one.REPORTS_BEFORE
    ]
    for opening, names in (("First reports of", new), ("Reports have at least doubled for", grown)):
        if names:
            yield f"{opening} {listed(names, _MOST_PRODUCTS)}."
    if not found.new:
        yield "No new finding to review."


def _commands(place: Sequence[str | Path]) -> Iterator[str]:
    """It is folded only between words, and so that a shell reads the lines as one."""
    words = ["All of it: vaersmine brief --format json", *(visible(shlex.quote(str(word))) for word in place)]
    yield from [" ".join(words)] if len(" ".join(words)) <= WIDTH else [f"{words[0]} \\", f"  {' '.join(words[1:])}"]
