"""Real VAERS releases against published counts and other programs' results."""

import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import vaersmine
from tests.support.commands import QUICK
from tests.support.real_data import DRYVAX, EMPIRICA_PRIOR, OPENEBGM_PRIOR, ROTASHIELD, SLOTS, read_kind, write_shuffled
from tests.support.results import without_built_in
from vaersmine.methods import two_by_two
from vaersmine.methods.mgps import posterior

NO_RGPS = {"score.methods": ["mgps", "prr"]}


def pair(table, names, subset="all"):
    return table.filter(SUBSET=subset, **names).row(0, named=True)


@pytest.fixture
def rerun_2014(shared, run_2014, tmp_path):
    def rerun(overrides):
        shutil.copytree(run_2014.path, tmp_path / "run")
        return vaersmine.run(shared / "vaers/release-2014", tmp_path / "run", overrides=QUICK | overrides)

    return rerun


@pytest.fixture
def run_2025(shared, tmp_path):
    return vaersmine.run(shared / "vaers/release-2025", tmp_path, overrides=QUICK)


@pytest.mark.parametrize(
    ("release", "totals", "only_follow_ups"),
    [
        ("run_2025", (96_917, 99, 1_062, 16_672), 13),
        ("run_january", (2_946, 43, 1_827, 3_296), 0),
        ("run_covid", (128_953, 145, 6_376, 53_767), 0),
    ],
)
def test_totals_and_every_event_converges(shared, request, release, totals, only_follow_ups):
    run = request.getfixturevalue(release)
    scores, counted = without_built_in(run.scores), run.manifest.counted
    assert (counted.rows.counted, scores["PRODUCT"].n_unique(), scores["EVENT"].n_unique(), scores.height) == totals
    assert counted.cases_with_only_follow_ups == only_follow_ups
    assert scores["ERAM"].is_finite().all(ignore_nulls=False)


def test_totals_of_2014(run_2014):
    whole, rows = run_2014.manifest.counted.whole, run_2014.manifest.counted.rows
    assert (whole.reports, whole.products, whole.terms, whole.pairs) == (203_445, 147, 2_856, 45_747)
    assert (rows.read, rows.no_vaccine + rows.no_term) == (203_446, 1)
    assert run_2014.manifest.ingested.negative_ages == 11
    assert run_2014.scores["ERAM"].is_finite().all(ignore_nulls=False)


@pytest.mark.parametrize(
    ("names", "n", "e", "eb05", "eb05_year"),
    [(ROTASHIELD, 124, 1.745, 56.6, 6.7), (DRYVAX, 64, 7.531, 6.7, 2.7)],
)
def test_known_signals(run_2014, names, n, e, eb05, eb05_year):
    row = pair(run_2014.signals, names)
    assert (row["N"], row["E"]) == (n, approx(e, abs=5e-4))
    assert (row["EB05"], row["EB05_YEAR"]) == approx((eb05, eb05_year), abs=0.06)
    assert row["ER05"] > 2


def test_full_likelihood(run_2014):
    prior = run_2014.prior.row(0, named=True)
    assert (prior["SUBSET"], prior["MODEL"], prior["SOURCE"], prior["CELLS"]) == ("all", "EBGM", "fitted", 369_232)
    assert run_2014.prior.row(0)[2:7] == approx((0.279, 0.137, 2.666, 2.645, 0.0854), rel=0.01)
    signals = without_built_in(run_2014.signals)
    assert signals.height == 641
    assert (signals["EB05_YEAR"] <= 2).sum() == 387


@pytest.mark.parametrize(("likelihood", "cells", "bound"), [("full", 369_232, 155_198), ("truncated", 45_747, 93_488)])
def test_unsquashed_fit_reaches_the_optimum_and_squashing_moves_no_ebgm(rerun_2014, likelihood, cells, bound):
    exact = rerun_2014(NO_RGPS | {"fit.likelihood": likelihood, "fit.squash": False})
    prior, exact_scores = exact.prior.row(0, named=True), exact.scores
    assert prior["CELLS"] == prior["POINTS"] == cells
    assert prior["NEG_LOG_LIKELIHOOD"] <= bound
    # With the Q of the untruncated f, this pair's EB05 would collapse.
    assert pair(exact_scores, DRYVAX)["EB05"] > 6

    vaersmine.fit(exact.path, overrides={"fit.squash": True})
    squashed = vaersmine.score(exact.path)
    assert squashed.prior["POINTS"][0] < cells / 5
    assert ((squashed.scores["EBGM"] / exact_scores["EBGM"]) - 1).abs().max() < 0.01


def test_every_openebgm_pair(shared, rerun_2014):
    reference = pl.read_parquet(shared / "reference/openebgm-release-2014.parquet")
    scores = rerun_2014(NO_RGPS | {"fit.prior": OPENEBGM_PRIOR}).scores
    both = reference.join(scores, on=["PRODUCT", "EVENT"], suffix="_OURS")
    assert both.height == 45_747
    assert (both["N"] == both["N_OURS"]).all()
    np.testing.assert_allclose(both["E_OURS"], both["E"], rtol=1e-6)
    for column in ("EBGM", "EB05", "EB95"):
        np.testing.assert_allclose(both[f"{column}_OURS"], both[column], rtol=0, atol=1e-4)


def test_empirica_mgps_rows(shared):
    rows = pl.read_csv(shared / "reference/empirica-hlt-2021.csv").filter(pl.col("N") >= 1, pl.col("E") > 0.05)
    assert rows.height == 3_189
    ours = posterior.score(rows["N"].to_numpy(), rows["E"].to_numpy(), posterior.Prior(*EMPIRICA_PRIOR))
    for column in ("EBGM", "EB05", "EB95"):
        np.testing.assert_allclose(ours[column], rows[column], atol=0.002, rtol=0.0041)


def test_empirica_two_by_two_rows(shared):
    rows = pl.read_csv(shared / "reference/empirica-covid-2021.csv")
    comparison = two_by_two.compare(two_by_two.Cells(*(rows[f"PRR_{cell}"].to_numpy() * 1.0 for cell in "ABCD")))
    ours = two_by_two.prr_columns(comparison) | two_by_two.ror_columns(comparison)
    assert rows.height == 14
    for column in ("PRR", "PRR_CHISQ", "ROR", "ROR05"):
        np.testing.assert_allclose(ours[column], rows[column], atol=0.00051, rtol=0)


def test_year_columns_equal_a_run_with_year(run_2014, rerun_2014):
    with_year = rerun_2014(NO_RGPS | {"count.strata": ["year", "sex", "age"]}).scores
    for column in ("E", "EBGM", "EB05"):
        assert with_year[column].equals(run_2014.scores[f"{column}_YEAR"], check_names=False)
        assert with_year[column].equals(with_year[f"{column}_YEAR"], check_names=False)


def test_shuffled_terms_raise_almost_no_alert(shared, tmp_path):
    dump = write_shuffled(shared / "vaers/release-2014", tmp_path / "dump")
    scores = vaersmine.run(dump, tmp_path / "run", overrides=QUICK).scores
    assert scores.height > 45_000
    assert (scores["ER05"] > 2).mean() <= 0.0001
    assert (scores["EB05"] > 2).sum() == 0


def test_rotashield_first_signals_in_april_1999(shared, tmp_path):
    # Later reports cannot change an earlier period, so the years after 1999 are left out for speed.
    years = sorted((shared / "vaers/release-2014").glob("199*.zip"))
    by_month = {"count.over_time": "month", "count.over_time_from": date(1999, 1, 1)}
    run = vaersmine.run(years, tmp_path, overrides=QUICK | NO_RGPS | by_month)
    march, april = (pair(run.scores, ROTASHIELD, f"to {end}") for end in ("1999-03-31", "1999-04-30"))
    assert (march["N"], march["EB05"]) == (5, approx(1.5, abs=0.1))
    assert (april["N"], april["EB05"]) == (7, approx(3.4, abs=0.1))
    assert pair(run.signals, ROTASHIELD)["FIRST_SIGNAL"] == date(1999, 4, 30)


def test_diff_shows_how_vaers_rewrote_the_1990s(shared, tmp_path):
    old_zips = sorted((shared / "vaers/release-2014").glob("199*.zip"))
    new_zips = list((shared / "vaers/release-2025").glob("*.zip"))
    for name, zips in (("old", old_zips), ("new", new_zips)):
        vaersmine.run(zips, tmp_path / name, overrides=QUICK | NO_RGPS)
    changes = without_built_in(vaersmine.diff(tmp_path / "old", tmp_path / "new", all_pairs=True))

    def links(zips):
        vax, symptoms = (read_kind(zips, kind) for kind in ("VAX", "SYMPTOMS"))
        vax, symptoms = (t.filter(ORDER="1") if "ORDER" in t.columns else t for t in (vax, symptoms))
        terms = symptoms.unpivot(SLOTS, index="VAERS_ID", value_name="EVENT").drop_nulls()
        return vax.join(terms, on="VAERS_ID").select("VAERS_ID", PRODUCT="VAX_NAME", EVENT="EVENT").unique()

    old, new = links(old_zips), links(new_zips)
    weighed = [
        side.with_columns(sign=sign, in_both=pl.col("VAERS_ID").is_in(other["VAERS_ID"].implode()))
        for side, other, sign in ((old, new, -1), (new, old, 1))
    ]
    sign, in_both = pl.col("sign"), pl.col("in_both")
    expected = (
        pl.concat(weighed)
        .group_by("PRODUCT", "EVENT")
        .agg(
            N_ADDED=sign.filter(~in_both, sign > 0).sum(),
            N_DELETED=sign.filter(~in_both, sign < 0).sum(),
            N_RECODED=sign.filter(in_both).sum(),
        )
    )
    assert_frame_equal(changes.select(expected.columns), expected, check_row_order=False, check_dtypes=False)
    assert (
        changes.select(pl.sum_horizontal("N_OLD", "N_ADDED", "N_DELETED", "N_RECODED")).to_series() == changes["N_NEW"]
    ).all()
    row = pair(changes, ROTASHIELD)
    assert (row["N_OLD"], row["N_NEW"]) == (112, 34)
    assert row["N_RECODED"] < -(112 - 34) / 2
