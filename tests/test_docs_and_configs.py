import re
import tomllib

import polars as pl
import pytest

import vaersmine
from tests.generators import reference_pages
from tests.support.commands import PROJECT, QUICK
from vaersmine import columns
from vaersmine.settings import Settings
from vaersmine.settings_files import load_settings

CONFIGS = PROJECT / "configs"
PAGES = [*PROJECT.glob("*.md"), PROJECT / "sample_data/README.md", *PROJECT.glob("docs/*.md")]
c = pl.col


def test_the_defaults_file_has_every_setting_at_its_default():
    text = (CONFIGS / "defaults.toml").read_text(encoding="utf-8")
    assert load_settings(Settings(), CONFIGS / "defaults.toml") == Settings()
    uncommented = tomllib.loads(re.sub(r'(?m)^# (?=("[^"]*"|\w+) = |\[\w)', "", text))
    assert {f"{section}.{key}" for section, keys in uncommented.items() for key in keys} == set(Settings().flat())


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("examples/*.toml")), ids=lambda path: path.stem)
def test_an_example_runs_on_data_that_lacks_its_names(tmp_path, config):
    run = vaersmine.run(PROJECT / "sample_data", tmp_path, config, QUICK)
    assert run.signals.height
    assert any("matches nothing" in warning for warning in run.warnings)


@pytest.mark.parametrize(
    ("config", "rule"),
    [
        ("classic-prr", [c("PRR") >= 2, c("PRR_CHISQ") >= 4, c("N") >= 3]),
        (
            "vault-thresholds",
            [
                c("PRR") > 2,
                c("PRR025") >= 1,
                c("ROR") >= 3,
                c("ROR025") >= 1,
                c("PRR_CHISQ") > 4,
                c("EBGM") >= 2,
                c("EB05") >= 1,
            ],
        ),
    ],
)
def test_a_rule_config_keeps_the_rows_that_pass(tmp_path, config, rule):
    run = vaersmine.run(PROJECT / "sample_data", tmp_path, CONFIGS / f"{config}.toml", QUICK)
    assert run.signals.height
    assert run.signals.sort(columns.KEYS).equals(run.scores.filter(rule))


def test_the_docs_have_every_setting():
    text = (PROJECT / "docs/settings.md").read_text(encoding="utf-8")
    assert [key for key in Settings().flat() if f"`{key}`" not in text] == []


def test_the_page_of_columns_is_as_the_code_would_write_it():
    text = reference_pages.PAGE.read_text(encoding="utf-8")
    assert text == reference_pages.with_current_tables(text), "run `make docs`"
    names = {name for _, meanings in reference_pages.TABLES.values() for name in meanings}
    assert len(names) > 100
    assert [name for name in names if f"| `{name}` |" not in text] == []


def anchors_of(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


def test_links_in_the_docs_lead_to_a_file_and_a_heading():
    links = [
        (page.name, page.parent / (file or page.name), anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    ]
    assert sum(bool(anchor) for _, _, anchor in links) > 30
    assert [link for link in links if not link[1].exists()] == []
    assert [
        (page, target.name, anchor) for page, target, anchor in links if anchor and anchor not in anchors_of(target)
    ] == []


def test_source_files_that_the_docs_name_exist():
    named = {name for page in PAGES for name in re.findall(r"`([\w/]+\.pyi?)`", page.read_text(encoding="utf-8"))}
    assert named
    assert [
        name for name in named if not any((root / name).exists() for root in (PROJECT, PROJECT / "vaersmine"))
    ] == []
