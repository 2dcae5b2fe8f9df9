"""report: the last stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, python_function
from vaersmine.commands.terminal.summary import show_summary
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR


@python_function
def report(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = ()
) -> Answer[Run]:
    """Write the lists, the workbook and the web page.

    Returns
    -------
    Run
        Its `signals` is a Polars frame.

    Examples
    --------
    >>> vaersmine.report("demo-run", overrides={"report.rule": "N = 0"}).signals.height
    0
    """
    done = execute(["report"], (), run_dir, config, overrides)
    return Answer(lambda: done, lambda: show_summary(done))
