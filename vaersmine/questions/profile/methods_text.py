"""methods.md: a paragraph on this very analysis, its references, and where it stands with READUS-PV."""

import re
from collections.abc import Iterator, Sequence

from vaersmine.columns import ALL, NOT_PROOF, TOPIC
from vaersmine.methods import METHODS, methods_named
from vaersmine.outputs.wording import input_files
from vaersmine.phrases import counted, counted_reports, listed, setting_value, visible
from vaersmine.questions.profile.characteristics import LAST_DAY, MIDDAY
from vaersmine.questions.profile.study import Study
from vaersmine.rundir.cases import band_names
from vaersmine.settings import GroupRule, NamePattern, Settings, as_rule

_READUS = "Fusaroli and others (2024), doi:10.1007/s40264-024-01421-9"
_ANSWERED = {
    "4a, the design": "The paragraph's first sentence",
    "5, data, its custodians, dictionary and cleaning": (
        "The paragraph and `flow.csv`. Add the day of the download, and your reasons"
    ),
    "6, population and variables": "The paragraph, and the sheet Settings of `profile.xlsx`. Add your reasons",
    "7, statistics": "The paragraph. `vaersmine explain` gives a pair's sensitivity analyses",
    "8, reports at each step, and whom they describe": "`flow.csv` and `characteristics.csv`",
    "9, estimates with intervals": "`events.csv`",
    "13, limits": "The paragraph's last sentences. Add those of your own question",
    "14, software and settings": "The paragraph. Keep `config.toml` and `manifest.json` of the run with your data",
}
_LEFT_TO_THE_AUTHOR = (
    "1 to 3, and 4b: the title, the background, your objectives, and any review of single cases in the design",
    "7 and 10: the method and results of any review of single cases",
    "11 and 12: the key results, and how they stand beside other evidence",
    "14: funding, conflicts of interest, access to the data, and any registered protocol",
)


def methods_text(study: Study) -> str:
    methods = methods_named(study.run.settings.score.methods)
    sentences = [*_data(study), *_selection(study), *_statistics(study), *_limits(study)]
    sections = {
        "# Methods": _as_text(" ".join(sentences)),
        "## References": "\n".join(
            [*(f"- {one.label}: {one.reference}" for one in methods), f"- READUS-PV: {_READUS}"]
        ),
        "## READUS-PV items answered here": "\n".join(
            ["| Item | Where |", "|---|---|", *(f"| {item} | {where} |" for item, where in _ANSWERED.items())]
        ),
        "## READUS-PV items left to the author": "\n".join(f"- {item}" for item in _LEFT_TO_THE_AUTHOR),
    }
    return "\n".join(f"{title}\n\n{body}\n" for title, body in sections.items())


def provenance_sentence(study: Study) -> str:
    return f"Reports{_source_and_period(study)}. Counts of reports are no rates, and no proof of cause."


def _source_and_period(study: Study) -> str:
    counts, source = study.run.manifest.counted, study.run.words.source
    period = f", received from {counts.first_received} to {counts.last_received}" if counts.first_received else ""
    return f" in {source or 'a table of cases'}{period}"


def _data(study: Study) -> Iterator[str]:
    manifest, settings = study.run.manifest, study.run.settings
    yield (
        f"We made a disproportionality analysis of individual case safety reports"
        f"{_source_and_period(study)} ({listed(input_files(manifest), 3)}), with vaersmine {manifest.program_version}."
    )
    first = manifest.counted.first_received
    yield from (fact for fact, before in study.run.source.facts if before is None or (first and first < before))
    losses = [step.loss for step in study.steps if step.cleaning]
    whole = manifest.counted.whole
    yield (
        f"Of {counted(manifest.counted.rows.read, 'row')}, {whole.reports:,} were counted, with "
        f"{counted(whole.products, 'product')} and {counted(whole.terms, 'term')}"
        + (f"; we left out {listed(losses)}." if losses else ".")
    )
    if manifest.counted.rows.follow_up:
        merged = settings.reports.follow_ups == "merge"
        yield "Follow-ups were merged with their first report." if merged else "Only each case's first report was used."
    if settings.reports.duplicates == "keep":
        yield "Probable duplicates were not removed."
    filters = settings.reports.model_dump(mode="json", exclude_defaults=True, exclude={"follow_ups", "duplicates"})
    if filters:
        yield f"The filters were {listed([f'{key} = {setting_value(value)}' for key, value in filters.items()])}."
    dictionary = manifest.ingested.meddra
    yield (
        f"Terms were mapped to the preferred terms of MedDRA {dictionary.version}."
        if dictionary
        else "Terms were taken as they had been coded, without mapping to one version of a dictionary."
    )
    if renames := [f"{old} as {new}" for old, new in settings.ingest.synonyms.items()]:
        yield f"We counted {listed(renames, 10)}."
    if settings.count.exclude_events:
        yield f"These terms were dropped before counting: {listed(settings.count.exclude_events, 10)}."


def _selection(study: Study) -> Iterator[str]:
    settings = study.run.settings
    yield f"We studied the {counted_reports(study.reports, study.title)}."
    if condition := settings.count.subsets.get(study.subset):
        yield f"That subset is the reports where {condition}."
    for groups, column in ((settings.groups.products, "PRODUCT"), (settings.groups.events, "EVENT")):
        for name, members in groups.items():
            if name in study.events[column]:
                yield f'The group "{name}" has the reports of {_rule_in_words(as_rule(members))}.'
    if TOPIC in study.events["EVENT_KIND"]:
        yield "Topics are vaersmine's own model-compiled sets of terms, and not MedDRA queries."
    if study.versus:
        words, reports = study.versus
        yield f"They are described beside the {counted_reports(reports, words)}.{study.overlap}"


def _rule_in_words(rule: GroupRule) -> str:
    def names(members: Sequence[str | NamePattern]) -> str:
        return listed([one if isinstance(one, str) else f"the names like {one.like}" for one in members])

    ways = [f"any of {names(rule.any)}"] if rule.any else []
    ways += [" together with ".join(f"one of {names(members)}" for members in rule.together)] if rule.together else []
    return ", or of ".join(ways) + (f", except {names(rule.except_)}" if rule.except_ else "")


def _statistics(study: Study) -> Iterator[str]:
    settings = study.run.settings
    strata = study.run.manifest.strata
    bands = f" (age in years: {', '.join(band_names(settings.count.age_bands))})" if "age" in strata else ""
    background = "all other counted reports" + ("" if study.subset == ALL else " of the subset")
    yield (
        f"Each pair of a {study.run.words.product} and an event was compared with {background}"
        + (" that met the same condition" if study.chosen.where else "")
        + ", each report counting once."
    )
    yield (
        f"Expected counts were stratified by {listed(strata)}{bands}, unknown values forming strata of their own."
        if strata
        else "Nothing was stratified."
    )
    methods = methods_named(settings.score.methods)
    described = [f"{one.label} with a {one.coverage}% interval" if one.coverage else one.label for one in methods]
    yield f"We computed {listed(described)}."
    changed = settings.changes_from(Settings())
    tuned = [f"{key} = {setting_value(now)}" for key, (_, now) in changed.items() if key.startswith(("fit.", "score."))]
    yield f"The methods had their default settings{f' but for {listed(tuned)}' if tuned else ''}."
    yield f"A signal was defined as {' '.join(settings.report.rule.split())}."
    if len(study.onset.days):
        yield (
            f"Onsets of 0 to {LAST_DAY} days were summarised, and a Weibull distribution was fitted by maximum "
            f"likelihood to the days plus {MIDDAY}, with Wald intervals on the logarithms of its parameters."
        )


def _limits(study: Study) -> Iterator[str]:
    yield (
        "Reports are spontaneous and unverified, and the number of people exposed is unknown, so these figures "
        "describe reporting and give no rate or risk."
    )
    yield "Publicity, the health of those exposed and changes in coding can all raise or hide a signal."
    yield from dict.fromkeys(caveat for name in study.run.settings.score.methods for caveat in METHODS[name].caveats)
    yield NOT_PROOF


def _as_text(words: str) -> str:
    """Names and conditions must not turn into links, emphasis or HTML."""
    markup = r"[\\`*]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, lambda found: f"\\{found[0]}", " ".join(visible(words).split()))
