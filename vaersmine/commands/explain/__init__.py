"""explain: everything that the run can say of one pair."""

from typing import Any

from vaersmine.commands import options
from vaersmine.commands.explain.facts import gather_facts
from vaersmine.commands.explain.view import show_chosen, show_explanation
from vaersmine.commands.interface import Answer, find_columns, lookup
from vaersmine.commands.selection import find_pair
from vaersmine.rundir.reader import StoredRun


@lookup("score")
def explain(
    run: StoredRun,
    *,
    product: options.RequiredProducts,
    event: options.RequiredEvents,
    kind: options.Kind = None,
    subset: options.Subset = None,
    columns: options.Columns = None,
) -> Answer[dict[str, Any]]:
    """How one pair holds up under every check and view, and why its scores are what they are.

    Returns
    -------
    dict
        The pair's score columns and `findings` columns, whether or not it is a candidate, with `views`, `checks`,
        `onset`, `dose`, `strata`, `prior`, `maskers`, `masking`, `main_class`, `adjusted_for` and `summary`.

    Examples
    --------
    >>> vaersmine.explain("demo-run", product="quietvax", event="fainting")["maskers"][0]["PRODUCT"]
    'LOUDVAX (FAKE)'
    """
    pair = find_pair(run, product, event, kind, subset)
    facts, fields = gather_facts(run.as_of(pair.subset), pair), list(run.report_fields)
    if chosen := find_columns(columns, facts):
        return Answer(
            lambda: {name: facts[name] for name in chosen}, lambda: show_chosen({name: facts[name] for name in chosen})
        )
    return Answer(lambda: facts, lambda: show_explanation(facts, run.typed_name, fields))
