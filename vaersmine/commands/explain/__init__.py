"""explain: everything that the run can say of one pair."""

from typing import Annotated, Any

from vaersmine.commands import options
from vaersmine.commands.arguments import Names, find_columns, python_function
from vaersmine.commands.explain.facts import gather_facts
from vaersmine.commands.explain.view import show_chosen, show_explanation
from vaersmine.commands.selection import find_pair
from vaersmine.commands.terminal.tables import Format, print_object
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.reader import StoredRun, read_current


@python_function
def explain(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names,
    event: Names,
    kind: str | None = None,
    subset: str | None = None,
    columns: Names | None = None,
) -> dict[str, Any]:
    """How one pair holds up under every check and view, and why its scores are what they are.

    Parameters
    ----------
    run_dir : path
        A run directory, or a history.
    product, event : str or list of str
        Names, or parts of names, that together leave one reported pair.
    kind : str, optional
        An EVENT_KIND.
    subset : str, optional
        A named subset or a period.
    columns : str or list of str, optional
        Only these keys.

    Returns
    -------
    dict
        The pair's score columns and `findings` columns, whether or not it is a candidate, with `views`, `checks`,
        `onset`, `strata`, `prior`, `maskers`, `adjusted_for` and `summary`.

    Examples
    --------
    >>> vaersmine.explain("demo-run", product="quietvax", event="fainting")["maskers"][0]["PRODUCT"]
    'LOUDVAX (FAKE)'
    """
    return _ask(run_dir, product, event, kind, subset, columns)[0]


def command(
    product: Annotated[list[str], options.PRODUCT],
    event: Annotated[list[str], options.EVENT],
    kind: options.Kind = None,
    subset: options.SubsetName = None,
    columns: options.Columns = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    facts, fields = _ask(run_dir, product, event, kind, subset, columns)
    if format != Format.table:
        print_object(facts, format)
    elif columns:
        show_chosen(facts)
    else:
        show_explanation(facts, str(run_dir), fields)


def _ask(
    run_dir: PathLike, product: Names, event: Names, kind: str | None, subset: str | None, columns: Names | None
) -> tuple[dict[str, Any], list[str]]:
    """The facts, and the fields that the run's reports have."""

    def read(run: StoredRun) -> tuple[dict[str, Any], list[str]]:
        facts = gather_facts(run, find_pair(run, product, event, kind, subset))
        return {name: facts[name] for name in find_columns(columns, facts) or facts}, list(run.report_fields)

    return read_current(run_dir, "score", read)
