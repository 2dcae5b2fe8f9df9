"""fit: the third stage, by itself."""

from vaersmine.columns import PRIOR_PARAMETERS
from vaersmine.commands import options
from vaersmine.commands.arguments import python_function
from vaersmine.commands.terminal.console import progress_bar, say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.settings_files import Overrides


@python_function
def fit(run_dir: PathLike = DEFAULT_RUN_DIR, config: PathLike | None = None, overrides: Overrides = ()) -> Run:
    """Fit the priors.

    Parameters
    ----------
    run_dir, config, overrides
        As for `run`. They change the settings that the directory holds.

    Returns
    -------
    Run
        Its `prior` is a Polars frame.

    Examples
    --------
    >>> vaersmine.fit("demo-run").prior["SOURCE"][0]
    'fitted'
    """
    return execute(["fit"], (), run_dir, config, overrides)


def command(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = None
) -> None:
    with progress_bar():
        done = fit(run_dir, config, overrides or ())
    prior = done.prior.row(0, named=True)
    parameters = ", ".join(f"{name} {prior[name]:.4g}" for name in PRIOR_PARAMETERS)
    say(f"Prior ({prior['SOURCE']}): {parameters}.")
    show_next_step("fit", done)
