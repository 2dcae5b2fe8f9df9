import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.support.commands import in_process
from vaersmine.commands.terminal.console import out
from vaersmine.commands.terminal.tables import Format, show_table, stream_rows

NAMES = st.text("abc 漢", min_size=1, max_size=120)


@given(st.lists(st.tuples(NAMES, NAMES, NAMES), min_size=1, max_size=4), st.integers(0, 14))
def test_a_table_fits_and_loses_nothing(texts, figures):
    rows = pl.DataFrame(texts, ["PRODUCT", "EVENT", "WHY"], orient="row").with_row_index("N")
    rows = rows.select(
        pl.format("{}{}", "PRODUCT", "N").alias("PRODUCT"),
        "EVENT",
        *(pl.lit(777).alias(f"F{i}") for i in range(figures)),
    ).with_columns(rows["WHY"])
    out.width = 80
    with out.capture() as shown:
        show_table(rows, rows.columns)
    assert max(map(cell_len, shown.get().splitlines())) <= 80
    assert shown.get().count("777") == figures * rows.height
    for letter in "abc漢":
        assert shown.get().count(letter) == sum(text.count(letter) for row in texts for text in row)


def test_the_rest_of_a_long_name_does_not_read_as_a_row():
    out.width = 30
    with out.capture() as shown:
        show_table(pl.DataFrame({"EVENT": ["Product administered to another patient"], "N": [7]}), ["EVENT", "N"])
    assert shown.get().splitlines()[2:] == ["Product administered to      7", "  another patient"]


@pytest.mark.parametrize("sizes", [[0], [0, 2, 0, 1], [3]])
def test_batches_make_one_csv_or_json(capsysbinary, sizes):
    batches = [
        pl.DataFrame({"A": ["x], [y"] * size, "N": range(size)}, {"A": pl.String, "N": pl.Int64}) for size in sizes
    ]
    stream_rows(batches, Format.json)
    assert json.loads(capsysbinary.readouterr().out) == pl.concat(batches).to_dicts()
    stream_rows(batches, Format.csv)
    assert pl.read_csv(io.BytesIO(capsysbinary.readouterr().out), schema=batches[0].schema).equals(pl.concat(batches))


@pytest.mark.parametrize("command", ["query", "explain", "diff"])
def test_columns_are_those_asked_for_in_every_format(demo_run, command):
    pair = ["-d", demo_run.path, "--product", "quietvax", "--event", "fainting"]
    asked = [command, *([demo_run.path] * 2 if command == "diff" else pair), "--columns", "event_kind, Product"]
    assert in_process(*asked, "--format", "csv").stdout.startswith("EVENT_KIND,PRODUCT\n")
    assert in_process(*asked).stdout.split()[:2] == ["EVENT_KIND", "PRODUCT"]
    answer = json.loads(in_process(*asked, "--format", "json").stdout)
    assert list(answer if command == "explain" else answer[0]) == ["EVENT_KIND", "PRODUCT"]
