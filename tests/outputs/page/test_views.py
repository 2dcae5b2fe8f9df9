"""What each view shows, against the stored tables and a recount of the reports."""

import re
import shlex
from collections import Counter

import polars as pl
import pytest

import vaersmine
from tests.outputs.page.reader import as_shown, numbers
from tests.support.analysis import run_on
from tests.support.commands import in_process
from tests.support.dumps import Report, random_reports
from tests.support.planted import DOUBTED, TRUE
from vaersmine.sources.topics import built_in_topics

CARDITIS = {"product": TRUE[0], "event": TRUE[1]}
TITLES = {"review": "To review", "doubted": "Doubted", "non-clinical": "Non-clinical", "decided": "Decided"}


def findings_of(run, subset="all"):
    return run.table("findings.parquet").filter(SUBSET=subset)


def test_it_opens_on_the_ranked_findings_with_the_others_a_click_away(read, run, reports):
    reader, leads = read(run), findings_of(run).filter("LEAD")
    assert f"{len(reports):,} VAERS reports, received 1 January 2017 to" in reader.text
    assert "no proof of cause" in reader.text
    assert set(leads["STANDING"]) >= {"review", "doubted"}
    for standing, title in TITLES.items():
        own = leads.filter(STANDING=standing)
        reader.follow(f"{title} {own.height}")
        shown = reader.page.locator("main ol > li").all_inner_texts()
        assert len(shown) == own.height
        for text, lead in zip(shown, own.iter_rows(named=True), strict=True):
            assert text.startswith(f"{lead['FINDING']}\n{lead['TITLE']}")
            assert lead["WHY"] in text
        assert not re.search(r"EB05|ER05|PRR|RGPS|\.parquet|[A-Z]_[A-Z]", reader.text)


def test_a_doubted_pair_under_a_lead_in_review_is_marked(read, run_2014):
    items = read(run_2014).page.locator("main ol > li").all_inner_texts()
    [story] = [text for text in items if re.search("Rota.*: intussusception", text)]
    assert re.search("Other vaccines: .* Doubted", story)


def test_three_findings_and_their_reasons_fit_the_first_screen(read, run_2014):
    reason = read(run_2014).page.locator("main ol > li").nth(2).locator("p").first.bounding_box()
    assert reason["y"] + reason["height"] <= 720


def test_a_finding_opens_on_its_story(read, run):
    rows = findings_of(run).filter(pl.col("FINDING") == findings_of(run).filter(EVENT=TRUE[1])["FINDING"].min())
    reader = read(run).follow(rows["TITLE"][0])
    assert reader.heading == rows["TITLE"][0]
    assert [(row["Vaccine"], row["Event"]) for row in reader.rows("Finding")] == rows["PRODUCT", "EVENT"].rows()
    assert all(why in reader.text for why in rows["WHY"]) and rows.height > 1
    assert reader.rows("Onset")


def test_it_opens_on_the_focus_and_leads_to_the_rest(read, analyse, reports):
    run = analyse(reports, report__formats=["html"], report__focus=["VAX4 M4"])
    doubted = findings_of(run).filter(pl.first("STANDING").over("FINDING") == "doubted")
    reader = read(run, standing="doubted")
    titles = doubted.filter(PRODUCT="VAX4 M4")["TITLE"].unique(maintain_order=True).to_list()
    assert [text.removesuffix(" Rising") for text in reader.page.locator("main h3").all_inner_texts()] == titles
    assert reader.follow("Show all vaccines").page.locator("main h3").count() == doubted["LEAD"].sum() > len(titles) > 0


def test_a_vaccine_has_a_row_for_every_topic_and_a_topic_lists_its_terms(read, run, reports):
    reader, topic = read(run, product=TRUE[0]), "Myocarditis and pericarditis (topic)"
    shown = {row["Event"]: int(row["Reports"]) for row in reader.rows("Topics")}
    assert shown.keys() == built_in_topics().keys()
    assert shown[topic] == sum(TRUE[0] in r.products and TRUE[1] in r.terms for r in reports)
    assert shown["Anaphylaxis (topic)"] == 0
    assert "Its terms\nCarditis" in reader.visit(event=topic).text


def test_doses_deaths_and_a_watched_pair_that_is_no_signal(read, analyse, tmp_path):
    own = [Report(1000 + i, ["VAX0 M0"], ["Glossitis"], died=i < 4, dose="1" if i < 2 else "3") for i in range(6)]
    (decisions := tmp_path / "decisions.csv").write_text("PRODUCT,EVENT,DECISION,NOTE\nVAX0 M0,Glossitis,monitor,Ask\n")
    reports = [*random_reports(100), *own, Report(2000, ["VAX1 M1"], ["Death"])]
    run = analyse(reports, report__formats=["html"], report__decisions=decisions, score__methods=["mgps"])
    reader = read(run, product="VAX0 M0", event="Glossitis")
    assert {row["Dose"]: int(row["Reports"]) for row in reader.rows("Doses")} == {"First": 2, "Later": 4}
    assert "No signal" in reader.text and "Note: Ask" in reader.text
    assert "No report without this vaccine has the event" in reader.text
    fatal = sum("VAX0 M0" in r.products and r.died for r in reports)
    assert f"Of all reports of VAX0 M0, {fatal} are fatal" in reader.search("vax0 death")


def test_a_pair_shows_every_view_its_checks_and_the_commands(read, run):
    product, event = DOUBTED["late"]
    reader, pair = read(run, product=product, event=event), {"SUBSET": "all", "PRODUCT": product, "EVENT": event}
    views = run.table("tables/finding_views.parquet").filter(**pair)
    assert "without late" in views["VIEW"]
    for shown, view in zip(reader.rows("Scores under every view"), views.iter_rows(named=True), strict=True):
        title, *figures = shown.values()
        assert title == view["TITLE"]
        stored = [view[name] for name in ("N", "E", "E_RGPS", "EBGM", "EB05", "EB95", "ERAM", "ER05", "ER95")]
        assert numbers(" ".join(figures)) == as_shown(*(value for value in stored if value is not None))
    late = run.table("tables/finding_checks.parquet").filter(CHECK="late", **pair)["SENTENCE"].item()
    assert reader.page.locator("li", has_text=late).inner_text().startswith("Doubt")
    commands = [shlex.split(text)[1:] for text in reader.page.locator(".commands code").all_text_contents()]
    assert [command for command, *_ in commands] == ["explain", "cases", "compare", "scan"]
    for command in commands:
        assert event in in_process(*command, "-d", run.path, "--format", "json").stdout


@pytest.mark.parametrize("subset", ["all", "women"])
def test_a_pairs_reports_by_onset_age_sex_and_time_match_a_recount(read, run, reports, subset):
    reader = read(run, **CARDITIS).choose(subset)
    of_product = [r for r in reports if TRUE[0] in r.products and (subset == "all" or r.sex == "F")]
    own, others = ([r for r in of_product if (TRUE[1] in r.terms) == has] for has in (True, False))

    def within(label, value):
        low, high = (numbers(label) * 2)[:2]
        return low <= value and (label.endswith("+") or value < high + 1)

    onsets = reader.rows("Onset")
    assert sum(int(row["Reports"]) for row in onsets) == len(own)
    for label, count, expected in (row.values() for row in onsets):
        in_own, in_others = (sum(within(label, r.cells["NUMDAYS"]) for r in group) for group in (own, others))
        assert numbers(f"{count} {expected}") == as_shown(in_own, in_others * len(own) / len(others))
    for label, women, men, _ in (row.values() for row in reader.rows("Age and sex")[:-1]):
        assert [int(women), int(men)] == [sum(r.sex == sex and within(label, r.age) for r in own) for sex in "FM"]
    quarters = Counter(f"{r.received.year} Q{(r.received.month + 2) // 3}" for r in own)
    assert +Counter({row["Quarter of receipt"]: int(row["Reports"]) for row in reader.rows("Reports over")}) == quarters


def test_a_product_and_an_event_list_every_candidate_however_found(read, demo_run):
    reader, findings = read(demo_run), findings_of(demo_run)
    fainting = findings.filter(EVENT="Fainting")
    assert set(fainting["PASSES"]) == {True, False}
    label = dict(demo_run.table("tables/products.parquet")["PRODUCT", "LABEL"].rows())
    shown = [row["Vaccine"] for row in reader.visit(event="Fainting").rows("Fainting, by")]
    assert shown[: fainting.height] == [label[name] for name in fainting["PRODUCT"]]
    assert len(shown) == demo_run.scores.filter(SUBSET="all", EVENT="Fainting").height
    for product, candidates in findings["PRODUCT"].value_counts().iter_rows():
        assert len(reader.visit(product=product).rows("What stands out")) == candidates
    index = reader.visit(view="products").rows("Vaccines")
    counts = Counter({row["Vaccine"]: int(row["Pairs that stand out"]) for row in index})
    assert +counts == Counter(map(label.get, findings["PRODUCT"]))


def test_a_subset_changes_every_count_table_and_plot(read, run, reports):
    reader, women = read(run).choose("women"), [report for report in reports if report.sex == "F"]
    assert f"{len(women):,} VAERS reports in the subset “women”" in reader.text
    assert findings_of(run, "women")["WHY"][0] in reader.text
    index = reader.follow("Vaccines").rows("Vaccines")
    counted = Counter(product for report in women for product in report.products)
    assert {row["Vaccine"]: numbers(row["Reports"])[0] for row in index} == counted

    stored = findings_of(run, "women").filter(PRODUCT=TRUE[0])
    assert [int(row["Reports"]) for row in reader.follow(TRUE[0]).rows("What stands out")] == list(stored["N"])
    assert f"{stored['N'][0]} reports" in reader.figure("What stands out").locator(".plot").text_content()
    assert "in the subset “women”" in reader.figure("What stands out").inner_text()
    watched = run.table("watch.parquet").filter(SUBSET="women")
    assert [int(row["Reports"]) for row in reader.follow("Watch lists").rows("Watch list: H")] == list(watched["N"])
    assert "No pair is on this list" in reader.text
    triples = run.table("triples.parquet").filter(SUBSET="women").sort("INTSS", descending=True, maintain_order=True)
    assert int(reader.follow("Tables").follow("Triples").rows("Triples")[0]["Reports"]) == triples["N"][0]
    alpha = run.table("prior.parquet").filter(SUBSET="women", MODEL="EBGM")["ALPHA1"].item()
    assert f"α₁ {alpha:.4g}" in reader.follow("Data and methods").text

    reader.choose("nobody")
    for view in ("Findings", "Vaccines", "Events", "Watch lists", "Tables"):
        assert TRUE[0] not in reader.follow(view).text


def test_the_tables_sort_and_hold_the_stored_lists(read, run):
    reader, signals = read(run, view="tables"), run.signals.filter(SUBSET="all")
    assert {(row["Vaccine"], row["Event"]) for row in reader.rows("Signals")} == set(signals["PRODUCT", "EVENT"].rows())
    assert "EB95" in reader.page.inner_text("thead")
    for descending in (True, False):
        reader.page.get_by_role("button", name="Reports").click()
        assert [int(row["Reports"]) for row in reader.rows("Signals")] == sorted(signals["N"], reverse=descending)

    wide = run.table("signals_by_subset.parquet")
    shown = reader.follow("Subsets side by side").rows("Subsets")
    assert numbers(" ".join(row["women"] for row in shown)) == as_shown(*wide["EB05_women"].drop_nulls())
    assert {row["nobody"] for row in shown} == {"–"}
    top = run.table("tables/top_interactions.parquet").filter(SUBSET="all")
    assert [int(row["Reports"]) for row in reader.follow("Interactions").rows("Inter")] == list(top["N12"][:25])


def test_scores_over_periods_agree_with_the_stored_first_signal(read, analyse, reports):
    """With this rule no period has rows among the signals, so a page that judged by itself would find none."""
    run = analyse(
        reports, report__formats=["html"], count__over_time="year", report__rule="EB05 > 2 AND SUBSET = 'all'"
    )
    reader, pair = read(run, **CARDITIS), {"PRODUCT": TRUE[0], "EVENT": TRUE[1]}
    periods = run.scores.filter(pl.col("SUBSET").str.starts_with("to "), **pair)
    shown = reader.rows("Scores by year")
    assert [f"to {row['Up to']}" for row in shown] == list(periods["SUBSET"])
    assert [numbers(list(row.values())[2])[1] for row in shown] == as_shown(*periods["EB05"])
    first = run.signals.filter(**pair)["FIRST_SIGNAL"].item()
    assert f"to {first}" == periods.filter(pl.col("EB05") > 2)["SUBSET"][0]
    assert first.year == 2017
    assert "Already a signal in the first period scored, to 31 December 2017" in reader.text


def test_one_period_is_labelled_by_its_date(read, analyse):
    reports = random_reports(80, products=2, terms=4, years=[2020])
    run = analyse(reports, report__formats=["html"], count__over_time="year", report__rule="N >= 3")
    plot = read(run, product="VAX0 M0", event="Term 00").figure("Scores by year").locator(".plot")
    assert re.findall(r"\d{4}-\d\d-\d\d", " ".join(plot.locator("text").all_text_contents())) == ["2020-12-31"]


@pytest.mark.parametrize("method", ["rgps", "prr", "ic", "lrt"])
def test_any_one_method_fills_every_view(read, tmp_path, method):
    """With one product there is nothing to compare with, so some scores are null."""
    settings = {"score__methods": [method], "report__rule": "N >= 3", "count__over_time": "year"}
    run = run_on(tmp_path, random_reports(60, products=1, terms=5), report__formats=["html"], **settings)
    reader = read(run, view="tables")
    assert len(reader.rows("Signals")) == run.signals.filter(SUBSET="all").height
    for name in ("Term 00", "All events with", "Findings", "Data and methods"):
        assert not re.search(
            r"\b(NaN|undefined|null)\b", reader.follow(name).page.inner_html("main").split("Settings")[0]
        )


def test_no_signals_says_so_even_with_every_event_hidden(read, analyse):
    hidden = ["Term 00", "Term 01"]
    run = analyse(
        random_reports(50, terms=2), report__formats=["html"], count__over_time="year", report__hide_events=hidden
    )
    assert "No signals" in read(run).text


def test_a_long_table_without_fields_never_speaks_of_vaccines(read, tmp_path):
    rows = [(r.id, p.replace("VAX", "Pill"), t) for r in random_reports(200) for p in r.products for t in r.terms]
    pl.DataFrame(rows, ["id", "drug", "event"], orient="row").write_csv(tmp_path / "long.csv")
    settings = {"ingest.table": {"id": "id", "product": "drug", "event": "event"}, "report.rule": "N >= 10"}
    run = vaersmine.run(tmp_path / "long.csv", tmp_path / "run", overrides={"report.formats": ["html"], **settings})
    reader, checks = read(run), run.table("tables/checks.parquet")
    assert f"{checks['NOT_RUN'].count()} of the {checks.height} checks could not be run" in reader.text
    for name in ("Findings", "Products", "Pill0 M0", "Term 00", "Tables", "Data and methods"):
        text = reader.follow(name).page.inner_text("body")
        assert not re.findall(r".*(?:vaccin(?!ated)|VAERS(?!_ID|mine)|undefined|\bNaN\b).*", text, re.IGNORECASE)
    assert "These data give no onset" in reader.visit(product="Pill0 M0", event="Term 00").text
