"""The checks that every candidate faces. To add one, write its module and list it here."""

from vaersmine.review.checks import (
    age,
    batch,
    bystander,
    dominant,
    duplicates,
    few,
    indication,
    late,
    legal,
    target,
    year,
)

# In the order in which a pair's doubts and cautions are told: the most concrete first.
_LISTED = (indication, batch, duplicates, legal, late, bystander, age, year, dominant, few, target)
CHECKS = tuple(module.CHECK for module in _LISTED)
