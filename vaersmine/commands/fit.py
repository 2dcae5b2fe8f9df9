"""fit: the third stage, by itself."""

from vaersmine.columns import PRIOR_PARAMETERS
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, python_function
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.summary import show_next_step
from vaersmine.pipeline.running import Run, execute
from vaersmine.rundir import DEFAULT_RUN_DIR


@python_function
def fit(
    run_dir: options.RunDir = DEFAULT_RUN_DIR, config: options.Config = None, overrides: options.Overrides = ()
) -> Answer[Run]:
    """Fit the priors.

    Returns
    -------
    Run
        Its `prior` is a Polars frame.

    Examples
    --------
    >>> vaersmine.fit("demo-run").prior["SOURCE"][0]
    'fitted'
    """
    done = execute(["fit"], (), run_dir, config, overrides)

    def show() -> None:
        prior = done.prior.row(0, named=True)
        parameters = ", ".join(f"{name} {prior[name]:.4g}" for name in PRIOR_PARAMETERS)
        say(f"Prior ({prior['SOURCE']}): {parameters}.")
        show_next_step("fit", done)

    return Answer(lambda: done, show)
