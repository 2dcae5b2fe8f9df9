"""Each function gives one table: its header, then its rows."""

import numpy as np
import polars as pl

import vaersmine
from tests.support import scenarios
from tests.support.analysis import run_on
from tests.support.commands import QUICK
from tests.support.plain_rgps import PlainRgps
from tests.support.real_data import EMPIRICA_PRIOR, OPENEBGM_PRIOR, write_shuffled
from tests.support.recount import by_pair
from tests.support.results import without_built_in
from tests.validation.controls import known_reactions, replay
from vaersmine.methods import two_by_two
from vaersmine.methods.mgps import posterior

SEEDS = range(1, 11)
SETS = ("release-2014", "covid-2019-2021", "covid-through-2021")
MGPS = ("EBGM", "EB05", "EB95")


def run_real(data, scratch, release, overrides):
    return vaersmine.run(data / "vaers" / release, scratch / release, overrides=QUICK | overrides)


def largest(differences):
    return f"{np.abs(np.asarray(differences)).max():.2g}"


def agreement(data, scratch):
    """Agreement with other programs"""
    yield "Reference", "Rows", "Columns", "Largest difference"
    scores = run_real(data, scratch, "release-2014", {"fit.prior": OPENEBGM_PRIOR}).scores
    reference = pl.read_parquet(data / "reference/openebgm-release-2014.parquet")
    both = reference.join(scores, on=["PRODUCT", "EVENT"], suffix="_")
    yield "openEBGM 0.9.1", f"{both.height:,}", "N", largest(both["N_"] - both["N"])
    yield "", "", "E", largest(both["E_"] / both["E"] - 1) + " relative"
    yield "", "", ", ".join(MGPS), largest([both[f"{name}_"] - both[name] for name in MGPS])

    rows = pl.read_csv(data / "reference/empirica-hlt-2021.csv").filter(pl.col("N") >= 1, pl.col("E") > 0.05)
    ours = posterior.score(rows["N"].to_numpy(), rows["E"].to_numpy(), posterior.Prior(*EMPIRICA_PRIOR))
    excess = max((((rows[name] - ours[name]).abs() - 0.002) / rows[name]).max() for name in MGPS)
    yield "Empirica Signal, HLT rows", f"{rows.height:,}", ", ".join(MGPS), f"0.002 + {excess:.3%}"

    rows = pl.read_csv(data / "reference/empirica-covid-2021.csv")
    comparison = two_by_two.compare(two_by_two.Cells(*(rows[f"PRR_{cell}"].to_numpy() * 1.0 for cell in "ABCD")))
    ours, names = (
        two_by_two.prr_columns(comparison) | two_by_two.ror_columns(comparison),
        ("PRR", "PRR_CHISQ", "ROR", "ROR05"),
    )
    yield (
        "Empirica Signal, PT rows",
        rows.height,
        ", ".join(names),
        largest([rows[name] - ours[name] for name in names]),
    )


def priors(data, scratch):
    """The prior on release-2014"""
    yield "Likelihood", "Cells", "Points", "α1, β1, α2, β2, P", "−ln L, unsquashed", "Most that squashing moves an EBGM"
    for likelihood in ("full", "truncated"):
        fits = []
        for squash in (True, False):
            run = run_real(data, scratch, "release-2014", {"fit.likelihood": likelihood, "fit.squash": squash})
            fits.append((run.prior.row(0, named=True), run.scores["EBGM"]))
        (prior, ebgm), (exact_prior, exact_ebgm) = fits
        parameters = ", ".join(f"{prior[name]:.4g}" for name in ("ALPHA1", "BETA1", "ALPHA2", "BETA2", "P"))
        moved = f"{(ebgm / exact_ebgm - 1).abs().max():.3%}"
        yield (
            likelihood,
            f"{prior['CELLS']:,}",
            f"{prior['POINTS']:,}",
            parameters,
            f"{exact_prior['NEG_LOG_LIKELIHOOD']:,.1f}",
            moved,
        )


def rgps_distance(data, scratch):
    """RGPS beside Empirica Signal"""
    yield "COVID19 with", "Strata", "N", "PRR_B", "EBGM", "ERAM"
    reference = pl.read_csv(data / "reference/empirica-covid-2021.csv")
    for strata in ("age sex", "age sex year"):
        overrides = {"count.product": "type", "count.strata": strata.split()}
        rows = by_pair(run_real(data, scratch, "covid-2019-2021", overrides).scores)
        for event in ("Acute myocardial infarction", "Cardiac arrest"):
            ours, theirs = rows["COVID19", event], reference.filter(STRATA=strata, EVENT=event).row(0, named=True)
            counts = [f"{ours[name]} ({theirs[name]})" for name in ("N", "PRR_B")]
            yield (
                event,
                strata.replace(" ", ", "),
                *counts,
                *(f"{ours[name]:.2f} ({theirs[name]:.2f})" for name in ("EBGM", "ERAM")),
            )


def false_alerts(data, scratch):
    """False alerts"""
    yield "Data", "Strata", "Pairs", "EB05 > 2", "ER05 > 2", "PRR >= 2, PRR_CHISQ >= 4, N >= 3"
    classic = (pl.col("PRR") >= 2) & (pl.col("PRR_CHISQ") >= 4) & (pl.col("N") >= 3)
    for release in ("release-2014", "covid-2019-2021"):
        dump = write_shuffled(data / "vaers" / release, scratch / f"shuffled-{release}")
        for strata in ("age sex", "age sex state dose"):
            overrides = QUICK | {"count.strata": strata.split()}
            scores = without_built_in(vaersmine.run(dump, scratch / "shuffled-run", overrides=overrides).scores)
            alerts = [scores.filter(rule).height for rule in (pl.col("EB05") > 2, pl.col("ER05") > 2, classic)]
            yield f"`{release}`", strata.replace(" ", ", "), *(f"{count:,}" for count in (scores.height, *alerts))


def false_patterns(data, scratch):
    """False alerts by pattern"""
    rows = {name: vaersmine.calibrate(run_real(data, scratch, name, {}).path, shuffles=20)[-1] for name in SETS}
    yield "Data", *rows[SETS[0]].columns
    for name, row in rows.items():
        yield f"`{name}`", *row.row(0)


def planted_truths(_, scratch):
    """Planted truths"""
    found = {}

    def note(case, **values):
        for name, value in values.items():
            found.setdefault((case, name.replace("_", " ")), []).append(value)

    def target(reports, product):
        return by_pair(run_on(scratch / "planted", reports).scores)[product, "Target"]

    for seed in SEEDS:
        reports = scenarios.masked_risk(seed)
        row, once = target(reports, "QUIET X"), PlainRgps(reports, lambda report: "Target" in report.terms, passes=1)
        eram_once = once.scores(row["N"], once.expected(["QUIET X"]))["ERAM"]
        note(
            "Fourfold risk, masked by a fortyfold one",
            EB05=row["EB05"],
            ER05=row["ER05"],
            ERAM=row["ERAM"],
            ERAM_without_the_second_selection=eram_once,
        )
        row = target(scenarios.innocent_bystander(seed), "BYSTANDER X")
        note("No risk, mostly given with a tenfold one", EB05=row["EB05"], ER05=row["ER05"])
        row = target(scenarios.age_only(seed), "SENIOR X")
        note("No risk, given only at the age at risk", PRR=row["PRR"], EB05=row["EB05"], ER05=row["ER05"])
        table = run_on(scratch / "planted", scenarios.interaction(seed), score__interactions=True).table(
            "interactions.parquet"
        )
        planted = (pl.col("ITEM1") == "LEFT X") & (pl.col("ITEM2") == "RIGHT X")
        is_it = planted & (pl.col("EVENT") == "Target")
        note(
            "Interaction",
            INT05=table.filter(is_it)["INT05"].item(),
            highest_other_INT05=table.filter(~is_it)["INT05"].max(),
        )
        table = run_on(scratch / "planted", scenarios.triples(seed), count__dimensions=3).table("triples.parquet")
        is_it = planted & (pl.col("ITEM3") == "Target")
        note(
            "Triple", INTSS=table.filter(is_it)["INTSS"].item(), highest_other_INTSS=table.filter(~is_it)["INTSS"].max()
        )

    yield "Truth", "Score", "Median", "Range"
    for (case, name), values in found.items():
        yield case, name, f"{np.median(values):.2f}", f"{min(values):.2f} to {max(values):.2f}"


SECTIONS = (agreement, priors, rgps_distance, known_reactions, replay, false_alerts, false_patterns, planted_truths)
