"""The run's scores, as its methods declare them."""

from vaersmine.methods import methods_named, methods_of
from vaersmine.methods.method import Method
from vaersmine.outputs.page.packed_tables import Json
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.setting_conditions import score_conditions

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
