"""score: the fourth stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.arguments import python_function
from vaersmine.commands.terminal.console import progress_bar, say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.table_names import Table
from vaersmine.settings_files import Overrides


@python_function
def score(run_dir: PathLike = DEFAULT_RUN_DIR, config: PathLike | None = None, overrides: Overrides = ()) -> Run:
    """Score every pair by each of the methods in `score.methods`.

    Parameters
    ----------
    run_dir, config, overrides
        As for `run`. They change the settings that the directory holds.

    Returns
    -------
    Run
        Its `scores` is a Polars frame.

    Examples
    --------
    >>> vaersmine.score("demo-run", overrides={"score.stratified_prr": True}).stages_run
    ['score']
    """
    return execute(["score"], (), run_dir, config, overrides)


def command(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = None
) -> None:
    with progress_bar():
        done = score(run_dir, config, overrides or ())
    say(f"The scores are in {done.path / Table.SCORES}.")
    show_next_step("score", done)
