"""A run that adds to a history, and does nothing when neither input nor settings changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vaersmine.errors import VaersmineError
from vaersmine.paths import typed_path
from vaersmine.pipeline.brief import News, gather_news, news_without_comparison
from vaersmine.pipeline.changes import same_question
from vaersmine.pipeline.request import Request, input_warnings
from vaersmine.pipeline.running import Run, advance
from vaersmine.rundir import PathLike
from vaersmine.rundir.history import History
from vaersmine.rundir.manifest import STAGES, NewerFormatError
from vaersmine.rundir.publishing import exclusive
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.result_files import RunFiles, drafting, find_result, is_table

Added = tuple[Run, News | None]


def add_to_history(
    request: Request, history_dir: PathLike, keep: int | None, tell: Callable[[Run, News | None], None]
) -> Added | None:
    """The added run and its news, which the first run lacks; or None where nothing changed.

    `tell` gets them just before the run joins the history, so a job that dies may repeat its news but never loses it.
    """
    if keep is not None and keep < 1:
        raise VaersmineError("--keep must be at least 1, since the next run is compared with the last.")
    history = History(typed_path(history_dir))
    if find_result(history.folder):
        raise VaersmineError(f"{history.folder} is a run directory. Give --history a folder of its own.")
    with exclusive(history.folder):
        history.clean_up()
        try:
            if added := _draft_run(history, request):
                with history.adding_next_run() as path:
                    added = replace(added[0], path=path), added[1]
                    tell(*added)
        finally:
            history.clean_up()
        if keep:
            history.keep_newest(keep)
    return added


def _draft_run(history: History, request: Request) -> Added | None:
    previous = next(filter(None, map(_opened, reversed(history.runs()))), None)
    with drafting(history.next_run, previous) as draft:
        ran = advance(draft, request, request.settings(previous))
        if not ran:
            return None
        draft.publish()
    warnings = [*input_warnings(request.repeated_run, draft.manifest), *draft.warnings, *draft.manifest.warnings()]
    run = Run(history.next_run, draft.manifest, ran, warnings)
    if not history.runs():
        return run, None
    new, whole = StoredRun(RunFiles(run.path, run.manifest)), _newest_whole_run(history, warnings)
    if whole is None:
        return run, news_without_comparison(new)
    with _by_todays_methods(whole, new, history, warnings) as redone:
        return run, gather_news(StoredRun(whole), new, redone)


def _opened(folder: Path) -> RunFiles | None:
    """The run in this folder, or None if it is damaged, which must not stop an unattended job."""
    try:
        return find_result(folder)
    except NewerFormatError:
        raise
    except VaersmineError:
        return None


def _newest_whole_run(history: History, warnings: list[str]) -> RunFiles | None:
    for folder in reversed(history.runs()):
        run = _opened(folder)
        if (
            run
            and run.manifest.report
            and not any(run.damaged_file(r, is_table) for r in run.manifest.stages().values())
        ):
            return run
        warnings.append(f"Files of {folder} are missing or changed, so the new run is not compared with it.")
    return None


@contextmanager
def _by_todays_methods(
    old: RunFiles, new: StoredRun, history: History, warnings: list[str]
) -> Iterator[StoredRun | None]:
    """What this version makes of the old run's reports and settings. That parts news from a change of method."""
    if all(record.is_by_this_version for record in old.manifest.stages().values()):
        yield None
    elif same_question(StoredRun(old), new):
        yield new
    else:
        request = Request(STAGES[1:], overrides={"report.formats": []})
        with drafting(history.next_run.with_name("redone"), old) as draft:
            try:
                advance(draft, request, request.settings(old))
                redone = StoredRun(draft)
            except VaersmineError as error:
                warnings.append(f"Changes of method may be among the news, as the old run cannot be repeated: {error}")
                redone = None
            yield redone
