"""Invented quarters of FAERS, of the published size and with its oddities.

python -m tests.generators.faers FOLDER QUARTERS
"""

import sys
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

INGREDIENTS, TERMS = 5000, 15_000
_FIRST_CASE = 10_000_000


def skewed(rng, size, kinds):
    """A few are common and most are rare, as drugs and terms are."""
    weights = 1 / (np.arange(kinds) + 10.0) ** 1.3
    return rng.choice(kinds, size, p=weights / weights.sum())


def as_dates(rng, days, partial=0.0, empty=0.0):
    text, chance = pl.Series(days).cast(pl.Int32).cast(pl.Date).dt.strftime("%Y%m%d"), pl.Series(rng.random(len(days)))
    return pl.select(
        pl.when(chance < partial).then(text.str.head(6)).when(chance >= partial + empty).then(text)
    ).to_series()


def quarter_tables(number, reports):
    """A tenth of the reports are later versions of the quarter before's cases."""
    rng, start = np.random.default_rng(number), (date(2019, 1, 1) - date(1970, 1, 1)).days + 91 * number
    is_later = (rng.random(reports) < 0.1) & (number > 0)
    case = _FIRST_CASE + (number - is_later) * reports + np.arange(reports)
    keys = pl.DataFrame({"primaryid": case * 10 + 1 + is_later, "caseid": case})
    received = start + rng.integers(91, size=reports)
    onset = received - 91 * is_later - rng.geometric(0.02, reports)
    unit = rng.choice(["YR", "DEC", "MON", "DY", ""], reports, p=[0.57, 0.01, 0.01, 0.01, 0.4])
    demo = keys.with_columns(
        event_dt=as_dates(rng, onset, 0.15, 0.4),
        init_fda_dt=as_dates(rng, received - 91 * is_later),
        fda_dt=as_dates(rng, received),
        age=pl.Series(rng.integers(1, np.where(unit == "DEC", 9, 95))).set(pl.Series(unit == ""), None),
        age_cod=unit,
        sex=rng.choice(["F", "M", "UNK", ""], reports, p=[0.5, 0.35, 0.01, 0.14]),
        occp_cod=rng.choice(["CN", "MD", "HP", "PH", "LW"], reports),
        reporter_country=rng.choice(["US", "CA", "GB", "JP"], reports, p=[0.7, 0.1, 0.1, 0.1]),
    )

    of_report = np.repeat(np.arange(reports), rng.geometric(1 / 4.5, reports))
    is_first, ingredient = np.r_[True, np.diff(of_report) > 0], skewed(rng, len(of_report), INGREDIENTS)
    name, chance = pl.format("INGREDIENT {}", pl.Series(ingredient)), pl.Series(rng.random(len(of_report)))
    drug = keys[of_report].with_columns(
        drug_seq=pl.int_range(1, pl.len() + 1).over("primaryid"),
        role_cod=np.where(
            is_first, "PS", rng.choice(["SS", "C", "I", "DN"], len(of_report), p=[0.38, 0.6, 0.015, 0.005])
        ),
        drugname=pl.format("Brand {}", pl.Series(ingredient)),
        prod_ai=pl.when(chance < 0.02)
        .then(None)
        .when(pl.Series(ingredient % 9 == 0))
        .then(name + "\\SALT")
        .otherwise(name),
        route=rng.choice(["Oral", "Unknown", "Subcutaneous", ""], len(of_report)),
        lot_num=pl.when(chance > 0.9).then(pl.Series(rng.integers(10**5, size=len(of_report)))),
    )
    started = as_dates(rng, onset[of_report] - rng.geometric(0.03, len(of_report)) + 1, 0.3)
    ther = drug.select(*keys.columns, dsg_drug_seq="drug_seq", start_dt=started).filter(rng.random(drug.height) < 0.35)
    given_for = pl.format("Term {}", pl.Series(ingredient * 3 % TERMS))
    indi = drug.select(*keys.columns, indi_drug_seq="drug_seq", indi_pt=given_for).filter(
        rng.random(drug.height) < 0.65
    )

    of_term = np.repeat(np.arange(reports), rng.geometric(1 / 3.2, reports))
    # A tenth of the terms go with the first drug: its indication, or one of its two reactions.
    own = (ingredient[is_first][of_term] * 3 + rng.integers(3, size=len(of_term))) % TERMS
    term = np.where(rng.random(len(of_term)) < 0.1, own, skewed(rng, len(of_term), TERMS))
    reac = keys[of_term].with_columns(pt=pl.format("Term {}", pl.Series(term)))
    outc = keys.with_columns(outc_cod=rng.choice(["OT", "HO", "DE", "LT"], reports, p=[0.55, 0.3, 0.12, 0.03]))
    tables = {
        "DEMO": demo,
        "DRUG": drug,
        "REAC": reac,
        "OUTC": outc.filter(rng.random(reports) < 0.55),
        "THER": ther,
        "INDI": indi,
    }
    return tables, case[::200] - reports


def write_quarters(folder, quarters, reports=400_000):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(quarters):
        year, quarter = 19 + number // 4, 1 + number % 4
        tables, deleted = quarter_tables(number, reports)
        with zipfile.ZipFile(
            folder / f"faers_ascii_20{year}q{quarter}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive:
            for kind, rows in tables.items():
                text = rows.write_csv(separator="$", quote_style="never", line_terminator="\r\n")
                stray = "1$1$1$C$A stray $ sign$X$Y$Z\r\n" if (kind, number) == ("DRUG", 0) else ""
                archive.writestr(f"ASCII/{kind}{year}Q{quarter}.txt", text + stray)
            archive.writestr(
                f"Deleted/DELETE{year}Q{quarter}.txt", " \r\n" + "".join(f"{case} \r\n" for case in deleted)
            )
    return folder


if __name__ == "__main__":
    write_quarters(Path(sys.argv[1]), int(sys.argv[2]))
