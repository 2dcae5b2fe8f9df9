"""report: the last stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.arguments import python_function
from vaersmine.commands.terminal.console import progress_bar
from vaersmine.commands.terminal.summary import show_summary
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.settings_files import Overrides


@python_function
def report(run_dir: PathLike = DEFAULT_RUN_DIR, config: PathLike | None = None, overrides: Overrides = ()) -> Run:
    """Write the lists, the workbook and the web page.

    Parameters
    ----------
    run_dir, config, overrides
        As for `run`. They change the settings that the directory holds.

    Returns
    -------
    Run
        Its `signals` is a Polars frame.

    Examples
    --------
    >>> vaersmine.report("demo-run", overrides={"report.rule": "N = 0"}).signals.height
    0
    """
    return execute(["report"], (), run_dir, config, overrides)


def command(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = None
) -> None:
    with progress_bar():
        done = report(run_dir, config, overrides or ())
    show_summary(done)
