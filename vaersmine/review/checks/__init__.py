"""The checks that every candidate faces. To add one, write its `Check` and list it here."""

from vaersmine.review.checks.batch import BATCH
from vaersmine.review.checks.comparison import AGE, BYSTANDER, DOMINANT, FEW, YEAR
from vaersmine.review.checks.reporting import DUPLICATES, INDICATION, LATE, LEGAL, TARGET

# In the order in which a pair's doubts and cautions are told: the most concrete first.
CHECKS = (INDICATION, BATCH, DUPLICATES, LEGAL, LATE, BYSTANDER, AGE, YEAR, DOMINANT, FEW, TARGET)
