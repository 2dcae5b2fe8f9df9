"""count: the second stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.arguments import python_function
from vaersmine.commands.terminal.console import progress_bar, say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.outputs import wording
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.settings_files import Overrides


@python_function
def count(run_dir: PathLike = DEFAULT_RUN_DIR, config: PathLike | None = None, overrides: Overrides = ()) -> Run:
    """Select the reports, and count the observed and expected reports of each pair.

    Parameters
    ----------
    run_dir, config, overrides
        As for `run`. They change the settings that the directory holds.

    Returns
    -------
    Run
        Its `manifest` says where each input row went.

    Examples
    --------
    >>> vaersmine.count("demo-run").manifest.counted.whole.reports
    7150
    """
    return execute(["count"], (), run_dir, config, overrides)


def command(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = None
) -> None:
    with progress_bar():
        done = count(run_dir, config, overrides or ())
    say(wording.data_sentence(done.manifest))
    say(wording.rows_sentence(done.manifest))
    show_next_step("count", done)
