"""The entry point: commands loaded on demand, warnings on stderr, and errors as a message and an exit status."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from vaersmine import errors
from vaersmine.columns import NOT_PROOF
from vaersmine.commands import COMMANDS
from vaersmine.commands.terminal.console import guard_streams, tell, tell_warning
from vaersmine.errors import DirectoryBusyError, PendingAlert, VaersmineError
from vaersmine.parallel import tune_heap
from vaersmine.version import __version__

BAD_INPUT, NEW_SIGNALS, BUSY = 2, 3, 75


class _LazyCommands(TyperGroup):
    """Lists each command by its line alone, and imports only the one that was named."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name, summary in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            module = import_module(f"vaersmine.commands.{name}")
            single = typer.Typer(add_completion=False, rich_markup_mode=None)
            command = getattr(module, "command_line", None) or getattr(module, name).command_line()
            single.command(name, help=COMMANDS[name], epilog=getattr(module, "EPILOG", None))(command)
            self.add_command(typer.main.get_command(single))
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_LazyCommands,
    help=f"Find vaccine safety signals in VAERS. {NOT_PROOF}",
    epilog="Exit status: 0 done, 2 bad usage, settings or input, 3 new signals (with --alert), "
    "75 another run holds the directory, 1 a bug.",
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"vaersmine {__version__}", flush=True)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def run_command(arguments: Sequence[str] | None = None, exit_at_once: Callable[[int], NoReturn] = sys.exit) -> None:
    """Ends with `SystemExit`."""
    try:
        with errors.listening(tell_warning):
            app(arguments, prog_name="vaersmine")
    except PendingAlert as alert:
        alert.marker.unlink()
        exit_at_once(NEW_SIGNALS)
    except VaersmineError as error:
        tell(f"Error: {error}")
        sys.exit(BUSY if isinstance(error, DirectoryBusyError) else BAD_INPUT)


def main() -> None:
    gc.set_threshold(100_000)  # Collecting while the libraries load finds nothing, and slows each start.
    tune_heap()
    guard_streams()
    try:
        run_command(exit_at_once=os._exit)  # No kill can then fall between an alert's marker and its status.
    finally:
        gc.freeze()  # Likewise at exit.
