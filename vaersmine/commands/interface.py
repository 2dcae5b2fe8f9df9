"""A command is one function, whose signature lists its arguments. Its Python function, options and help follow here."""

import inspect
import textwrap
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike as OsPath
from pathlib import Path
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, get_args, get_origin

import polars as pl
from pydantic import ConfigDict, TypeAdapter, ValidationError

from vaersmine import errors
from vaersmine.commands import options
from vaersmine.commands.terminal.console import progress_bar, tell
from vaersmine.commands.terminal.tables import Format, print_object, print_rows, remark, stream_rows
from vaersmine.errors import VaersmineError, VaersmineWarning
from vaersmine.names import fold, suggest
from vaersmine.outputs.table_files import save_table
from vaersmine.phrases import counted
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.reader import StoredRun

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Answer(Generic[T_co]):
    """What a command found. Its Python function returns the value, and the command line prints it."""

    value: Callable[[], T_co]
    show: Callable[[], None]  # For people.
    remarks: Sequence[str] = ()  # Under that, or on stderr where stdout holds CSV or JSON.
    beside_data: str = ""  # On stderr, what `show` would have said.
    csv_rows: pl.DataFrame | None = None  # Where the value is no table.
    batches: Callable[[], Iterable[pl.DataFrame]] | None = None  # For a table that is printed as it is read.
    output: PathLike | None = None
    force: bool = False

    def saved_to(self, output: PathLike | None, force: bool) -> "Answer[T_co]":
        return replace(self, output=output, force=force)

    def print(self, format: Format) -> None:
        if format == Format.table:
            self.show()
        elif self.batches:
            stream_rows(self.batches(), format)
        elif isinstance(value := self.value(), pl.DataFrame):
            stream_rows([value], format)
        elif format == Format.csv and self.csv_rows is not None:
            stream_rows([self.csv_rows], format)
        else:
            print_object(cast(Mapping[str, Any], value), format)
        for text in filter(None, [self.beside_data if format != Format.table else "", *self.remarks]):
            remark(text, format)


def table_answer(
    rows: pl.DataFrame,
    limit: int | None,
    columns: options.Names | None,
    *,
    show: Callable[[], None] | None = None,
    usual: Sequence[str] | None = None,
    if_empty: str = "No row matches.",
    remarks: Sequence[str] = (),
) -> Answer[pl.DataFrame]:
    """Some rows. `show` is their own view, which gives way to a plain table where the user chooses the columns."""
    chosen = find_columns(columns, rows.columns)

    def show_plainly() -> None:
        print_rows(rows, limit, chosen or usual, if_empty)

    return Answer(
        lambda: rows.select(chosen or usual or pl.all())[:limit],
        show if show and not chosen and rows.height else show_plainly,
        remarks,
        if_empty if rows.is_empty() else "",
    )


def as_list(names: options.Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def comma_parts(names: options.Names | None) -> list[str]:
    return [part.strip() for name in as_list(names) for part in name.split(",") if part.strip()]


def find_columns(
    typed: options.Names | None, available: Collection[str], option: str = "--columns"
) -> list[str] | None:
    """The columns that `typed` names, in any case and with or without commas. None where it names none.

    >>> find_columns("event, n", ["PRODUCT", "EVENT", "N"])
    ['EVENT', 'N']
    """
    known, found = {fold(name): name for name in available}, []
    for name in comma_parts(typed):
        if fold(name) not in known:
            raise VaersmineError(
                f'{option}: there is no column "{name}".{suggest(name, available)} Use any of {", ".join(available)}.'
            )
        found.append(name if name in available else known[fold(name)])
    return list(dict.fromkeys(found)) or None


class Lookup(Protocol[P, T_co]):
    def __call__(self, run_dir: PathLike = ..., *args: P.args, **kwargs: P.kwargs) -> T_co: ...


def lookup(stage: str, slow: bool = False) -> Callable[[Callable[Concatenate[StoredRun, P], Answer[T]]], Lookup[P, T]]:
    """For a command that asks one run, which must be current up to `stage`. Callers give `run_dir` in its place."""
    return lambda function: _Command(function, stage, slow).python_function()


def python_function(function: Callable[P, Answer[T]]) -> Callable[P, T]:
    """For any other command."""
    call: Callable[P, T] = _Command(function, None, slow=True).python_function()
    return call


class _Command:
    def __init__(self, function: Callable[..., Answer[Any]], stage: str | None, slow: bool) -> None:
        self._function, self._stage, self._slow = function, stage, slow
        signature = inspect.signature(function)
        parameters = list(signature.parameters.values())
        if stage:
            parameters[0] = parameters[0].replace(name="run_dir", annotation=options.RunDir, default=DEFAULT_RUN_DIR)
        self._signature = signature.replace(
            parameters=parameters, return_annotation=get_args(signature.return_annotation)[0]
        )

    def python_function(self) -> Any:
        """Arguments that do not fit their types raise `VaersmineError`, and warnings point at the caller's line."""

        def call(*args: Any, **kwargs: Any) -> Any:
            arguments, heard = self._checked(args, kwargs), list[VaersmineWarning]()
            try:
                # They wait for the end, so that `-W error` cannot stop a run half way.
                with nullcontext() if errors.has_listener() else errors.listening(heard.append):
                    answer, value = self._ask(arguments, lambda answer: (answer, answer.value()))
                    _save(answer, value)
                    return value
            finally:
                for warning in heard:
                    warnings.warn(warning, stacklevel=2)

        bare = [one.replace(annotation=get_args(one.annotation)[0]) for one in self._signature.parameters.values()]
        for name in ("__module__", "__name__", "__qualname__"):
            setattr(call, name, getattr(self._function, name))
        call.__doc__ = self._docstring()
        vars(call).update(__signature__=self._signature.replace(parameters=bare), command_line=self._command_line)
        return call

    def _command_line(self) -> Callable[..., None]:
        """The function that Typer reads and calls."""

        def command(format: Format = Format.table, **typed: Any) -> None:
            started: list[Answer[Any]] = []

            def settle(answer: Answer[Any]) -> tuple[Answer[Any] | None, Any]:
                if started:
                    raise VaersmineError("Another run replaced this one while its reports were printed. Ask again.")
                if answer.batches and not answer.output:
                    started.append(answer)
                    answer.print(format)
                    return None, None
                return answer, answer.output and answer.value()

            with progress_bar() if self._slow else nullcontext():
                answer, rows = self._ask({name: value for name, value in typed.items() if value is not None}, settle)
            if answer and answer.output:
                _save(answer, rows)
                for text in filter(
                    None,
                    [answer.beside_data, *answer.remarks, f"Wrote {counted(rows.height, 'row')} to {answer.output}."],
                ):
                    tell(text)
            elif answer:
                answer.print(format)

        parameters = [_as_option(one) for one in self._signature.parameters.values()]
        if self._stage or "columns" in self._signature.parameters:
            parameters.append(
                parameters[0].replace(name="format", annotation=options.OutputFormat, default=Format.table)
            )
        parameters.sort(key=lambda one: one.name == "run_dir")
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    def _ask(self, arguments: dict[str, Any], use: Callable[[Answer[Any]], T]) -> T:
        if self._stage is None:
            return use(self._function(**arguments))
        run_dir = arguments.pop("run_dir", DEFAULT_RUN_DIR)
        return read_current(run_dir, self._stage, lambda run: use(self._function(run, **arguments)))

    def _checked(self, args: Any, kwargs: Any) -> dict[str, Any]:
        function = self._function.__name__
        try:
            arguments = self._signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise VaersmineError(f"{function}(): {error}. See help(vaersmine.{function}).") from None
        for name, value in arguments.items():
            # A set, a Polars column or the result of Path.glob is as good as a list.
            several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
            try:
                adapter = _adapter(self._signature.parameters[name].annotation)
                arguments[name] = adapter.validate_python(list(value) if several else value)
            except ValidationError as error:
                why = error.errors()[0]["msg"].replace("Input", "It")
                raise VaersmineError(f"{function}(): {name} cannot be {value!r:.80}. {why}.") from None
        return arguments

    def _docstring(self) -> str:
        """The function's own, with its parameters as the options describe them."""
        entries = [
            f"{name}\n{textwrap.fill(_help_of(one), 100, initial_indent='    ', subsequent_indent='    ')}\n"
            for name, one in self._signature.parameters.items()
        ]
        own = inspect.getdoc(self._function) or ""
        return own.replace("Returns\n-------", f"Parameters\n----------\n{''.join(entries)}\nReturns\n-------")


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def _help_of(parameter: inspect.Parameter) -> str:
    described = get_args(parameter.annotation)[-1]
    return str(getattr(described, "help", described)).replace("Repeatable.", "One, or a list.")


def _as_option(parameter: inspect.Parameter) -> inspect.Parameter:
    """On the command line, an argument that takes several values is repeated, and a path is a `Path`."""
    python_type, *_, option = get_args(parameter.annotation)
    kinds = [get_origin(one) or one for one in get_args(python_type) or [python_type]]
    typed: Any = (
        list[str]
        if Sequence in kinds and not isinstance(parameter.default, str)
        else Path
        if OsPath in kinds
        else kinds[0]
    )
    default = None if parameter.default == () else parameter.default
    annotation: Any = Annotated[typed | None if default is None else typed, option]
    return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _save(answer: Answer[Any], rows: Any) -> None:
    if answer.output is not None:
        save_table(rows, answer.output, answer.force)
