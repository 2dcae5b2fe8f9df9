"""A condition as a tree of typed parts, and their values over some rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from vaersmine.sql.operations import Operation
from vaersmine.sql.values import DTYPES, Kind, Values


@dataclass(frozen=True)
class Column:
    kind: Kind
    name: str


@dataclass(frozen=True)
class Constant:
    kind: Kind
    value: Any


@dataclass(frozen=True)
class Call:
    kind: Kind
    operation: Operation
    operands: tuple["Part", ...]


Part = Column | Constant | Call


def walk(part: Part) -> Iterator[Part]:
    yield part
    for operand in part.operands if isinstance(part, Call) else ():
        yield from walk(operand)


def columns_of(part: Part) -> list[Column]:
    return list(dict.fromkeys(one for one in walk(part) if isinstance(one, Column)))


def read_columns(columns: list[Column], rows: pl.DataFrame) -> dict[str, Values]:
    return {column.name: Values.of_column(rows[column.name], column.kind) for column in columns}


def compute(part: Part, columns: Mapping[str, Values]) -> Values:
    match part:
        case Column(name=name):
            return columns[name]
        case Constant(kind, value):
            return Values(pl.Series([value], dtype=DTYPES[kind]))
        case Call(kind, operation, operands):
            return Values.of(operation.apply(*(compute(one, columns) for one in operands)).cast(DTYPES[kind]))
