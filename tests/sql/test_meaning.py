"""Users' SQL means what it seems to, or is refused."""

from datetime import date

import polars as pl
import pytest

from vaersmine import VaersmineError
from vaersmine.sql import parse_condition

ROWS = pl.DataFrame(
    {
        "age": [1.0, 30.0, None],
        "sex": ["F", "M", "U"],
        "state": ["OH", "O'X", None],
        "received": [date(2020, 12, 31), date(2021, 1, 1), date(2021, 6, 1)],
        "vaccinated": [date(2020, 12, 1), date(2021, 1, 1), None],
        "year": [2020, 2021, 2021],
        "dose": [1, 2, 3],
        "serious": [True, False, False],
    },
    schema_overrides={"year": pl.Int32, "dose": pl.Int32},
)
T, F = True, False


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("received >= '2021-01-01'", [F, T, T]),
        ("'2021-01-01' > received", [T, F, F]),
        ("received BETWEEN '2021-01-01' AND '2021-03-01'", [F, T, F]),
        ("received IN ('2021-01-01', '2020-12-31')", [T, T, F]),
        ("received >= DATE '2021-01-01'", [F, T, T]),
        ("received > vaccinated", [T, F, None]),
        ("AGE >= 18 and not Serious", [F, T, None]),
        ("NOT age >= 18 OR sex = 'u'", [T, F, T]),
        ("age IS NULL", [F, F, T]),
        ("age IS NOT NULL AND serious", [T, F, F]),
        ("age NOT BETWEEN 2 AND 40", [T, F, None]),
        ("sex NOT IN ('f', 'M')", [F, F, T]),
        ("state = 'o''x'", [F, T, None]),
        ("state LIKE 'O_'", [T, F, None]),
        ("state NOT ILIKE 'oh%'", [F, T, None]),
        ("state ~ '^O[A-Z]'", [T, F, None]),
        ("EXTRACT(month FROM received) = 1", [F, T, F]),
        ("lower(state) LIKE 'oh'", [T, F, None]),
        ("CASE WHEN serious THEN age ELSE 99 END < 2", [T, F, F]),
        ("year * 2000000 * dose > 0", [T, T, T]),
        ("dose / 2 * 100 > 100", [F, F, T]),
        ("(1 + dose / 2) / 2 = 1.25", [F, F, T]),
        ("dose / 2 > 1", [F, F, T]),
        ("dose - 1 - 1 = 0", [F, T, F]),
        ("(dose > 1) = serious", [F, F, F]),
        ("serious = true", [T, F, F]),
        ("serious IS NOT TRUE", [F, T, T]),
        ("coalesce(age, 0) < 2", [T, F, T]),
        ("age\xa0>\xa02;", [F, T, None]),
        ("true", [T, T, T]),
        ("serious = 1", [T, F, F]),
        ("received - vaccinated < 30", [F, T, None]),
        ("coalesce(vaccinated, '2021-06-01') = received", [F, T, T]),
        ("state IS DISTINCT FROM 'oh'", [F, T, T]),
        ("NULLIF(state, 'oh') IS NULL", [T, F, T]),
        ("CASE state WHEN 'oh' THEN true ELSE false END", [T, F, F]),
        ("upper(state) = 'oh'", [T, F, None]),
        ("LOG2(dose) = 1", [F, T, F]),
        ("LOG10(dose * 1000) = 3", [T, F, F]),
        ("dose * 49 / 49 = dose", [T, T, T]),
        ("age / (dose - 1) > 0", [None, T, None]),
        ("NOT LN(dose - 2) > 0", [None, None, T]),
        ("ROUND(dose + 0.5) = dose + 1", [T, T, T]),
    ],
)
def test_conditions_that_work(sql, expected):
    condition = parse_condition(sql, ROWS.schema, "where")
    assert condition.evaluate(ROWS).to_list() == expected
    assert condition.keep(ROWS.lazy()).equals(ROWS.filter(pl.Series(expected)))
    assert [condition.evaluate(ROWS.head(n)).to_list() for n in (0, 1)] == [[], expected[:1]]


@pytest.mark.parametrize(
    ("sql", "cure"),
    [
        ("received >= 2021-01-01", "unquoted date"),
        ("received >= 01/02/2021", "unquoted date"),
        ("received >= 2021-01", "is a date"),
        ("received > 2020", "is a date"),
        ("received > -5", "is a date"),
        ("received >= year", "is a date"),
        ("coalesce(vaccinated, received) > 2020", "date"),
        ("received >= '01/02/2021'", "is a date"),
        ("received >= '2021-02-30'", "is a date"),
        ("age < INTERVAL '30 days'", "INTERVAL"),
        ("state ~ '('", "no regular expression: unclosed group"),
        ("state LIKE 'a!' ESCAPE '!'", "ESCAPE"),
        ("state IN ()", "list"),
        ("CASE sex WHEN 'female' THEN true END", '"F", "M", "U"'),
        ("(" * 500 + "serious" + ")" * 500, "nested too deeply"),
        ("18 <= age < 65", "chained"),
        ("age >= 18 < 65", "chained"),
        ("serious died", "AND or OR"),
        ("age > 3 AS x", "AND or OR"),
        ("sex = 'F' 'M'", "OR"),
        ("sex = 'F' || 'M'", "OR"),
        ("age > 3; age < 5", "AND or OR"),
        ("age > 3 LIMIT 1", "AND or OR"),
        ("age > 1,5", "AND or OR"),
        ("age >", "cannot be read"),
        ("year = 2020 OR 2021", "stands alone"),
        ("NOT age", "true or false"),
        ("dose AND serious", "true or false"),
        ("age = NULL", "IS NULL"),
        ("serious = 'Y'", "NOT serious"),
        ("year = '2021'", "Remove the quotes"),
        ("sex = 'female'", '"F", "M", "U"'),
        ("sex = F", "single quotes"),
        ('sex = "F"', "single quotes"),
        ("sex = ‘F’", "curly"),
        ("agee > 3", 'Nearest: "age"'),
        ("age", "not true or false"),
        ("age > avg(age)", "one row at a time"),
        ("age IN (SELECT 1)", "one row at a time"),
        ("__import__('os').system('true')", "where"),
    ],
)
def test_traps_are_refused_with_a_cure(sql, cure):
    with pytest.raises(VaersmineError, match=cure):
        parse_condition(sql, ROWS.schema, "where")


def test_a_thousand_alternatives_and_deep_calls():
    many = " OR ".join(f"age = {n}" for n in range(2, 1100))
    assert parse_condition(many, ROWS.schema, "where").evaluate(ROWS).to_list() == [F, T, None]
    # Each call uses its operand twice, which must not double the work.
    deep = "NULLIF(" * 25 + "age" + ", 1)" * 25
    assert parse_condition(f"{deep} > 0", ROWS.schema, "where").evaluate(ROWS).to_list() == [None, T, None]


def test_columns_of_any_name_and_type():
    rows = pl.DataFrame(
        {
            "Body Weight": [70.0, float("nan")],
            "Größe (m)": [1, 2],
            "Site": pl.Series(["Arm", None], dtype=pl.Categorical),
        }
    )
    condition = parse_condition("""("body weight" > 60 AND SITE = 'arm') OR "Größe (m)" > 2""", rows.schema, "where")
    assert set(condition.columns) == set(rows.columns)
    assert condition.evaluate(rows).to_list() == [T, None]
    assert condition.keep(rows.lazy()).height == 1


EVENTS = pl.DataFrame({"EVENT": ["Myocarditis", "Rash", "A group"], "SOC": ["Heart", "Skin", None], "N": [0, 1, 2]})


@pytest.mark.parametrize(
    "sql",
    [
        "EVENT = 'Myocarditsi'",
        "'Myocarditsi' <> EVENT",
        "EVENT IN ('rash', 'Myocarditsi')",
        "EVENT IS DISTINCT FROM 'Myocarditsi'",
        "CASE EVENT WHEN 'Myocarditsi' THEN true END",
        "EVENT LIKE '%carditsi%' OR EVENT LIKE 'R%'",
        "EVENT NOT ILIKE '%carditsi%'",
        "lower(EVENT) ~ 'carditsi$'",
        "EVENT LIKE 'myo%'",
    ],
)
def test_a_name_or_pattern_that_matches_nothing_is_reported(sql):
    (warning,) = parse_condition(sql, EVENTS.schema, "rule").unmatched(EVENTS)
    assert 'matches nothing. nearest: "myocarditis"' in warning.lower()


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SOC <> 'skin'", "could not judge 1 of the rows, where SOC is unknown"),
        ("1 / N > 0", "could not judge 1 of the rows, where it has no value"),
        ("SOC <> 'skin' AND N < 2", None),
        ("true", None),
    ],
)
def test_rows_that_cannot_be_judged_are_counted(sql, said):
    warnings = parse_condition(sql, EVENTS.schema, "rule").unjudged(EVENTS)
    assert [said in warning for warning in warnings] == ([True] if said else [])
