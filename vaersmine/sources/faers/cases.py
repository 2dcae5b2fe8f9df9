"""From the rows of all quarters to one report for each case: its latest version, unless it was deleted."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.names import usual_spellings
from vaersmine.phrases import counted, listed
from vaersmine.sources.faers.files import DELETED
from vaersmine.sources.source import CaseTable
from vaersmine.sources.timing import MAX_ONSET_DAYS, age_in_years

_OUTCOMES = {"died": "DE", "l_threat": "LT", "hospital": "HO", "disable": "DS", "birth_defect": "CA"}
_OF_A_DRUG = ["report", "drug_seq"]


def to_case_table(files: Mapping[str, pl.LazyFrame], roles: Sequence[str]) -> CaseTable:
    broken = {
        kind: rows.select("broken").drop_nulls().collect().to_series().to_list() for kind, rows in sorted(files.items())
    }
    tables = {kind: rows.filter(pl.col("broken").is_null()).drop("broken") for kind, rows in files.items()}
    versions = tables["DEMO"].collect()
    latest, left_out, repeated = _latest_versions(versions, tables.get(DELETED))
    if latest.is_empty():
        raise VaersmineError("The tables of FAERS hold no case that has not been deleted.")
    report_of = latest.select("primaryid").with_row_index("report").cast({"report": pl.Int32}).lazy()
    own = {
        kind: rows.join(report_of, "primaryid").drop("primaryid")
        for kind, rows in tables.items()
        if kind not in ("DEMO", DELETED)
    }

    reports = _report_fields(latest, own.get("OUTC"))
    products, drugs = _drugs(own, roles, reports["onset"])
    if "start" in drugs:
        first_start = drugs.filter(role="PS").group_by("report").agg(vaccinated=pl.min("start"))
        reports = (
            reports.with_row_index("report")
            .cast({"report": pl.Int32})
            .join(first_start, "report", "left", maintain_order="left")
            .drop("report")
        )
    partial = {
        name: latest.select((pl.col(name).is_not_null() & _day(name).is_null()).sum()).item()
        for name in ("fda_dt", "event_dt")
    }
    if "THER" in own:
        partial["start_dt"] = _count(own["THER"].filter(pl.col("start_dt").is_not_null(), _day("start_dt").is_null()))
    every_broken = [row for rows in broken.values() for row in rows]
    return CaseTable(
        reports,
        products,
        drugs.drop("start", strict=False),
        own["REAC"].select("report", term="pt").drop_nulls().collect(engine="streaming"),
        repeated_rows=repeated,
        left_out=left_out | {"broken": len(broken["DEMO"])},
        notes=list(_notes(tables, own["DRUG"], versions, roles)),
        unreadable_cells={name: count for name, count in partial.items() if count},
        warnings=[f"Broken rows were left out, those of {listed(every_broken, 10)}."] if every_broken else [],
    )


def _day(name: str) -> pl.Expr:
    """A partial date is unknown."""
    text = pl.col(name).str.strip_chars()
    return pl.when(text.str.len_bytes() == 8).then(text).str.to_date("%Y%m%d", strict=False).alias(name)


def _count(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect(engine="streaming").item())


def _latest_versions(versions: pl.DataFrame, deleted: pl.LazyFrame | None) -> tuple[pl.DataFrame, dict[str, int], int]:
    """In order of case, with `received`. Also the numbers left out, and that of the rows that repeat another."""
    ordered = versions.with_columns(day=_day("fda_dt")).sort("caseid", "day", "primaryid", maintain_order=True)
    distinct = ordered.filter(pl.col("primaryid").is_last_distinct())
    first_days = distinct.group_by("caseid").agg(first_day=pl.min("day"))
    latest = distinct.filter(pl.col("caseid").ne_missing(pl.col("caseid").shift(-1))).join(
        first_days, "caseid", maintain_order="left"
    )
    kept = latest if deleted is None else latest.join(deleted.collect(), "caseid", "anti", maintain_order="left")
    left_out = {"earlier_version": distinct.height - latest.height, "deleted": latest.height - kept.height}
    return (
        kept.with_columns(received=pl.coalesce(_day("init_fda_dt"), "first_day")),
        left_out,
        versions.height - distinct.height,
    )


def _report_fields(latest: pl.DataFrame, outcomes: pl.LazyFrame | None) -> pl.DataFrame:
    sex, delay = pl.col("sex").cast(pl.String), (pl.col("received") - _day("event_dt")).dt.total_days().cast(pl.Int32)
    fields = latest.select(
        VAERS_ID="caseid",
        ORDER=pl.lit(1, pl.Int32),
        age=age_in_years(
            pl.col("age").str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None), pl.col("age_cod")
        ),
        sex=pl.when(sex.is_in(["F", "M"])).then(sex).otherwise(pl.lit("U")).cast(pl.Categorical),
        received="received",
        onset=_day("event_dt"),
        delay_days=delay,
        country=pl.coalesce("occr_country", "reporter_country"),
        reporter="occp_cod",
    )
    if outcomes is None:
        return fields
    coded = outcomes.drop_nulls().collect()
    having = {"serious": coded} | {name: coded.filter(outc_cod=code) for name, code in _OUTCOMES.items()}
    return fields.with_columns(
        pl.repeat(False, fields.height, eager=True).scatter(rows["report"], True).alias(name)
        for name, rows in having.items()
    )


def _drugs(
    own: Mapping[str, pl.LazyFrame], roles: Sequence[str], onsets: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The products, and the rows of the reports' drugs that have these roles."""
    rows = own["DRUG"].filter(pl.col("role_cod").is_in(roles))
    rows = rows.select(
        *_OF_A_DRUG, typed=pl.coalesce("prod_ai", "drugname"), role="role_cod", vax_route="route", vax_lot="lot_num"
    )
    if "THER" in own:
        starts = own["THER"].select(*_OF_A_DRUG, start=_day("start_dt")).drop_nulls().group_by(_OF_A_DRUG).min()
        rows = rows.join(starts, _OF_A_DRUG, "left")
    if "INDI" in own:
        rows = rows.join(own["INDI"].select(*_OF_A_DRUG, indication="indi_pt"), _OF_A_DRUG, "left")
    drugs = rows.drop_nulls("typed").drop("drug_seq").collect(engine="streaming")
    if "start" in drugs:
        days = (onsets.gather(drugs["report"]) - drugs["start"]).dt.total_days()
        drugs = drugs.with_columns(
            days_from_start=days.set(~days.is_between(0, MAX_ONSET_DAYS).fill_null(False), None).cast(pl.Int32)
        )

    uses = drugs.group_by("typed").len().with_columns(name=pl.col("typed").cast(pl.String).str.to_uppercase())
    spellings = usual_spellings(dict(uses.group_by("name").agg(pl.sum("len")).iter_rows()))
    uses = uses.with_columns(pl.col("name").replace(spellings))
    codes = uses.select("typed", vaccine=pl.col("name").rank("dense").cast(pl.Int32) - 1)
    coded = drugs.join(codes, "typed")
    return uses.select("name").unique().sort("name"), coded.select(
        "report", "vaccine", pl.exclude("report", "vaccine", "typed")
    )


def _notes(
    tables: Mapping[str, pl.LazyFrame], drugs: pl.LazyFrame, versions: pl.DataFrame, roles: Sequence[str]
) -> Iterator[str]:
    ids = versions.lazy().select("primaryid")
    orphans = {
        kind: _count(rows.select("primaryid").join(ids, "primaryid", "anti"))
        for kind, rows in sorted(tables.items())
        if kind not in ("DEMO", DELETED)
    }
    if counts := [f"{count:,} of {kind}" for kind, count in orphans.items() if count]:
        yield f"Rows whose report has no DEMO row were left out: {listed(counts)}."
    has_role = pl.col("role_cod").is_in(roles).fill_null(False)
    if others := _count(drugs.filter(~has_role)):
        yield (
            f"Left out, as their role is not among {listed(roles)} (ingest.faers.roles): "
            f"{counted(others, 'row')} of drugs."
        )
    if typed := _count(drugs.filter(has_role, pl.col("prod_ai").is_null())):
        yield (
            f"Drugs that go by their names as typed, for lack of ingredients: {counted(typed, 'row')}. Quarters before "
            "2014Q3 have only such names, so one drug may there be several products."
        )
