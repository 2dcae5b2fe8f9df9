"""run: all five stages, into a run directory or a history."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.arguments import python_function
from vaersmine.commands.terminal.console import progress_bar
from vaersmine.commands.terminal.news import show_news
from vaersmine.commands.terminal.summary import show_summary
from vaersmine.errors import VaersmineError
from vaersmine.notices import warn
from vaersmine.pipeline.brief import News
from vaersmine.pipeline.history import add_to_history
from vaersmine.pipeline.request import InputPaths, Request
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.manifest import STAGES
from vaersmine.settings_files import Overrides

NEW_SIGNALS = 3


@python_function
def run(
    inputs: InputPaths = (),
    run_dir: PathLike = DEFAULT_RUN_DIR,
    config: PathLike | None = None,
    overrides: Overrides = (),
) -> Run:
    """All five stages, reusing each whose input and settings have not changed.

    Parameters
    ----------
    inputs : path or list of paths
        Files, archives, or folders of them. With none, and no `config`, the run goes on from its stored settings.
    run_dir : path
        Where the results go.
    config : path, optional
        A TOML file of settings.
    overrides : dict or list of str
        Single settings, as in {"count.product": "type"} or ["count.product=type"].

    Returns
    -------
    Run
        Its `signals`, `scores` and `prior` are Polars frames.

    Examples
    --------
    >>> vaersmine.run("sample_data", "my-run", overrides={"report.formats": []}).stages_run
    ['ingest', 'count', 'fit', 'score', 'report']
    """
    return execute(STAGES, inputs, run_dir, config, overrides)


@python_function
def run_history(
    inputs: InputPaths,
    history_dir: PathLike,
    config: PathLike | None = None,
    overrides: Overrides = (),
    keep: int | None = None,
    tell: Callable[[Run, News | None], None] = lambda run, news: None,
) -> tuple[Run, News | None] | None:
    """Add a dated run to a history, as `run --history` does, unless neither input nor settings changed.

    Parameters
    ----------
    inputs, config, overrides
        As for `run`.
    history_dir : path
        The folder of dated runs.
    keep : int, optional
        Remove all but the newest `keep` runs.
    tell : callable
        Gets the run and its news just before the run becomes the latest, so that a job that dies may repeat its
        news but never loses it.

    Returns
    -------
    (Run, News or None), or None
        The added run and its news, which the first run lacks. None where nothing changed.

    Examples
    --------
    >>> run, news = vaersmine.run_history("sample_data", "history", overrides={"report.formats": []})
    >>> news is None
    True
    """

    def warn_and_tell(added: Run, news: News | None) -> None:
        warn(*added.warnings)
        tell(added, news)

    return add_to_history(Request(STAGES, inputs, config, overrides), history_dir, keep, warn_and_tell)


def command(
    inputs: options.Inputs = None,
    run_dir: Annotated[
        Path | None, Option("--run-dir", "-d", metavar="DIR", help=f"The run directory. [default: {DEFAULT_RUN_DIR}]")
    ] = None,
    config: options.Config = None,
    overrides: options.Overrides = None,
    history: Annotated[
        Path | None,
        Option(metavar="DIR", help="In place of -d: add a dated run under DIR, and print only what changed."),
    ] = None,
    alert: Annotated[bool, Option("--alert", help="With --history: exit with 3 if there are new signals.")] = False,
    keep: Annotated[int | None, Option(metavar="N", help="With --history: remove all but the newest N runs.")] = None,
) -> None:
    if history is None:
        if alert or keep is not None:
            raise VaersmineError("--alert and --keep compare runs, so they need --history DIR.")
        with progress_bar():
            done = run(inputs or (), run_dir or DEFAULT_RUN_DIR, config, overrides or ())
        show_summary(done)
        return
    if run_dir is not None:
        raise VaersmineError("--history names the run directory itself. Leave out -d.")
    with ExitStack() as bar:
        bar.enter_context(progress_bar())

        def tell(added: Run, news: News | None) -> None:
            bar.close()
            show_news(added, news, previous_stays=keep != 1)

        added = run_history(inputs or (), history, config, overrides or (), keep, tell)
    if alert and added and added[1] and added[1].has_new_signals:
        raise typer.Exit(NEW_SIGNALS)
