import zipfile
from datetime import date

import polars as pl
import pytest

import vaersmine
from tests.generators.faers import write_quarters
from tests.support.commands import QUICK, in_process
from tests.support.dumps import random_reports, write_dump
from tests.support.findings import findings_of, row_of
from tests.support.results import pair_counts, refusal

LEGACY = {
    "DEMO04Q1.TXT": "ISR$CASE$EVENT_DT$FDA_DT$AGE$AGE_COD$GNDR_COD$OCCP_COD\n"
    "11$1$200401$20040102$4$DEC$F$MD$\n12$2$$20040105$6$MON$UNK$$\n",
    "DRUG04Q1.TXT": "ISR$DRUG_SEQ$ROLE_COD$DRUGNAME$ROUTE$LOT_NUM\n"
    "11$1$PS$OLDNAME$$$\n12$1$PS$Alpha$$$\n99$1$PS$ORPHAN$$$\n",
    "REAC04Q1.TXT": "ISR$PT\n11$NAUSEA$\n12$CROHN^S DISEASE$\n",
    "OUTC04Q1.TXT": "ISR$OUTC_COD\n12$DE$\n",
}
TODAY = {
    "DEMO19Q1.txt": "primaryid$caseid$event_dt$init_fda_dt$fda_dt$age$age_cod$sex$occp_cod$occr_country\n"
    "102$1$20031225$$20190110$41$YR$F$MD$JP\n301$3$$20190201$20190201$$$M$CN$US\n401$4$$20190202$20190202$$$M$CN$US\n",
    "DRUG19Q1.txt": "\ufeffprimaryid$caseid$drug_seq$role_cod$drugname$prod_ai$route$lot_nbr\n"
    '102$1$1$PS$Brand "A$ALPHA$Oral$L1\n102$1$2$C$Other$GAMMA$$\n301$3$1$SS$Beta$$$\n301$3$2$PS$Stray $ sign$X$Y$Z\n'
    "401$4$1$PS$A$ALPHA$$\n",
    "REAC19Q1.txt": "primaryid$caseid$pt\n102$1$Crohn's disease\n301$3$Crohn's disease\n401$4$Rash\n",
    "OUTC19Q1.txt": "primaryid$caseid$outc_code\n102$1$OT\n",
    "../Deleted/ADR19Q1DeletedCases.txt": " \n4 \n",
}


def zipped(path, files):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"ascii/{name}".replace("ascii/../", ""), text)
    return path


@pytest.fixture
def quarters(tmp_path):
    zipped(tmp_path / "in/aers_ascii_2004q1.zip", LEGACY)
    return zipped(tmp_path / "in/faers_ascii_2019q1.zip", TODAY).parent


def test_versions_deletions_roles_units_and_broken_rows(quarters, tmp_path):
    run = vaersmine.run(quarters, tmp_path / "run", overrides=QUICK)
    assert pair_counts(run) == {("ALPHA", "Crohn's disease"): 2, ("BETA", "Crohn's disease"): 1}
    assert vaersmine.cases(run.path, columns="VAERS_ID,age,sex,received,serious,died,country,delay_days").rows() == [
        (1, 41, "F", date(2004, 1, 2), True, False, "JP", 8),
        (2, 0.5, "U", date(2004, 1, 5), True, True, None, None),
        (3, None, "M", date(2019, 2, 1), False, False, "US", None),
    ]
    rows = run.manifest.counted.rows
    assert (rows.read, rows.earlier_version, rows.deleted, rows.counted) == (5, 1, 1, 3)
    assert run.warnings == ['Broken rows were left out, those of "301" in DRUG19Q1.txt.']
    assert "no DEMO row were left out: 1 of DRUG" in " ".join(run.manifest.notes())
    wider = vaersmine.run(quarters, tmp_path / "run", overrides=QUICK | {"ingest.faers.roles": ["ps", "c"]})
    assert ("GAMMA", "Crohn's disease") in pair_counts(wider)


def test_what_is_refused(quarters, tmp_path):
    zipped(quarters / "faers_ascii_2019q1.zip", {name: text for name, text in TODAY.items() if "OUTC" not in name})
    assert "OUTC19Q1 of FAERS is missing" in refusal(vaersmine.run, quarters, tmp_path / "run")
    write_dump(quarters, random_reports(5))
    assert "is of VAERS, and other input is of FAERS" in refusal(vaersmine.run, quarters, tmp_path / "run")


def test_a_new_quarter_costs_only_its_own_parsing(quarters, tmp_path, monkeypatch):
    from vaersmine.sources.faers import files

    vaersmine.ingest(quarters / "aers_ascii_2004q1.zip", tmp_path / "run")
    parsed, parse = [], files._parse
    monkeypatch.setattr(files, "_parse", lambda file, kind: parsed.append(file.name) or parse(file, kind))
    assert vaersmine.ingest(quarters, tmp_path / "run").manifest.ingested.reports == 3
    assert sorted(parsed) == sorted(name for name in TODAY if "Deleted" not in name)


def test_onsets_count_from_the_pairs_own_drug_and_an_indication_is_a_doubt(tmp_path):
    tables = {
        "DEMO": ["primaryid$caseid$event_dt$fda_dt"],
        "DRUG": ["primaryid$drug_seq$role_cod$drugname"],
        "REAC": ["primaryid$pt"],
        "THER": ["primaryid$dsg_drug_seq$start_dt"],
        "INDI": ["primaryid$indi_drug_seq$indi_pt"],
    }
    for i in range(1, 901):
        event = "Hepatitis" if i <= 30 else "Gout" if 100 < i <= 130 else f"Term {i % 20}"
        second, first = "BETA" if i <= 100 else "GAMMA" if i <= 200 else "DELTA", f"FIRST {i % 7}"
        tables["DEMO"].append(f"{i}${i}$20200130$20200301")
        tables["DRUG"] += [f"{i}$1$PS${first}", f"{i}$2$SS${second}"]
        tables["REAC"].append(f"{i}${event}")
        tables["THER"] += [f"{i}$1$20200101", f"{i}$2$202001{23 if i <= 30 else 1 + i % 20:02}"]
        tables["INDI"] += [f"{i}$2$Gout"] * (second == "GAMMA")
    path = zipped(tmp_path / "q.zip", {f"{kind}20Q1.txt": "\n".join(rows) + "\n" for kind, rows in tables.items()})
    run = vaersmine.run(path, tmp_path / "run", overrides=QUICK)
    hepatitis = row_of(findings_of(run), ("BETA", "Hepatitis"))
    assert (hepatitis["STANDING"], hepatitis["ONSET_FROM"], hepatitis["ONSET_TO"]) == ("review", 7, 7)
    assert vaersmine.profile(run.path, product="BETA", event="Hepatitis")["onset"]["median"] == 7
    assert row_of(findings_of(run), ("GAMMA", "Gout"))["DOUBTS"] == "indication"


def test_generated_quarters_run_and_nothing_speaks_of_vaccines(tmp_path):
    done = in_process("run", write_quarters(tmp_path / "in", 2, reports=3000), "-d", tmp_path / "run")
    product = pl.read_parquet(tmp_path / "run/findings.parquet")["PRODUCT"][0]
    for command in ("findings", "brief", "profile", "scan", "compare", "cases", "tabulate"):
        done.stdout += in_process(
            command, "-d", tmp_path / "run", *["--product", product] * (command != "brief")
        ).stdout
    assert "superseded" in done.stdout
    assert "vaccin" not in done.stdout.lower()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("aers_ascii_2004q1", (100, 285, 110, 685, 13)), ("faers_ascii_2017q2", (100, 215, 103, 447, 10))],
)
def test_real_extracts(shared, tmp_path, name, expected):
    whole = vaersmine.run(shared / f"faers/{name}.zip", tmp_path).manifest.counted.whole
    assert (
        whole.reports,
        whole.terms,
        whole.products,
        whole.pairs,
        vaersmine.tabulate(tmp_path)["N_DIED"].item(),
    ) == expected
