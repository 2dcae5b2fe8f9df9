"""The arguments that several commands share, each with its type and its option, and the completion of names."""

from collections.abc import Callable, Mapping, Sequence
from textwrap import fill
from typing import Annotated

from pydantic import Field
from typer import Argument, Context, Option

from vaersmine import settings_files
from vaersmine.columns import EVENT_KINDS
from vaersmine.commands.terminal.tables import Format
from vaersmine.errors import VaersmineError
from vaersmine.names import plain_words
from vaersmine.rundir import DEFAULT_RUN_DIR, InputPaths, PathLike
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import CountSettings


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


_HELP_WIDTH = 76
_NAME = "name or part of it, whatever the case, accents, punctuation or spelling. Repeatable."

Names = str | Sequence[str]  # One, or several, which mean any of them.

INPUTS = Argument(metavar="INPUT", help="Files, archives, or folders of them.")
CONFIG = Option("--config", "-c", metavar="FILE", help="A TOML file of settings.")
OVERRIDES = Option("--set", metavar="KEY=VALUE", help="One setting, as TOML or a bare word. Repeatable.")
Inputs = Annotated[InputPaths, INPUTS]
Config = Annotated[PathLike | None, CONFIG]
Overrides = Annotated[settings_files.Overrides, OVERRIDES]
RunDir = Annotated[PathLike, Option("--run-dir", "-d", metavar="DIR", help="The run directory.")]

_PRODUCT = Option("--product", metavar="NAME", help=f"A product's or class's {_NAME}", autocompletion=complete_product)
_EVENT = Option("--event", metavar="NAME", help=f"An event's or topic's {_NAME}", autocompletion=complete_event)
Products = Annotated[Names | None, _PRODUCT]
RequiredProducts = Annotated[Names, _PRODUCT]
Events = Annotated[Names | None, _EVENT]
RequiredEvents = Annotated[Names, _EVENT]
Versus = Annotated[
    Names | None,
    Option("--versus", metavar="NAME", help="A product to compare with. Repeatable.", autocompletion=complete_product),
]
FieldCondition = Annotated[
    str | None,
    Option(
        "--where", metavar="SQL", help='A condition on report and vaccine fields, such as "age < 30 AND vax_dose = 2".'
    ),
]
By = Annotated[Names | None, Option("--by", metavar="FIELDS", help="A field, or several joined by commas.")]
AgeBands = Annotated[
    str | Sequence[float | str] | None,
    Option("--age-bands", metavar="A,B,C", help="Where each band of age after the first begins, as in 50,60,70."),
]
Kind = Annotated[str | None, Option("--kind", metavar="KIND", help=f"One of: {', '.join(EVENT_KINDS)}.")]
Subset = Annotated[
    str | None,
    Option(
        "--subset",
        metavar="NAME",
        help='A named subset, or a period such as "to 1999-06-30". [default: all]',
        autocompletion=complete_subset,
    ),
]
Columns = Annotated[Names | None, Option("--columns", metavar="A,B,C", help="Only these columns, in this order.")]
Limit = Annotated[int | None, Field(ge=0), Option("--limit", min=0, metavar="N", help="At most this many rows.")]
Output = Annotated[
    PathLike | None,
    Option("--output", "-o", metavar="FILE", help="Write the table to a .csv, .json, .parquet or .xlsx."),
]
Force = Annotated[bool, Option("--force", help="Overwrite that file.")]
OutputFormat = Annotated[Format, Option("--format", case_sensitive=False, help="Only a table is ever cut short.")]


def age_bands_of(typed: str | Sequence[float | str] | None, otherwise: Sequence[float]) -> list[float]:
    if typed is None:
        return list(otherwise)
    text = typed if isinstance(typed, str) else ",".join(map(str, typed))
    try:
        return CountSettings(age_bands=[float(part) for part in text.split(",")]).age_bands
    except ValueError:
        raise VaersmineError(f'--age-bands "{text}": give ages above 0 in rising order, as in 50,60,70.') from None


def glossary(title: str, meanings: Mapping[str, str]) -> str:
    """For the end of a command's help. Click keeps the lines of a paragraph that starts with a backspace."""
    indent = max(map(len, meanings)) + 4
    entries = (
        fill(meaning, _HELP_WIDTH, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent)
        for name, meaning in meanings.items()
    )
    return "\n".join([f"\b\n{title}:", *entries])
