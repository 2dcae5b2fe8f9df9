"""Getting about: the address, the keyboard, a phone, paper, and saving."""

import io
from datetime import date, timedelta

import pytest
from pypdf import PdfReader

from tests.support.analysis import run_on
from tests.support.dumps import Report, random_reports

A4_TEXT_WIDTH = 673  # Pixels between the margins.
LONG = "Injection site reaction of a kind that takes many words to tell, and differs only in the end, number {}"
VIEWS = [
    {},
    {"product": "VAX0 M0", "event": "Carditis"},
    {"product": "VAX0 M0"},
    {"finding": 1},
    {"event": "Myocarditis and pericarditis (topic)"},
    {"search": "ache"},
    *({"view": view} for view in ("products", "watch", "about")),
    *({"view": "tables", "table": table} for table in ("signals", "subsets", "triples")),
]
OVERFLOWING = """() => [...document.querySelectorAll("body *")]
    .filter((node) => node.checkVisibility() && node.getBoundingClientRect().right > innerWidth + 1)
    .map((node) => node.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def many_signals(tmp_path_factory):
    planted = [
        Report(
            1000 + i, ["VAX0 M0"], [LONG.format(i % 42)], age=i / 2, received=date(2019, 1, 1) + timedelta(days=5 * i)
        )
        for i in range(42 * 3)
    ]
    rule = "EVENT LIKE 'Injection%'"
    return run_on(
        tmp_path_factory.mktemp("many"),
        random_reports(200) + planted,
        report__formats=["html"],
        report__rule=rule,
        groups__built_in=False,
        report__term_kinds={"test": [LONG.format(i) for i in range(42)]},
    )


def test_back_reload_and_a_sent_link_show_the_same(read, run):
    reader = read(run)
    seen = [reader.text, reader.choose("women").text]
    reader.page.get_by_role("searchbox").press_sequentially("vax0")
    seen.append(reader.settled().text)
    reader.follow("VAX0 M0").page.locator("#others").get_by_role("button", name="Expected").click()
    reader.page.get_by_role("button", name="Show all").click()
    seen.append(reader.text)
    assert len(set(seen)) == 4

    sent = read(run)
    sent.page.goto(reader.page.url)
    reader.page.reload()
    assert reader.settled().text == sent.settled().text == seen.pop()
    while seen:
        reader.page.go_back()
        assert reader.settled().text == seen.pop()
    assert reader.page.get_by_role("combobox", name="Subset").input_value() == "all"


def test_a_link_to_what_this_page_lacks_says_so(read, run):
    assert "no subset “men”" in read(run, subset="men", view="nonesuch", standing="__proto__").text
    assert "No name in this analysis matches “Nonesuch”" in read(run, event="Nonesuch").text


def test_the_keyboard_alone_reaches_a_pair_and_returns_to_its_place(read, many_signals):
    reader = read(many_signals, standing="non-clinical")
    keys, focused = reader.page.keyboard, lambda: reader.page.evaluate("document.activeElement.innerText")

    def tab_to(text):
        assert any(keys.press("Tab") or text in focused() for _ in range(60))

    tab_to("Skip to the content")
    keys.press("Enter")
    tab_to("Show all")
    keys.press("Enter")
    name, top = focused(), reader.page.evaluate("scrollY")
    assert name == reader.page.locator("main h3").nth(25).inner_text()
    keys.press("Enter")
    assert reader.settled().heading == " ".join(focused().split()) == name
    reader.page.go_back()
    assert (reader.settled().page.evaluate("scrollY"), focused()) == (top, name)


def test_a_cut_plot_leads_to_the_rest_and_no_label_is_cut(read, many_signals):
    reader = read(many_signals, width=375, product="VAX0 M0")
    plot = reader.figure("What stands out")
    assert "The first 20 of 42" in plot.inner_text()
    assert len(reader.rows("What stands out")) == 42
    plot.get_by_role("button", name="Show all 42").click()
    assert all(f"{LONG.format(i)}3 reports" in plot.locator(".plot").text_content() for i in range(42))
    assert reader.page.evaluate(OVERFLOWING) == []
    assert reader.page.evaluate("document.activeElement.closest('figure') !== null")


def test_a_plot_follows_the_order_of_its_table(read, run):
    reader = read(run, event="Carditis")
    assert "sorts by EB05" in reader.page.inner_text("thead")
    for _ in range(2):
        reader.page.get_by_role("button", name="Expected").click()
        drawn = reader.figure("Carditis, by").locator(".plot > svg > text:first-of-type").all_text_contents()
        assert drawn[:-1] == [row["Vaccine"] for row in reader.rows("Carditis, by")]


def test_each_printed_sheet_has_the_headings_of_its_table_and_the_axis_of_its_plot(read, many_signals):
    pdf = read(many_signals, product="VAX0 M0", **{"plot.rows": 42}).page.pdf(format="A4")
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(pdf)).pages]
    of_plot, of_table = ([text for text in sheets if mark in text] for mark in ("3 reports, non", "Non-clinical"))
    assert min(len(of_plot), len(of_table)) >= 3
    assert all("with 90% limits" in text for text in of_plot)
    assert all("Expected" in text for text in of_table)


def test_the_focus_is_never_under_a_heading(read, many_signals):
    page = read(many_signals, view="tables").page
    page.locator("tbody a").last.focus()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        heading = page.locator("th").first.bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= heading["y"] + heading["height"]


def test_headers_stay_in_sight(read, many_signals):
    page = read(many_signals, view="tables").page
    page.locator("tbody tr").last.scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 800
    assert page.locator("th").first.bounding_box()["y"] == pytest.approx(0, abs=1)


@pytest.mark.parametrize(("width", "media"), [(375, "screen"), (A4_TEXT_WIDTH, "print")])
def test_every_view_fits_a_phone_and_a_sheet_of_paper(read, run, width, media):
    reader = read(run, width=width)
    reader.page.emulate_media(media=media)
    for state in VIEWS:
        assert reader.visit(**state).page.evaluate(OVERFLOWING) == [], state


def test_each_plot_and_download_carries_its_title_dates_and_caution(read, run):
    reader = read(run, subset="women", product="VAX4 M4", event="Hindsight")
    needed = ["VAX4 M4", "in the subset “women”, received ", "no proof of cause"]
    figures = reader.page.locator("figure").all()
    assert len(figures) == 5
    for figure in figures:
        saved = reader.save(figure.get_by_role("button", name="Save plot"))
        picture = reader.page.evaluate(
            "(svg) => new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement.textContent", saved
        )
        assert all(text in figure.inner_text() and text in picture for text in needed)

    rows, caption = reader.follow("All events with").saved_csv()
    stored = run.table("findings.parquet").filter(SUBSET="women", PRODUCT="VAX4 M4")
    assert [(row["Event"], int(row["Reports"])) for row in rows] == stored["EVENT", "N"].rows()
    assert [row["Standing"] for row in rows] == [row["Standing"] for row in reader.rows("What stands out")]
    assert not [heading for heading in rows[0] if heading.isupper() or heading.islower()]
    assert all(text in caption for text in needed)
    assert reader.saved_as.startswith("women-")


def test_a_preview_without_scripts_shows_the_first_findings(browser, run):
    with browser.new_context(offline=True, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((run.path / "report.html").as_uri())
        assert run.table("findings.parquet")["WHY"][0] in page.inner_text("main")
