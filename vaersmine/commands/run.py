"""run: all five stages, into a run directory or a history."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from vaersmine.commands import options
from vaersmine.commands.brief import show_brief
from vaersmine.commands.interface import Answer, python_function
from vaersmine.commands.terminal.console import progress_bar, say
from vaersmine.commands.terminal.summary import show_summary
from vaersmine.errors import PendingAlert, VaersmineError, command, warn
from vaersmine.paths import typed_path
from vaersmine.pipeline.brief import Brief
from vaersmine.pipeline.history import add_to_history
from vaersmine.pipeline.running import Request, Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.history import History
from vaersmine.rundir.manifest import STAGES

Tell = Callable[[Run, Brief | None], None]
Keep = Annotated[int | None, Option(metavar="N", help="With --history: remove all but the newest N runs.")]


@python_function
def run(
    inputs: options.Inputs = (),
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
    config: options.Config = None,
    overrides: options.Overrides = (),
) -> Answer[Run]:
    """All five stages, reusing each whose input and settings have not changed.

    With no `inputs` and no `config`, the run goes on from its stored settings.

    Returns
    -------
    Run
        Its `signals`, `scores` and `prior` are Polars frames.

    Examples
    --------
    >>> vaersmine.run("sample_data", "my-run", overrides={"report.formats": []}).stages_run
    ['ingest', 'count', 'fit', 'score', 'report']
    """
    done = execute(STAGES, inputs, run_dir, config, overrides)
    return Answer(lambda: done, lambda: show_summary(done))


@python_function
def run_history(
    inputs: options.Inputs,
    history_dir: Annotated[PathLike, "The folder of dated runs."],
    config: options.Config = None,
    overrides: options.Overrides = (),
    keep: Keep = None,
    tell: Annotated[
        Tell, "Gets the run and its brief just before the run joins, so that a job that dies never loses its news."
    ] = lambda run, news: None,
) -> Answer[tuple[Run, Brief | None] | None]:
    """Add a dated run to a history, as `run --history` does, unless neither input nor settings changed.

    Returns
    -------
    (Run, Brief or None), or None
        The added run and its brief, which the first run lacks. None where nothing changed.

    Examples
    --------
    >>> run, news = vaersmine.run_history("sample_data", "history", overrides={"report.formats": []})
    >>> news is None
    True
    """
    is_first = not History(typed_path(history_dir)).runs()

    def warn_and_tell(added: Run, news: Brief) -> None:
        warn(*added.warnings)
        tell(added, None if is_first else news)

    added = add_to_history(Request(STAGES, inputs, config, overrides), history_dir, keep, warn_and_tell)
    return Answer(lambda: added and (added[0], None if is_first else added[1]), lambda: None)


def command_line(
    inputs: Annotated[list[str] | None, options.INPUTS] = None,
    run_dir: Annotated[
        Path | None, Option("--run-dir", "-d", metavar="DIR", help=f"The run directory. [default: {DEFAULT_RUN_DIR}]")
    ] = None,
    config: Annotated[Path | None, options.CONFIG] = None,
    overrides: Annotated[list[str] | None, options.OVERRIDES] = None,
    history: Annotated[
        Path | None,
        Option(metavar="DIR", help="In place of -d: add a dated run under DIR, and print its brief."),
    ] = None,
    alert: Annotated[bool, Option("--alert", help="With --history: exit with 3 if there is news.")] = False,
    keep: Keep = None,
) -> None:
    """One command for two functions, so it has options of its own."""
    if history is None:
        if alert or keep is not None:
            raise VaersmineError("--alert and --keep compare runs, so they need --history DIR.")
        with progress_bar():
            done = run(inputs or (), run_dir or DEFAULT_RUN_DIR, config, overrides or ())
        show_summary(done)
        return
    if run_dir is not None:
        raise VaersmineError("--history names the run directory itself. Leave out -d.")
    marker = History(typed_path(history)).pending_alert
    was_pending = marker.exists()
    with ExitStack() as bar:
        bar.enter_context(progress_bar())

        def mail(added: Run, news: Brief) -> None:
            bar.close()
            warn(*(warning for warning in added.warnings if warning not in added.manifest.warnings()))
            show_brief(news, ["-d", added.path])
            if alert and news.has_new_signals:
                marker.touch()

        added = add_to_history(Request(STAGES, inputs or (), config, overrides or ()), history, keep, mail)
    if alert and marker.exists():
        if was_pending and not added:
            say(f"An earlier job ended before it could give its alert. Its news: {command('brief', '-d', history)}")
        raise PendingAlert(marker)
