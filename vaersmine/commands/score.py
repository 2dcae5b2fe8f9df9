"""score: the fourth stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, python_function
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR
from vaersmine.rundir.table_names import Table


@python_function
def score(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = ()
) -> Answer[Run]:
    """Score every pair by each of the methods in `score.methods`.

    Returns
    -------
    Run
        Its `scores` is a Polars frame.

    Examples
    --------
    >>> vaersmine.score("demo-run", overrides={"score.stratified_prr": True}).stages_run
    ['score']
    """
    done = execute(["score"], (), run_dir, config, overrides)

    def show() -> None:
        say(f"The scores are in {done.path / Table.SCORES}.")
        show_next_step("score", done)

    return Answer(lambda: done, show)
