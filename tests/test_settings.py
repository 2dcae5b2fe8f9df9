"""Reading and layering settings, and refusing results that no longer answer to them."""

import tomllib
from datetime import date

import pytest

import vaersmine
from tests.support.commands import QUICK, snapshot, vaersmine_cli
from tests.support.dumps import random_reports, write_dump
from tests.support.results import refusal
from tests.support.saving import write_files
from vaersmine.settings import Settings
from vaersmine.settings_files import load_settings, read_stored, to_toml


@pytest.fixture
def load(tmp_path):
    def settings(content=None, *overrides):
        if content is None:
            return load_settings(Settings(), None, overrides)
        write_files(tmp_path, {"team.toml": content.encode() if isinstance(content, str) else content})
        return load_settings(Settings(), tmp_path / "team.toml", overrides)

    return settings


@pytest.fixture
def data(tmp_path):
    return write_dump(tmp_path / "data", random_reports(80))


@pytest.fixture
def folder(data, tmp_path):
    return vaersmine.run(data, tmp_path / "run", overrides={"report.formats": ["csv"]}).path


def stored(folder):
    return tomllib.loads((folder / "config.toml").read_text())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ('[count]\nstratta = ["age"]', "count.strata"),
        ('[cuont]\nstrata = ["age"]', "count.strata"),
        ('[reports]\nrule = "N > 1"', "report.rule"),
        ('rule = "N > 1"', "report.rule"),
        ('[Count]\nProduct = "type"', "count.product"),
    ],
)
def test_an_unknown_key_gets_a_suggestion(text, meant, load):
    said = refusal(load, text)
    assert said.startswith("Unknown setting") and "team.toml" in said and f"Did you mean {meant}?" in said


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("count.prodcut=type", "Did you mean count.product?"),
        ("count.prodcut=", "Did you mean count.product?"),
        ("count.product", 'needs a key, "=" and a value'),
        ("count.product=brand", "'name', 'type' or 'type+manufacturer'"),
        ("count.product.first=type", "is a value, not a table"),
        ("count.strata=[age,sex]", "not valid TOML"),
        ("count.strata=agee", 'Nearest: "age"'),
        ("count.age_bands=[18,6]", "rising order"),
        ("count.age_bands=[nan]", "count.age_bands"),
        ("count.dimensions=4", "count.dimensions"),
        ("count.levels=HLT", "needs a MedDRA dictionary"),
        ("count.subsets.All=serious", "kept for the whole"),
        ("count.over_time_from=2020-01-01", "needs over_time"),
        ("count=3", "count is a section"),
        ("fit.prior=[1,1,1,1,1]", "P below 1"),
        ("fit.squash=sometimes", "fit.squash"),
        ("groups.events.Empty=[]", "groups.events.Empty"),
        ("reports.received_from=2021", "year first"),
        ("reports.received_from=01/02/2021", "year first"),
        ("reports.received_from=2021-02-30", "reports.received_from"),
        ("score.methods=[]", "score.methods"),
        ('ingest.meddra=""', "is empty"),
        ("ingest.meddra=~no-such-user/x", "Cannot follow the path"),
        ("ingest.meddra=caf\udce9", "UTF-8 locale"),
        ("report.hide_events=caf\udce9", "report.hide_events"),
        ("report.hide_events=[1]", "report.hide_events"),
    ],
    ids=ascii,
)
def test_a_bad_value_names_its_cause(override, words, load):
    assert words in refusal(load, None, override)


def test_set_takes_toml_or_bare_words(load):
    settings = load(
        None,
        'count.strata=["age", "year"]',
        "count.product = Type",
        "reports.where=sex = 'F' AND age >= 18",
        "reports.received_to=2021-03-19",
        "reports.foreign=true",
        "score.methods=prr",
        'count.subsets."under 0.5"=age < 0.5',
    )
    assert (settings.count.strata, settings.count.product) == (["age", "year"], "type")
    assert (settings.reports.where, settings.reports.foreign) == ("sex = 'F' AND age >= 18", True)
    assert (settings.reports.received_to, settings.score.methods) == (date(2021, 3, 19), ["prr"])
    assert settings.count.subsets == {"under 0.5": "age < 0.5"}


def test_an_empty_value_restores_the_default_or_removes_an_entry(load):
    text = '[report]\nrule = "N > 1"\nwatch = { a = "N > 2", b = "N > 3" }'
    report = load(text, "report.rule=", "report.watch.a=").report
    assert (report.rule, report.watch) == ("EB05 > 2", {"b": "N > 3"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_end_with_or_without_bom(encoding, line_end, load):
    text = line_end.join(["[groups.events]", '"Fièvre" = ["Pyrexia"]  # ours', ""])
    assert load(text.encode(encoding)).groups.events == {"Fièvre": ["Pyrexia"]}


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        ("[count]\nproduct = “type”", "curly quotes"),
        ('[count]\nproduct\xa0= "type"', "no-break space"),
        ("[count]\nproduct = type", "text in quotes"),
        ('[ingest]\ninputs = ["C:\\Users\\me"]', "forward slashes"),
        ('[count]\nproduct = "type"\nproduct = "name"\n', "line 3"),
        ("```toml\n[count]\n```", "code fence"),
        ("[count]".encode("utf-16"), "UTF-8"),
        ("[count]".encode("utf-16-le"), "UTF-8"),
        ("# Fièvre".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_file_that_is_not_toml_gets_its_cure(content, cure, load):
    said = refusal(load, content)
    assert "team.toml" in said and cure in said


def test_paths_are_relative_to_where_they_were_written(load, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "elsewhere", {"file": b""}))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    ingest = load('[ingest]\ninputs = ["data", "../up.zip", "~/vaers"]', "ingest.meddra=27.1").ingest
    assert ingest.inputs == [tmp_path / "data", tmp_path.parent / "up.zip", tmp_path / "home/vaers"]
    assert ingest.meddra == tmp_path / "elsewhere/27.1"


def test_stored_settings_read_back_the_same(load, tmp_path):
    settings = load(None, "ingest.inputs=a b", "reports.received_to=2021-03-19", "report.watch.é \"x\"=EVENT = 'a\\b'")
    assert read_stored(write_files(tmp_path, {"config.toml": to_toml(settings).encode()}) / "config.toml") == settings


def test_a_stage_layers_stored_settings_then_the_file_then_set(data, tmp_path):
    folder = vaersmine.ingest(data, tmp_path / "run", overrides=["count.product=type", "count.strata=year"]).path
    write_files(tmp_path, {"team.toml": b'[count]\nstrata = ["sex"]\nage_bands = [1]'})
    vaersmine.count(folder, tmp_path / "team.toml", ["count.age_bands=[50]"])
    count = stored(folder)["count"]
    assert (count["product"], count["strata"], count["age_bands"]) == ("type", ["sex"], [50])
    vaersmine.ingest(data, folder)
    assert stored(folder)["count"]["product"] == "name"


def test_a_file_that_names_no_input_serves_every_stage(data, tmp_path):
    config = write_files(tmp_path, {"team.toml": b"[ingest]\ninputs = []"}) / "team.toml"
    folder = vaersmine.ingest(data, tmp_path / "run", config).path
    assert vaersmine.count(folder, config).stages_run == ["count"]
    assert stored(folder)["ingest"]["inputs"] == [str(data)]


def test_a_stage_out_of_order_names_the_command_to_run(data, tmp_path):
    folder = tmp_path / "run"
    assert "`vaersmine ingest INPUT -d " in refusal(vaersmine.count, folder)
    assert not folder.exists()
    vaersmine.ingest(data, folder)
    assert "`vaersmine count -d " in vaersmine_cli("score", "-d", folder, status=2).stderr
    assert f"`vaersmine count -d {folder}`, then `vaersmine fit -d {folder}`" in refusal(vaersmine.query, folder)


@pytest.mark.parametrize(
    ("override", "needed"),
    [("ingest.narratives=false", "ingest"), ("ingest.inputs=other", "ingest"), ("reports.foreign=true", "count")],
)
def test_a_later_stage_cannot_change_an_earlier_ones_settings(override, needed, folder):
    before = snapshot(folder)
    said = refusal(vaersmine.report, folder, overrides=[override])
    assert override.partition("=")[0] in said and f"`vaersmine {needed}" in said
    assert snapshot(folder) == before


def test_stale_results_are_removed(folder):
    done = vaersmine.count(folder, overrides=["count.product=type"])
    assert {path.name for path in folder.iterdir()} == {
        "config.toml",
        "manifest.json",
        "narratives",
        "parsed",
        "tables",
    }
    assert "`vaersmine fit -d " in refusal(lambda: done.scores)


def test_a_format_that_is_no_longer_asked_for_is_removed(folder):
    vaersmine.report(folder, overrides=QUICK)
    assert [path.name for path in folder.glob("signals.*")] == ["signals.parquet"]


def test_a_hand_edited_config_makes_results_stale_until_the_stages_run(folder):
    edit(folder / "config.toml", 'product = "name"', 'product = "type"')
    assert "count.product changed in config.toml" in refusal(vaersmine.query, folder)
    assert "`vaersmine count -d " in refusal(vaersmine.report, folder)
    for stage in (vaersmine.count, vaersmine.fit, vaersmine.score):
        stage(folder)
    assert set(vaersmine.query(folder)["PRODUCT"]) == {"VAX0", "VAX1", "VAX2", "VAX3"}


def test_a_dictionary_added_by_hand_makes_results_stale(folder):
    edit(folder / "config.toml", "[ingest]\n", '[ingest]\nmeddra = "MedAscii"\n')
    assert "ingest.meddra changed in config.toml" in refusal(vaersmine.query, folder)


def test_a_spoilt_config_is_named_and_run_restores_it(data, folder):
    before = snapshot(folder)
    edit(folder / "config.toml", "[count]", "[count")
    assert "config.toml is not valid TOML" in refusal(vaersmine.report, folder)
    assert vaersmine.run(data, folder, overrides={"report.formats": ["csv"]}).stages_run == []
    (aside,) = folder.glob("config.edited-*")
    assert snapshot(folder) == before | {aside.name: aside.read_bytes()}
