"""The words, scores, definitions and provenance that the scripts show."""

from vaersmine import columns
from vaersmine.methods import methods_named, methods_of
from vaersmine.methods.method import Method
from vaersmine.names import LETTERS, SPELLINGS
from vaersmine.outputs import wording
from vaersmine.outputs.page.item_names import shown_names
from vaersmine.outputs.page.packed_tables import Json
from vaersmine.outputs.page.pair_tables import FEWEST_DESCRIBED, watch_names
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.outputs.wording import input_files, shown_settings
from vaersmine.phrases import listed
from vaersmine.rundir.reader import StoredRun
from vaersmine.settings import PATH_KEYS, Settings
from vaersmine.sql import score_conditions

_MAIN_SETTINGS = ("report.rule", "score.methods", "count.product", "count.strata", "count.age_bands")
_SHOWN_ELSEWHERE = (*PATH_KEYS, "report.watch", "count.subsets")
MOST_LISTS = 200  # Of named subsets, and again of watch lists.
_MOST_REMARKS = 30
_NOT_RATES = "Reports are unverified, and do not tell how many people were exposed, so no figure here is a risk."


def page_texts(run: StoredRun, lists: SignalLists) -> Json:
    words, watched = run.words, watch_names(lists)
    shown = watched[:MOST_LISTS]
    return {
        "title": f"{words.source} findings" if words.source else "Findings",
        "words": {"source": words.source, "product": words.product, "products": f"{words.product}s"},
        "notProof": columns.NOT_PROOF,
        "notRates": _NOT_RATES,
        "focus": listed(run.settings.report.focus) if run.settings.report.focus else None,
        "onsetsStandOutBelow": columns.ONSETS_STAND_OUT_BELOW,
        "rule": run.settings.report.rule,
        "strength": columns.strength_column(run.score_columns),
        "hasSerious": "serious" in run.report_fields,
        "fewestDescribed": FEWEST_DESCRIBED,
        "measures": shown_measures(run),
        "caveats": list(dict.fromkeys(caveat for method in run_methods(run) for caveat in method.caveats)),
        "meanings": _meanings(run),
        "checks": lists.checks.to_dicts(),
        "watchLists": [
            {"text": text, "condition": run.settings.report.watch.get(name)}
            for name, text in zip(shown, shown_names(shown), strict=True)
        ],
        "watchListsLeftOut": len(watched) - len(shown),
        "spellings": SPELLINGS,
        "letters": LETTERS,
        "about": _about(lists),
    }


def _meanings(run: StoredRun) -> dict[str, str]:
    scores = {name: columns.SCORE_COLUMNS[name] for name in run.score_columns if name not in columns.KEYS}
    dated = {"FIRST_SIGNAL": columns.LIST_COLUMNS["FIRST_SIGNAL"]} if run.settings.count.over_time else {}
    return scores | {"PASSES": columns.JUDGEMENT_COLUMNS["PASSES"]} | columns.FINDING_COLUMNS | dated


def _about(lists: SignalLists) -> Json:
    manifest, settings = lists.manifest, shown_settings(lists.settings)
    changed = [key for key in lists.settings.changes_from(Settings()) if key not in _SHOWN_ELSEWHERE]
    dictionary = manifest.ingested.meddra
    return {
        "rows": wording.rows_sentence(manifest),
        "warnings": _first_remarks(manifest.shareable_warnings()),
        "notes": _first_remarks(manifest.notes()),
        "strata": manifest.strata,
        "inputs": listed(input_files(manifest), 40),
        "dictionary": dictionary and dictionary.version,
        "mainSettings": [(key, settings[key]) for key in dict.fromkeys((*_MAIN_SETTINGS, *changed))],
        "settings": list(settings.items()),
    }


def _first_remarks(remarks: list[str]) -> list[str]:
    rest = len(remarks) - _MOST_REMARKS
    return [*remarks[:_MOST_REMARKS], f"{rest:,} more did not fit on this page."] if rest > 0 else remarks


_MOST_MAIN = 3


def run_methods(run: StoredRun) -> list[Method]:
    return methods_named(run.settings.score.methods)


def shown_measures(run: StoredRun) -> list[Json]:
    """The main ones come first, and are in every table and plot."""
    main = _main_methods(run)
    return [
        {
            "title": method.title,
            "label": method.label,
            "reading": method.reading,
            "estimate": method.estimate,
            "low": method.lower,
            "high": method.upper,
            "strength": method.lower or method.estimate,
            "coverage": method.coverage,
            "isRatio": method.is_ratio,
            "level": method.level,
            "main": method in main,
        }
        for method in dict.fromkeys([*main, *run_methods(run)])
    ]


def main_scores(run: StoredRun) -> list[str]:
    """The columns that every table of pairs has."""
    counts = ["N", "N_SERIOUS", "E"] if "serious" in run.report_fields else ["N", "E"]
    scores = (name for method in _main_methods(run) for name in (method.estimate, method.lower, method.upper))
    return [*counts, *filter(None, scores)]


def _main_methods(run: StoredRun) -> list[Method]:
    """Those that the rule names, and those with a usual level, by which pairs also become candidates."""
    rule, _ = score_conditions(run.settings, run.score_columns)
    methods = run_methods(run)
    wanted = [*methods_of(rule.columns), *(method for method in methods if method.level)]
    return list(dict.fromkeys(method for method in wanted if method in methods))[:_MOST_MAIN] or methods[:1]
