"""The SQL in the settings, parsed against the columns that it may name."""

import polars as pl

from vaersmine.columns import SCORE_TYPES, score_columns
from vaersmine.fields import REPORT_FIELDS, kinds_of, schema_of
from vaersmine.settings import Settings
from vaersmine.sql import Condition, parse_condition
from vaersmine.sql_parser import Schema

SCORE_SCHEMA = pl.Schema(SCORE_TYPES)


def field_conditions(settings: Settings, stored: Schema | None = None) -> tuple[Condition | None, dict[str, Condition]]:
    """reports.where, and the named subsets. Where only the input says which fields there are, they need `stored`."""
    if stored is None and settings.ingest.table is not None:
        return None, {}
    fields = stored or schema_of(kinds_of(REPORT_FIELDS))
    where, subsets = settings.reports.where, settings.count.subsets
    return (
        parse_condition(where, fields, "reports.where") if where else None,
        {name: parse_condition(sql, fields, f"count.subsets.{name}") for name, sql in subsets.items()},
    )


def score_conditions(settings: Settings, columns: Schema | None = None) -> tuple[Condition, dict[str, Condition]]:
    """report.rule, and the watch lists, on these columns, or else on those that the settings lead one to expect."""
    schema, watch = columns or _score_schema(settings), settings.report.watch
    return (
        parse_condition(settings.report.rule, schema, "report.rule"),
        {name: parse_condition(sql, schema, f"report.watch.{name}") for name, sql in watch.items()},
    )


def _score_schema(settings: Settings) -> Schema:
    available = [*settings.score.methods, *(["meddra"] if settings.ingest.meddra else [])]
    return {name: SCORE_SCHEMA[name] for name in score_columns(available)}
