"""ingest: the first stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, python_function
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.phrases import counted
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR


@python_function
def ingest(
    inputs: options.Inputs = (),
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
    config: options.Config = None,
    overrides: options.Overrides = (),
) -> Answer[Run]:
    """Read the input into Parquet.

    Returns
    -------
    Run
        Its `manifest` says what was read.

    Examples
    --------
    >>> vaersmine.ingest("sample_data", "my-run").manifest.ingested.reports
    7500
    """
    done = execute(["ingest"], inputs, run_dir, config, overrides)

    def show() -> None:
        say(f"Read {counted(done.manifest.ingested.reports, 'report')}, follow-ups included.")
        show_next_step("ingest", done)

    return Answer(lambda: done, show)
