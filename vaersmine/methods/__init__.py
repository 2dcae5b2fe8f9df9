"""The statistical methods. To add one, write a module with a `Method` and list it here."""

from collections.abc import Collection

from vaersmine.methods.ic import InformationComponent
from vaersmine.methods.lrt import LikelihoodRatioTest
from vaersmine.methods.method import Method
from vaersmine.methods.mgps import Mgps
from vaersmine.methods.ratios import Prr, Ror
from vaersmine.methods.rgps import Rgps

# They run in this order, and their columns stand in it. The first that a run has orders its lists.
_LISTED = (Mgps(), Rgps(), Prr(), Ror(), InformationComponent(), LikelihoodRatioTest())
METHODS: dict[str, Method] = {method.name: method for method in _LISTED}


def methods_named(names: Collection[str]) -> list[Method]:
    """The methods of score.methods, in the order in which they run."""
    return [method for name, method in METHODS.items() if name in names]


def methods_of(columns: Collection[str]) -> list[Method]:
    """The methods whose own columns a table has, or a rule names.

    >>> [method.name for method in methods_of(["N", "PRR_B", "ER05", "IC"])]
    ['rgps', 'ic']
    """
    return [
        method
        for method in METHODS.values()
        if any(name in columns and method.name in needs for name, needs in method.column_needs().items())
    ]
