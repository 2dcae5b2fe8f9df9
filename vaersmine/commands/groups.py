"""groups: the members of the run's classes, topics and groups."""

from typing import Annotated

import polars as pl
from typer import Argument

from vaersmine.columns import CLASS, GROUP, TOPIC
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, lookup, table_answer
from vaersmine.commands.terminal.tables import print_rows
from vaersmine.errors import VaersmineError
from vaersmine.names import NameSearch, suggest
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sources.topics import other_names

_MOST_SHOWN = 200
_MODEL_COMPILED = "Topics are model-compiled from the words of the terms. They are not MedDRA's SMQs."


@lookup("count")
def groups(
    run: StoredRun,
    *,
    name: Annotated[options.Names | None, Argument(metavar="NAME", help="A name or part of it. Repeatable.")] = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """What is in each class, topic and group.

    Returns
    -------
    polars.DataFrame
        GROUP, KIND, MEMBER and the member's counted REPORTS, for each member that the run has.

    Examples
    --------
    >>> vaersmine.groups("demo-run", name="fits")["KIND"].unique().to_list()
    ['topic']
    """
    rows, names = _members(run), as_list(name)
    known = dict.fromkeys([*rows["GROUP"], *run.codes.events.filter(EVENT_KIND=TOPIC)["EVENT"]])
    if names:
        aliases = [(alias, group) for group in known for alias in (group, *other_names(group))]
        search, chosen = NameSearch([alias for alias, _ in aliases]), set[str]()
        for typed in names:
            if not (match := search.find(typed)).holding:
                raise VaersmineError(f'No class, topic or group matches "{typed}".{suggest(typed, known)}')
            chosen |= {aliases[at][1] for at in match.exact or match.holding}
        rows = rows.filter(pl.col("GROUP").is_in(chosen))

    def show() -> None:
        overview = rows.group_by("GROUP", "KIND", maintain_order=True).agg(MEMBERS=pl.len())
        print_rows(rows.drop("KIND") if names else overview, _MOST_SHOWN if limit is None else limit)

    remarks = [_MODEL_COMPILED] if TOPIC in rows["KIND"] else []
    answer = table_answer(rows, limit, columns, show=show, if_empty="This run has no member of any.", remarks=remarks)
    return answer.saved_to(output, force)


def _members(run: StoredRun) -> pl.DataFrame:
    products = run.codes.products.with_row_index("code").cast({"code": pl.Int32})
    plain = products[: run.codes.plain_products].filter(pl.col("CLASS") != pl.col("PRODUCT"))
    of_products = pl.concat(
        [
            plain.select(GROUP="CLASS", KIND=pl.lit(CLASS), code="code"),
            products.filter(PRODUCT_KIND=GROUP)
            .select(GROUP="PRODUCT", KIND="PRODUCT_KIND", code="members")
            .explode("code"),
        ]
    )
    events = run.codes.events.select("members", "together", GROUP="EVENT", KIND="EVENT_KIND").filter(
        pl.col("KIND").is_in([GROUP, TOPIC])
    )
    in_lists = events.explode("together").select("GROUP", "KIND", code="together")
    of_events = pl.concat([events.select("GROUP", "KIND", code="members"), in_lists]).explode("code").unique()

    def named(members: pl.DataFrame, names: pl.Series, links: Table, item: str) -> pl.DataFrame:
        reports = run.scan(links).group_by(code=item).agg(REPORTS=pl.len().cast(pl.Int64)).collect()
        known = members.drop_nulls("code").join(reports, "code", "left")
        return known.select("GROUP", "KIND", MEMBER=names.gather(known["code"]), REPORTS=pl.col("REPORTS").fill_null(0))

    parts = [
        named(of_products, products["PRODUCT"], Table.PRODUCT_CASES, "product"),
        named(of_events, run.codes.events["EVENT"], Table.EVENT_CASES, "event"),
    ]
    return pl.concat(parts).sort("KIND", "GROUP", -pl.col("REPORTS"), "MEMBER")
