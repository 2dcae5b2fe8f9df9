"""The one search, and what it says of a signal, of no signal, of no report and of a typo."""

import json
import random

from tests.outputs.page.reader import as_shown, numbers
from vaersmine.names import LETTERS, SPELLINGS, NameSearch
from vaersmine.outputs.page.document import bundled_script

NAMES = [
    *("Haemorrhage", "Cerebral haemorrhage", "Guillain-Barre syndrome", "COVID-19", "COVID19 (COVID19 (MODERNA))"),
    *("Gastrooesophageal reflux disease", "Diarrhoea", "Oedema peripheral", "Tumour", "Cancer of lung", "Influenza"),
    *("Sjögren's syndrome", "Foetal death", "Hospitalisation", "Leukaemia", "Straße", "Œdème", "5'nucleotidase", "+++"),
    *("Antibody titre", "Toe amputation", "Кашель", "ΣΟΚ ΑΝΑΦΥΛΑΞΙΑΣ", "Łysienie", "ﬁbrosis", "snake_case", "発熱"),
]
TYPED = [
    *(
        "hemorrhage",
        "guillain barré",
        "covid 19",
        "covid19",
        "gastro-esophageal",
        "diarrho",
        "diarrhea",
        "edema",
        "flu",
    ),
    *("tumor", "sjogrens", "fetal", "hospitalization", "leucemia", "STRASSE", "oedeme", "titer", "+", "кашель", "σοκ"),
    *("lysienie", "fibrosis", "snake case", "  toe  ", "te amputation", "熱", "αναφυλαξιας", "ofl"),
]


def test_it_tells_a_signal_from_no_signal_from_no_report_from_a_typo(read, run):
    reader = read(run)
    why = run.table("findings.parquet").filter(SUBSET="all", PRODUCT="VAX0 M0", EVENT="Carditis")["WHY"].item()
    for typed in ("vax0 carditis", "CARDITIS  vax0-m0", "carditis with vax0"):
        assert why in reader.search(typed)

    quiet = run.scores.filter(SUBSET="all", PRODUCT="VAX7 M7", EVENT="Ache 07").row(0, named=True)
    said = reader.search("vax7 ache 07").split("Reported, and no signal: ")[1].split("\n")[0]
    assert numbers(said)[:5] == as_shown(*(quiet[name] for name in ("N", "E", "EBGM", "EB05", "EB95")))
    assert "Reported, and no signal: 1 report," in reader.search("vax5 hemorrhage")
    assert "Never reported together: no report in this analysis has both VAX7 M7 and Haemorrhage" in reader.search(
        "vax7 hemorrhage"
    )

    assert "No name in this analysis matches “vax0 carditsi”" in reader.search("vax0 carditsi")
    assert why in reader.follow("vax0 Carditis").text
    assert "Nor is any name close" in reader.search("zzzzqq")
    assert "Never reported together: no report in the subset “nobody”" in reader.choose("nobody").search(
        "vax0 carditis"
    )


def test_it_knows_everyday_names_and_names_the_word_that_it_could_not_use(read, run_2014):
    reader = read(run_2014)
    for typed, first in {
        "dryvax fever": "Fever (topic) with Dryvax smallpox",
        "smallpox vaccine myocarditis": "Myocarditis with ",
        "fluzone gbs": "Guillain-Barre syndrome (topic) with Fluzone",
        "dryvax myocarditis soldiers": "Myocarditis with Dryvax smallpox",
    }.items():
        said = reader.search(typed)
        assert reader.page.locator("main h3").first.inner_text().startswith(first)
        assert "Never reported" not in said
    assert "without “soldiers”" in said
    assert "Never reported" not in reader.search("mmr ii") + reader.search("hep b")


def test_it_finds_watch_lists_and_does_not_call_hidden_events_unreported(read, run):
    reader = read(run)
    reader.search("heart")
    assert (
        len(reader.follow("Heart trouble").rows("Watch list")) == run.table("watch.parquet").filter(SUBSET="all").height
    )
    assert "Ache 59 is hidden by the settings" in reader.search("vax0 ache 59")
    assert "Ache 58 was left out of this analysis" in reader.search("vax0 ache 58")
    assert "Ache 59" not in reader.visit(product="VAX0 M0", **{"others.rows": 999}).text


def test_names_match_as_they_do_in_the_commands(browser):
    rng = random.Random(0)
    parts = [name[(start := rng.randrange(len(name))) : start + rng.randint(2, 12)] for name in NAMES * 8]
    typed = [text for text in (*TYPED, *NAMES, *parts) if text.strip()]
    data = json.dumps({"spellings": SPELLINGS, "letters": LETTERS, "names": {}, "measures": []})
    find = f"""async ([names, typed]) => {{
        {bundled_script("search/name_search.js")}
        const search = new modules["search/name_search.js"].NameSearch(names.map((text, at) => ({{ text, at }})));
        const places = (found) => found.map((name) => name.at);
        return typed.map((text) => search.find(text)).map((found) => [places(found.exact), places(found.holding)]);
    }}"""
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(f'<script type="application/json" id="data">{data}</script>')
        in_page = dict(zip(typed, page.evaluate(find, [NAMES, typed]), strict=True))
    search = NameSearch(NAMES)
    assert in_page == {text: [search.find(text).exact, search.find(text).holding] for text in typed}
    assert in_page["hemorrhage"] == [[0], [0, 1]]
