"""A run that adds to a history, and does nothing when neither input nor settings changed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from vaersmine.errors import VaersmineError
from vaersmine.paths import typed_path
from vaersmine.pipeline.brief import Brief, make_brief
from vaersmine.pipeline.changes import same_question
from vaersmine.pipeline.running import Request, Run, advance, input_warnings
from vaersmine.rundir import PathLike
from vaersmine.rundir.history import History, history_of
from vaersmine.rundir.manifest import STAGES, NewerFormatError
from vaersmine.rundir.publishing import exclusive
from vaersmine.rundir.reader import StoredRun, find_run
from vaersmine.rundir.table_names import Document, Table, is_table
from vaersmine.rundir.writer import drafting
from vaersmine.version import __version__

Added = tuple[Run, Brief]


def add_to_history(
    request: Request, history_dir: PathLike, keep: int | None, tell: Callable[[Run, Brief], None]
) -> Added | None:
    """The added run and its brief, or None where nothing changed.

    `tell` gets them just before the run joins the history, so a job that dies may repeat its news but never loses it.
    """
    if keep is not None and keep < 1:
        raise VaersmineError("--keep must be at least 1, since the next run is compared with the last.")
    history = History(typed_path(history_dir))
    if find_run(history.folder):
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
        warnings = [*input_warnings(request.repeated_run, draft.manifest), *draft.warnings]
        whole = _newest_whole_run(history.runs(), warnings)
        brief = brief_beside(draft, whole, history.next_run.parent)
        if not history.runs():
            brief.has_new_signals = False
        elif whole is None:
            brief.warnings.insert(0, "No earlier run is whole, so every signal counts as new.")
        draft.add_to_report(Document.BRIEF, brief.model_dump_json().encode())
        draft.publish()
    return Run(history.next_run, draft.manifest, ran, [*warnings, *draft.manifest.warnings()]), brief


def brief_of(run: StoredRun) -> Brief:
    """The brief that its job mailed; or else one beside the run before it in its history, if there is any."""
    if run.has(Document.BRIEF):
        return Brief.model_validate_json(run.read_text(Document.BRIEF))
    whole = _newest_whole_run(runs_before(run.folder), [])
    return brief_beside(run, whole)


def runs_before(folder: Path) -> list[Path]:
    history = history_of(folder)
    return [run for run in history.runs() if run.name < folder.name] if history else []


def brief_beside(new: StoredRun, old: StoredRun | None, scratch: Path | None = None) -> Brief:
    """After a change of version, the old run's reports are analysed again. That parts news from a change of method."""
    new.require(Table.FINDINGS)
    if old is None or _versions(old) == _versions(new) or _versions(new) != {__version__}:
        return make_brief(new, old)
    if same_question(old, new):
        return make_brief(new, old, redone=new)
    request = Request(STAGES[1:], overrides={"report.formats": []})
    with TemporaryDirectory(dir=scratch) as folder, drafting(Path(folder), old) as draft:
        try:
            advance(draft, request, request.settings(old))
        except VaersmineError as error:
            brief = make_brief(new, old)
            brief.warnings.append(
                f"Changes of method may be among the news, as the old run cannot be repeated: {error}"
            )
            return brief
        return make_brief(new, old, redone=draft)


def _versions(run: StoredRun) -> set[str]:
    return {record.program_version for stage, record in run.manifest.stages().items() if stage != "ingest"}


def _opened(folder: Path) -> StoredRun | None:
    """The run in this folder, or None if it is damaged, which must not stop an unattended job."""
    try:
        return find_run(folder)
    except NewerFormatError:
        raise
    except VaersmineError:
        return None


def _newest_whole_run(runs: list[Path], warnings: list[str]) -> StoredRun | None:
    for folder in reversed(runs):
        run = _opened(folder)
        if (
            run
            and run.manifest.report
            and not any(run.damaged_file(r, is_table) for r in run.manifest.stages().values())
        ):
            return run
        warnings.append(f"Files of {folder} are missing or changed, so the new run is not compared with it.")
    return None
