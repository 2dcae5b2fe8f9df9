"""ingest: the first stage, by itself."""

from vaersmine.commands import options
from vaersmine.commands.arguments import python_function
from vaersmine.commands.terminal.console import progress_bar, say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.phrases import counted
from vaersmine.pipeline.request import InputPaths
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.settings_files import Overrides


@python_function
def ingest(
    inputs: InputPaths = (),
    run_dir: PathLike = DEFAULT_RUN_DIR,
    config: PathLike | None = None,
    overrides: Overrides = (),
) -> Run:
    """Read the input into Parquet.

    Parameters
    ----------
    inputs, run_dir, config, overrides
        As for `run`.

    Returns
    -------
    Run
        Its `manifest` says what was read.

    Examples
    --------
    >>> vaersmine.ingest("sample_data", "my-run").manifest.ingested.reports
    7500
    """
    return execute(["ingest"], inputs, run_dir, config, overrides)


def command(
    inputs: options.Inputs = None,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
    config: options.Config = None,
    overrides: options.Overrides = None,
) -> None:
    with progress_bar():
        done = ingest(inputs or (), run_dir, config, overrides or ())
    say(f"Read {counted(done.manifest.ingested.reports, 'report')}, follow-ups included.")
    show_next_step("ingest", done)
