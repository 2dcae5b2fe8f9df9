"""count: the second stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, python_function
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.outputs import wording
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR


@python_function
def count(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = ()
) -> Answer[Run]:
    """Select the reports, and count the observed and expected reports of each pair.

    Returns
    -------
    Run
        Its `manifest` says where each input row went.

    Examples
    --------
    >>> vaersmine.count("demo-run").manifest.counted.whole.reports
    7150
    """
    done = execute(["count"], (), run_dir, config, overrides)

    def show() -> None:
        say(wording.data_sentence(done.manifest))
        say(wording.rows_sentence(done.manifest))
        show_next_step("count", done)

    return Answer(lambda: done, show)
