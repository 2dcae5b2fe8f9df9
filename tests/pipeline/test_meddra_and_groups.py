import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import vaersmine
from tests.support.commands import QUICK
from tests.support.dictionary import MEMBERS, events_of, reports_today_and_as_coded, write_dictionary
from tests.support.dumps import Report, write_dump
from tests.support.recount import by_pair, recount
from vaersmine import VaersmineError
from vaersmine.columns import EVENT_KINDS, KEYS

TODAY, AS_CODED = reports_today_and_as_coded(1200)
TWO = {"VAX0 M0", "VAX1 M3"}
EVERY_KIND = {
    "count.levels": ["PT", "SMQ", "HLT", "HLGT", "SOC"],
    "groups.events": {"Mine": sorted(MEMBERS["group"]["Mine"])},
    "groups.products": {"Two": sorted(TWO)},
    "count.subsets": {"women": "sex = 'F'"},
}


@pytest.fixture
def dictionary(tmp_path):
    return write_dictionary(tmp_path / "MedAscii")


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every-kind")
    overrides = QUICK | EVERY_KIND | {"ingest.meddra": write_dictionary(folder / "MedAscii")}
    run = vaersmine.run(write_dump(folder / "dump", AS_CODED), folder / "run", overrides=overrides)
    for needless in ("MedAscii", "dump"):
        shutil.rmtree(folder / needless)
    return run


@pytest.mark.parametrize("subset", ["all", "women"])
@pytest.mark.parametrize("kind", [kind for kind in EVENT_KINDS if kind != "topic"])
def test_counts_and_cases_of_every_kind_equal_a_recount(every_kind, kind, subset):
    expected = recount(
        [report for report in TODAY if subset == "all" or report.sex == "F"],
        products_of=lambda report: report.products + ["Two"] * bool(TWO & set(report.products)),
        events_of=lambda report: events_of(report, kind),
    )
    rows = by_pair(every_kind.scores, EVENT_KIND=kind, SUBSET=subset)
    assert {pair: row["N"] for pair, row in rows.items()} == {pair: row["N"] for pair, row in expected.items()}
    assert {pair: row["E"] for pair, row in rows.items()} == approx({pair: row["E"] for pair, row in expected.items()})
    assert all(row["EB05"] and row["ER05"] and row["PRR"] and row["IC025"] for row in rows.values())
    for product, event in (min(expected), max(expected)):
        found = vaersmine.cases(every_kind.path, product=product, event=event, kind=kind, subset=subset)
        assert found["VAERS_ID"].to_list() == sorted(expected[product, event]["ids"])


def test_the_primary_path_the_version_and_what_did_not_map(every_kind):
    paths = every_kind.scores.filter(EVENT_KIND="PT").select("EVENT", "HLT", "HLGT", "SOC").unique().sort("EVENT")
    assert paths.row(13) == ("Term 13", "High 6", "Higher 3", "Organ 1")
    assert paths.row(25) == ("Term 25", None, None, None)
    meddra = every_kind.manifest.ingested.meddra
    assert (meddra.version, meddra.unmapped_terms) == ("99.1", [f"Term {i}" for i in range(20, 30)])
    assert any('The algorithm of "Garbled" cannot be read' in note for note in every_kind.manifest.notes())


@pytest.mark.parametrize(
    "fewer", [{"count__levels": ["PT"]}, {"count__levels": ["SOC"]}, {"groups__events": EVERY_KIND["groups.events"]}]
)
def test_adding_groups_and_levels_changes_no_other_row(analyse, every_kind, dictionary, fewer):
    scores = analyse(AS_CODED, ingest__meddra=dictionary, **fewer).scores
    assert 0 < scores.height < every_kind.scores.height
    same_rows = every_kind.scores.join(scores, on=KEYS, how="semi", maintain_order="left")
    assert_frame_equal(same_rows, scores, check_exact=True)


def test_a_zip_with_capital_names_reads_the_same(analyse, dictionary, tmp_path):
    expected = analyse(AS_CODED[:200], ingest__meddra=dictionary).scores
    for file in list(dictionary.iterdir()):
        file.rename(file.with_name(file.name.upper()))
    archive = shutil.make_archive(tmp_path / "release", "zip", tmp_path, "MedAscii")
    assert_frame_equal(analyse(AS_CODED[:200], ingest__meddra=archive).scores, expected)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("pt.asc", "1002$Term 02$$", "1002$Term 02", r"pt\.asc, line 3: it has 10 fields"),
        ("pt.asc", "1002$", "x$", r"pt\.asc, line 3: field 1 should be a number"),
        ("llt.asc", "Old name$1003", "Old name$7", r"llt\.asc, line 21: the code 7 is not in pt\.asc"),
        ("mdhier.asc", "$N$", "$Y$", r"mdhier\.asc, line 2: .* second primary path"),
        ("smq_content.asc", "2000$1001$4$2", "2000$1001$4$9", r"smq_content\.asc, line 2: field 4 should be 1 or 2"),
        ("smq_content.asc", "2000$1001$4$2", "2000$2004$0$0", r"smq_content\.asc, line \d+: .* contains itself"),
        ("smq_list.asc", "$A$N$", "$?$N$", r"smq_list\.asc, line 1: field 8"),
    ],
)
def test_a_broken_dictionary_is_refused_with_file_and_line(analyse, dictionary, name, old, new, message):
    (dictionary / name).write_bytes((dictionary / name).read_bytes().replace(old.encode(), new.encode(), 1))
    with pytest.raises(VaersmineError, match=message):
        analyse(AS_CODED[:20], ingest__meddra=dictionary)


def test_a_missing_or_empty_file_is_named(analyse, dictionary):
    (dictionary / "llt.asc").write_bytes(b"")
    with pytest.raises(VaersmineError, match=r"llt\.asc is empty"):
        analyse(AS_CODED[:20], ingest__meddra=dictionary)
    (dictionary / "llt.asc").unlink()
    with pytest.raises(VaersmineError, match=r"lacks llt\.asc"):
        analyse(AS_CODED[:20], ingest__meddra=dictionary)


def test_without_a_dictionary(analyse):
    assert any("SMQs were skipped" in note for note in analyse(TODAY[:20]).manifest.notes())
    with pytest.raises(VaersmineError, match="HLT, which needs a MedDRA dictionary"):
        analyse(TODAY[:20], count__levels=["PT", "HLT"])


def test_synonyms_rename_through_chains_and_count_a_report_once(analyse):
    reports = [
        Report(1, ["A X"], ["Fit", "Seizure"]),
        Report(2, ["A X"], ["Convulsion"]),
        Report(3, ["A X"], ["Seizure"]),
    ]
    scores = analyse(reports, ingest__synonyms={"fit": "Convulsion", "CONVULSION": "seizure"}).scores
    assert scores.select("EVENT", "N").rows() == [("Seizure", 3), ("Seizures (topic)", 3)]
    with pytest.raises(VaersmineError, match="back to it"):
        analyse(reports, ingest__synonyms={"Fit": "Seizure", "Seizure": "Fit"})


def test_a_group_may_share_its_name_with_a_term_but_not_with_a_product(analyse):
    scores = analyse(TODAY[:100], groups__events={"Term 00": ["Term 00", "Term 01"]}).scores
    assert set(scores.filter(pl.col("EVENT") == "Term 00")["EVENT_KIND"]) == {"PT", "group"}
    with pytest.raises(VaersmineError, match="is the name of a product"):
        analyse(TODAY[:100], groups__products={"vax0 m0": ["VAX0 M1"]})
