"""What makes a Python function behave as its command does, and the arguments that several take."""

import inspect
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, wraps
from typing import Annotated, Any, ParamSpec, TypeVar, get_type_hints

import polars as pl
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from vaersmine import notices
from vaersmine.errors import VaersmineError, VaersmineWarning
from vaersmine.names import fold, suggest

P = ParamSpec("P")
T = TypeVar("T")

Names = str | Sequence[str]  # One, or several, which mean any of them.
Count = Annotated[int, Field(ge=0)]


def python_function(function: Callable[P, T]) -> Callable[P, T]:
    """Arguments that do not fit the annotations raise `VaersmineError`, and warnings point at the caller's line."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        arguments = _checked_arguments(function, args, kwargs)
        if notices.has_listener():
            return function(*arguments.args, **arguments.kwargs)
        heard: list[VaersmineWarning] = []
        try:
            # They wait for the end, so that `-W error` cannot stop a run half way.
            with notices.listening(heard.append):
                return function(*arguments.args, **arguments.kwargs)
        finally:
            for warning in heard:
                warnings.warn(warning, stacklevel=2)

    return checked


def as_list(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def find_columns(typed: Names | None, available: Collection[str], option: str = "--columns") -> list[str] | None:
    """The columns that `typed` names, in any case and with or without commas. None where it names none.

    >>> find_columns("event, n", ["PRODUCT", "EVENT", "N"])
    ['EVENT', 'N']
    """
    known = {fold(name): name for name in available}
    found = []
    for name in filter(None, (part.strip() for names in as_list(typed) for part in names.split(","))):
        if fold(name) not in known:
            raise VaersmineError(
                f'{option}: there is no column "{name}".{suggest(name, available)} Use any of {", ".join(available)}.'
            )
        found.append(name if name in available else known[fold(name)])
    return list(dict.fromkeys(found)) or None


def narrowed(rows: pl.DataFrame, columns: Names | None, limit: int | None) -> pl.DataFrame:
    """The rows as a look-up's `columns` and `limit` ask for them."""
    return rows.select(find_columns(columns, rows.columns) or pl.all())[:limit]


def _checked_arguments(function: Callable[..., Any], args: Any, kwargs: Any) -> inspect.BoundArguments:
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise VaersmineError(f"{function.__name__}(): {error}. See help(vaersmine.{function.__name__}).") from None
    for name, value in bound.arguments.items():
        # A set, a Polars column or the result of Path.glob is as good as a list.
        several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        try:
            bound.arguments[name] = _adapter(function, name).validate_python(list(value) if several else value)
        except ValidationError as error:
            why = error.errors()[0]["msg"].replace("Input", "It")
            raise VaersmineError(f"{function.__name__}(): {name} cannot be {value!r:.80}. {why}.") from None
    return bound


@cache
def _adapter(function: Callable[..., Any], name: str) -> TypeAdapter[Any]:
    annotation = get_type_hints(function, include_extras=True)[name]
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
