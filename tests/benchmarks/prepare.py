"""The preparations that need Polars.

They run as a process of their own, because a child's peak memory is never reported below its parent's.
"""

import io
import json
from pathlib import Path

import polars as pl
import typer
import xlsxwriter

from tests.generators.large_dictionary import write_large_dictionary
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.outputs.workbook import list_sheets, make_workbook
from vaersmine.rundir.current_result import read_current

app = typer.Typer(add_completion=False)


@app.command()
def dictionary(dump: Path, folder: Path) -> None:
    """Write a dictionary of real size that covers the terms of the dump."""
    rows = pl.scan_csv(sorted(dump.glob("*VAERSSYMPTOMS.csv")), infer_schema=False, encoding="utf8-lossy")
    terms = rows.select(r"^SYMPTOM\d$").unpivot().select("value").drop_nulls().unique().collect()
    write_large_dictionary(folder, terms["value"])


@app.command()
def pairs(run: Path, output: Path) -> None:
    """Write the options that name the signal of median N, and the pairs of largest N and nearest two sizes."""
    signals, scores = _by_count(run / "signals.parquet"), _by_count(run / "scores.parquet")
    if signals.is_empty():
        raise SystemExit("The dump has no signal to look up. Use a larger one.")
    chosen = {"typical": signals.row(signals.height // 2), "largest": scores.row(-1)}
    for name, cases in (("few", 1_000), ("many", 100_000)):
        chosen[name] = scores.row((scores["N"].cast(pl.Int64) - cases).abs().arg_min())
    options = {name: ["--product", product, "--event", event] for name, (product, event, _) in chosen.items()}
    output.write_text(json.dumps(options))


@app.command()
def workbook(run: Path, plain: bool = False) -> None:
    """Make the run's workbook again, or its lists with every cell written by XlsxWriter."""
    lists = read_current(run, "report", SignalLists.read)
    if not plain:
        make_workbook(lists)
        return
    with xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True, "nan_inf_to_errors": True}) as book:
        for sheet in list_sheets(lists):
            sheet.rows.write_excel(book)


def _by_count(path: Path) -> pl.DataFrame:
    plain = pl.scan_parquet(path).filter(SUBSET="all", PRODUCT_KIND="product", EVENT_KIND="PT")
    return plain.sort("N", "PRODUCT", "EVENT").select("PRODUCT", "EVENT", "N").collect()


if __name__ == "__main__":
    app()
