"""Loops that Numba compiles. It takes half a second to load, so stored results are read without this module.

A compiled function calls only those of its own file, since its cache is renewed only when that file changes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

from vaersmine.arrays import Ints

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy", cache=True))
    except RuntimeError:  # There is no folder in which a cache may be written.
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def unsigned(numbers: Ints) -> Ints:
    """Positions for a compiled function. Any other type would be compiled anew, and a signed one runs slower."""
    return np.require(numbers, np.int32, ["C", "W"]).view(np.uint32)


class Lists(NamedTuple):
    """List i is items[starts[i]:starts[i + 1]]."""

    starts: Ints
    items: Ints

    @classmethod
    def of(cls, starts: Ints, items: Ints) -> "Lists":
        return cls(unsigned(starts), unsigned(items))
