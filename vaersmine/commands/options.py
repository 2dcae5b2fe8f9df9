"""The options that several commands share, and the completion of names in the shell."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument, Context, Option

from vaersmine.columns import EVENT_KINDS
from vaersmine.commands.terminal.tables import Format
from vaersmine.errors import VaersmineError
from vaersmine.names import plain_words
from vaersmine.rundir import DEFAULT_RUN_DIR
from vaersmine.rundir.reader import StoredRun, read_current
from vaersmine.rundir.table_names import Table


def complete_product(ctx: Context, incomplete: str) -> list[str]:
    return completions(incomplete, _names(ctx, lambda run: run.read(Table.PRODUCTS)["PRODUCT"].to_list()))


def complete_event(ctx: Context, incomplete: str) -> list[str]:
    return completions(incomplete, _names(ctx, lambda run: run.read(Table.EVENTS).filter("scored")["EVENT"].to_list()))


def complete_subset(ctx: Context, incomplete: str) -> list[str]:
    return completions(incomplete, _names(ctx, lambda run: [subset.name for subset in run.manifest.counted.subsets]))


def completions(typed: str, names: Sequence[str]) -> list[str]:
    """Names as plain words joined by hyphens: look-ups take them for the name, and no shell needs them quoted.

    >>> completions("Gui", ["Guillain-Barré syndrome"]), completions("dry", ["SMALLPOX (DRYVAX)"])
    (['Guillain-barre-syndrome'], ['dryvax'])
    """
    words = [name.split() for name in plain_words(names)]
    whole = {"-".join(name) for name in words}
    from_a_later_word = {"-".join(name[start:]) for name in words for start in range(1, len(name))}
    for offers in (whole, from_a_later_word):
        if found := sorted(typed + offer[len(typed) :] for offer in offers if offer.startswith(typed.lower())):
            return found
    return []


def _names(ctx: Context, read: Callable[[StoredRun], list[str]]) -> list[str]:
    try:
        return read_current(ctx.params.get("run_dir") or DEFAULT_RUN_DIR, "count", read)
    except VaersmineError:
        return []


# The options that several commands share. Each but `RunDir` and `OutputFormat` defaults to None.


_HELP_WIDTH = 76
_NAME = "name or part of it, whatever the case, accents, punctuation or spelling. Repeatable."

Inputs = Annotated[list[str] | None, Argument(metavar="INPUT", help="Files, archives, or folders of them.")]
RunDir = Annotated[Path, Option("--run-dir", "-d", metavar="DIR", help="The run directory.")]
Config = Annotated[Path | None, Option("--config", "-c", metavar="FILE", help="A TOML file of settings.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One setting, as TOML or a bare word. Repeatable."),
]

# For a command that requires them: `product: Annotated[list[str], PRODUCT]`.
PRODUCT = Option("--product", metavar="NAME", help=f"A product's {_NAME}", autocompletion=complete_product)
EVENT = Option("--event", metavar="NAME", help=f"An event's {_NAME}", autocompletion=complete_event)
Products = Annotated[list[str] | None, PRODUCT]
Events = Annotated[list[str] | None, EVENT]
Versus = Annotated[
    list[str] | None,
    Option("--versus", metavar="NAME", help="A product to compare with. Repeatable.", autocompletion=complete_product),
]
FieldCondition = Annotated[
    str | None,
    Option(
        "--where", metavar="SQL", help='A condition on report and vaccine fields, such as "age < 30 AND vax_dose = 2".'
    ),
]
Kind = Annotated[str | None, Option("--kind", metavar="KIND", help=f"One of: {', '.join(EVENT_KINDS)}.")]
SubsetName = Annotated[
    str | None,
    Option(
        "--subset",
        metavar="NAME",
        help='A named subset, or a period such as "to 1999-06-30". [default: all]',
        autocompletion=complete_subset,
    ),
]
Columns = Annotated[list[str] | None, Option("--columns", metavar="A,B,C", help="Only these columns, in this order.")]
Limit = Annotated[int | None, Option("--limit", min=0, metavar="N", help="At most this many rows.")]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False, help="Only a table is ever cut short.")]


def glossary(title: str, meanings: Mapping[str, str]) -> str:
    """For the end of a command's help. Click keeps the lines of a paragraph that starts with a backspace."""
    indent = max(map(len, meanings)) + 4
    entries = (
        fill(meaning, _HELP_WIDTH, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent)
        for name, meaning in meanings.items()
    )
    return "\n".join([f"\b\n{title}:", *entries])
