"""Every entry of the table of operations, held to DuckDB on seeded random expressions with nulls."""

import random
import re
from datetime import date

import duckdb
import polars as pl
import pytest
from polars.testing import assert_series_equal

from vaersmine import VaersmineError
from vaersmine.sql import parse_condition
from vaersmine.sql_operations import OPERATIONS, Call, columns_of, compute, read_columns
from vaersmine.sql_parser import bind, read_tree

TEXTS = [
    "Rash",
    "rash",
    "RASH ",
    "a%b",
    "a_b",
    "axb",
    "A!b",
    "a\\b",
    "Barré",
    "two  words",
    "line\nbreak",
    "",
    "Zoster",
]
DAYS = [date(2020, 2, 29), date(2020, 12, 31), date(2021, 1, 3), date(2021, 1, 31), date(1999, 7, 4)]
POOLS = {
    "x": [0.0, -0.0, 0.5, 1.0, 1.5, 2.5, -2.5, -0.125, 0.285, 2.675, 8.0, 49.0, 1000.0, 1250.0, -7.5],
    "y": [0.0, 1.0, 2.0, 0.1, -3.0, 49.0, 10.0],
    "i": [0, 1, 2, -7, 3, 2_000_000_000],
    "s": TEXTS,
    "t": TEXTS,
    "d": DAYS,
    "e": DAYS,
    "p": [True, False],
    "q": [True, False],
}
ROWS = pl.DataFrame(
    {name: random.Random(name).choices([*pool, None], k=300) for name, pool in POOLS.items()},
    schema_overrides={"i": pl.Int32},
)
# In a form, N is a number, T text, D a date and F a flag. A and B are any type. The rest are written out.
COLUMNS = {"N": "xyi", "T": "st", "D": "de", "F": "pq"}
WRITTEN = {
    "N": ["0", "1", "2", "0.5", "49", "1e3"],
    "T": ["'rash'", "'A_B'", "'Two words'", "'b'"],
    "D": ["DATE '2021-01-03'", "DATE '2020-02-29'"],
    "F": ["TRUE", "FALSE"],
    "like": ["'%ash'", "'R%'", "'a_b'", "'a!%b'", "'a!_%'", "'%!!%'", r"'a\_'", "'%'", "'%É'", "'line_%'", "'a.b'"],
    "regex": ["'as'", "'^R'", "'a.b$'", "'[%_]|oster'", r"'o\s+w'", "'^(ra|zo)s'"],
    "whole": ["-2", "-1", "0", "1", "2", "3"],
    "place": ["1", "2", "9"],
    "span": [f"INTERVAL '{span}'" for span in ("3 days", "2 weeks", "1 month", "1 year")],
}
# The documented differences: text is compared by `key`, and `finite` makes a result without a value unknown.
MACROS = r"""
CREATE MACRO key(v VARCHAR) AS trim(regexp_replace(lower(v), '\s+', ' ', 'g')),
    (v DOUBLE) AS v, (v DATE) AS v, (v BOOLEAN) AS v;
CREATE MACRO finite(v) AS nullif(nullif(nullif(v, 'nan'::DOUBLE), 'inf'::DOUBLE), '-inf'::DOUBLE);
"""
SIGNS = ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
OF_A_NUMBER = ("+", "-", "ABS", "SIGN", "ROUND", "FLOOR", "CEIL", "TRUNC", "SQRT", "EXP", "LN", "LOG2", "LOG10")
DATE_PARTS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DOW", "DOY")
# The result's type, the operands' types, the form, and where it differs DuckDB's form.
FORMS = [
    ("F", "F F F", "{0} AND {1} AND {2}"),
    ("F", "F F F", "{0} OR {1} OR {2}"),
    ("F", "F", "NOT {0}"),
    *(("F", "A", f"{{0}} IS {test}") for test in ("NULL", "NOT NULL")),
    *(("F", "F", f"{{0}} IS {test}") for test in ("TRUE", "FALSE", "NOT TRUE")),
    *(("F", "A A", f"{{0}} {sign} {{1}}", f"key({{0}}) {sign} key({{1}})") for sign in SIGNS),
    ("F", "A A A", "{0} BETWEEN {1} AND {2}", "key({0}) BETWEEN key({1}) AND key({2})"),
    ("F", "A A A", "{0} IN ({1}, {2})", "key({0}) IN (key({1}), key({2}))"),
    ("F", "T", "{0} NOT IN ('RASH', 'a%B')", "key({0}) NOT IN ('rash', 'a%b')"),
    ("F", "N", "{0} IN (0, 1, 2.5)"),
    *(
        ("F", "T like", f"{{0}} {like} {{1}}{escape}")
        for like in ("LIKE", "ILIKE", "NOT LIKE")
        for escape in ("", " ESCAPE '!'")
    ),
    ("F", "T regex", "{0} ~ {1}", "regexp_matches({0}, {1})"),
    ("F", "T regex", "{0} !~ {1}", "NOT regexp_matches({0}, {1})"),
    ("F", "T regex", "{0} ~* {1}", "regexp_matches({0}, {1}, 'i')"),
    ("A", "F A F A A", "CASE WHEN {0} THEN {1} WHEN {2} THEN {3} ELSE {4} END"),
    ("A", "F A", "CASE WHEN {0} THEN {1} END"),
    ("A", "F A", "IF({0}, NULL, {1})"),
    (
        "A",
        "B B A B A",
        "CASE {0} WHEN {1} THEN {2} WHEN {3} THEN {4} END",
        "CASE key({0}) WHEN key({1}) THEN {2} WHEN key({3}) THEN {4} END",
    ),
    ("A", "A A A", "COALESCE({0}, {1}, {2})"),
    ("A", "A A", "NULLIF({0}, {1})", "CASE WHEN key({0}) = key({1}) THEN NULL ELSE {0} END"),
    *((kind, f"{kind} " * 3, f"{name}({{0}}, {{1}}, {{2}})") for name in ("GREATEST", "LEAST") for kind in "ND"),
    ("T", "T T", "GREATEST({0}, {1})", "IF(key({0}) IS NOT DISTINCT FROM greatest(key({0}), key({1})), {0}, {1})"),
    *(("N", "N N", f"{{0}} {sign} {{1}}") for sign in "+-*/%"),
    ("N", "N N", "POWER({0}, {1})"),
    *(("N", "N", f"{name}({{0}})") for name in OF_A_NUMBER),
    ("N", "N whole", "ROUND({0}, {1})"),
    ("N", "N", "CAST({0} AS DOUBLE)"),
    ("N", "F", "CAST({0} AS INTEGER)"),
    ("D", "D", "CAST({0} AS DATE)"),
    *(("T", kind, "CAST({0} AS VARCHAR)") for kind in "TD"),
    ("T", "", "CAST(i AS TEXT)"),
    ("T", "", "CAST(y AS TEXT)", r"regexp_replace(CAST(y AS TEXT), '\.0$', '')"),
    *(("T", "T", f"{name}({{0}})") for name in ("LOWER", "UPPER", "TRIM")),
    ("N", "T", "LENGTH({0})"),
    *(("T", "T whole", f"{name}({{0}}, {{1}})") for name in ("LEFT", "RIGHT")),
    ("T", "T place", "SUBSTR({0}, {1})"),
    ("T", "T place place", "SUBSTRING({0} FROM {1} FOR {2})"),
    *(("N", "D", f"EXTRACT({part} FROM {{0}})") for part in DATE_PARTS),
    *(("N", "D", f"{part}({{0}})") for part in DATE_PARTS[:5]),
    ("N", "D D", "{0} - {1}"),
    *(("D", "D span", f"{{0}} {sign} {{1}}", f"CAST({{0}} {sign} {{1}} AS DATE)") for sign in "+-"),
]


def fill(form, kind, draw, depth):
    """One random use of the form, as ours and as DuckDB's SQL."""
    _, operand_kinds, ours, *theirs = form
    chosen = {"A": kind if form[0] == "A" else draw.choice("NTDF"), "B": draw.choice("NTDF")}
    operands = [operand(chosen.get(one, one), draw, depth) for one in operand_kinds.split()]
    theirs = (theirs[0] if theirs else ours).format(*(pair[1] for pair in operands))
    theirs = f"finite(CAST({theirs} AS DOUBLE))" if kind == "N" else f"({theirs})"
    return f"({ours.format(*(pair[0] for pair in operands))})", theirs


def operand(kind, draw, depth):
    if kind in COLUMNS and depth and draw.random() < 0.6:
        return fill(draw.choice([form for form in FORMS if form[0] in (kind, "A")]), kind, draw, depth - 1)
    leaf = draw.choice(COLUMNS[kind] if kind in COLUMNS and draw.random() < 0.75 else WRITTEN[kind])
    return leaf, f"CAST({leaf} AS DOUBLE)" if kind == "N" else leaf


def samples(form):
    draw = random.Random(form[2])
    return [fill(form, draw.choice("NTDF") if form[0] == "A" else form[0], draw, depth) for depth in [0] * 8 + [2] * 4]


@pytest.fixture(scope="module")
def duck():
    connection = duckdb.connect(config={"threads": 1})
    connection.register("source", ROWS.to_arrow())
    connection.execute(f"CREATE TABLE rows AS FROM source; {MACROS}")
    return lambda sql: [value for (value,) in connection.execute(f"SELECT {sql} FROM rows").fetchall()]


def test_every_operation_is_held_to_duckdb():
    parts = [bind(read_tree(ours), ROWS.schema) for form in FORMS for ours, _ in samples(form)[:8]]
    tested = {part.operation for part in parts if isinstance(part, Call)}
    assert [(one.name, one.takes) for one in OPERATIONS if one not in tested] == []


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form[2])
def test_an_operation_gives_what_duckdb_gives(form, duck):
    for ours, theirs in samples(form):
        part = bind(read_tree(ours), ROWS.schema)
        got = ROWS.with_columns(got=compute(part, read_columns(columns_of(part), ROWS)).exact)["got"]
        assert_series_equal(got.alias(ours), pl.Series(ours, duck(theirs), got.dtype), rel_tol=1e-13, abs_tol=0)


def test_operators_bind_as_in_duckdb(duck):
    """Without brackets, and the very same text for both."""
    draw = random.Random(1)

    def number():
        signs = draw.choices(["+", "-", "*", "* -", "/ 4 *", "% 3 +"], k=draw.randrange(3))
        return " ".join(f"{draw.choice('xy')} {sign}" for sign in signs) + f" {draw.choice('xy2')}"

    def test():
        forms = ["{} > {}", "{} = {}", "{} NOT BETWEEN {} AND {}", "{} IS DISTINCT FROM {}", "{} IN ({}, {})", "p"]
        forms += ["{} IS NOT NULL", "{} < {} IS NOT TRUE", "s NOT LIKE 'a%'", "q IS NOT DISTINCT FROM p"]
        return draw.choice(["", "NOT "]) + draw.choice(forms).format(number(), number(), number())

    for _ in range(100):
        sql = " ".join([test(), draw.choice(["AND", "OR"]), test(), draw.choice(["AND", "OR"]), test()])
        assert parse_condition(sql, ROWS.schema, "where").evaluate(ROWS).to_list() == duck(sql), sql


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("LOG(x) > 1", "LOG"),
        ("LOG(3, x) > 1", "LOG"),
        ("x ^ 2 > 1", "^"),
        ("sin(x) > 0", "SIN"),
        ("nonesuch(x) > 0", "NONESUCH"),
        ("strpos(s, 'a') > 0", "STRPOS"),
        ("ltrim(s) = 'a'", "LTRIM"),
        ("trim(s, 'a') = 'a'", "TRIM"),
        ("s SIMILAR TO 'a'", "SIMILAR TO"),
        ("x BETWEEN SYMMETRIC 2 AND 1", "SYMMETRIC"),
        ("x = ANY(ARRAY[1])", "ANY"),
        ("i & 1 = 1", "&"),
        ("CAST(x AS INT) = 1", "FLOOR"),
        ("CAST(x AS DECIMAL(3, 1)) = 1", "DECIMAL"),
        ("EXTRACT(century FROM d) = 21", "CENTURY"),
        ("EXTRACT(abs FROM x) = 21", "ABS"),
        ("d < current_date", "CURRENT_DATE"),
        ("regexp_like(s, 'a', 'i')", "~"),
        ("ROUND(x, y) = 1", "ROUND"),
        ("SUBSTR(s, 0, 2) = 'a'", "SUBSTRING"),
        ("s LIKE t", "LIKE"),
    ],
)
def test_the_rest_is_refused_by_name(sql, name):
    with pytest.raises(VaersmineError, match=f'^where ".*": .*{re.escape(name)}'):
        parse_condition(sql, ROWS.schema, "where")
