"""Every column's name and one-line meaning. The help, the docs and the reports all read them here."""

from collections.abc import Collection

from vaersmine.methods import METHODS
from vaersmine.methods.method import SIGNAL_LEVEL, Column
from vaersmine.methods.rgps import FEW_COMPARISONS

ALL = "all"
PERIOD_NAME = r"^to \d{4}-\d\d-\d\d$"  # No named subset may be called so.
PLAIN_PRODUCT = "product"
PLAIN_EVENT = "PT"
GROUP, CLASS, TOPIC = "group", "class", "topic"  # The user's own, and the built-in ones of products and of terms.
TOPIC_ENDING = " (topic)"
HIERARCHY = ("HLT", "HLGT", "SOC")
EVENT_KINDS = (PLAIN_EVENT, "SMQ narrow", "SMQ broad", "SMQ algorithm", *HIERARCHY, GROUP, TOPIC)
TERM_KINDS = ("clinical", "result", "test", "error", "exposure", "failure", "empty")
MONITOR = "monitor"  # A decision, and the name of the watch list that it makes.
DECISIONS = ("known", "refuted", MONITOR)

NOT_PROOF = "A signal is a reason to look at the reports. It is no proof of cause."

KEY_COLUMNS = {
    "SUBSET": "The reports analysed: all, a named subset, or a period",
    "PRODUCT": "Product, or group of products",
    "PRODUCT_KIND": "product, group or class",
    "EVENT": "Reported event, or set of events",
    "EVENT_KIND": "PT, SMQ narrow, SMQ broad, SMQ algorithm, HLT, HLGT, SOC, group or topic",
}
KEYS = list(KEY_COLUMNS)
PAIR_KEYS = KEYS[1:]

_SCORES = {
    **{name: Column(meaning, str) for name, meaning in KEY_COLUMNS.items()},
    "N": Column("Reports with both the product and the event", int),
    "N_SERIOUS": Column("Serious reports among N", int),
    "N_DIED": Column("Reports of a death among N", int),
    "E": Column("Reports expected if product and event were independent within each stratum"),
    "RR": Column("Relative reporting ratio, N / E"),
    "RR_MAX": Column("Highest RR that the margins allow; below 2, MGPS cannot signal"),
    **{name: column for method in METHODS.values() for name, column in method.columns.items()},
    "HLT": Column("High level term on the PT's primary path", str),
    "HLGT": Column("High level group term on the PT's primary path", str),
    "SOC": Column("System organ class on the PT's primary path", str),
}
SCORE_COLUMNS = {name: column.meaning for name, column in _SCORES.items()}
SCORE_TYPES = {name: column.type for name, column in _SCORES.items()}
# What each optional column needs: entries of score.methods, or a dictionary.
COLUMN_NEEDS = {
    **{name: needs for method in METHODS.values() for name, needs in method.column_needs().items() if needs},
    **dict.fromkeys(HIERARCHY, ("meddra",)),
}
# Lists are ordered by the first of these that a run has.
STRENGTH_COLUMNS = (*(method.lower or method.estimate for method in METHODS.values()), "RR")
# The lower limits of the shrunk ratios, which are held against SIGNAL_LEVEL. Other packages name them by their role.
SHRUNK_LIMITS = PLAIN_LIMIT, ADJUSTED_LIMIT = ("EB05", "ER05")
YEAR_LIMIT = "EB05_YEAR"  # PLAIN_LIMIT with year added to the strata.
DEFAULT_RULE = f"{PLAIN_LIMIT} > {SIGNAL_LEVEL}"
# The scores that are kept of each view of a pair, and those that `diff` gives for both runs.
VIEW_SCORES = ("E", "EBGM", "EB05", "EB95", "E_RGPS", "ERAM", "ER05", "ER95", "PRR", "PRR025", "PRR975")
DIFF_SCORES = ("E", "RR", "EBGM", "EB05", "EB05_YEAR", "ERAM", "ER05", "PRR", "PRR025", "ROR025", "IC025")

LIST_COLUMNS = {
    "FIRST_SIGNAL": "End of the first period shown in which the pair passed the rule",
    "WATCH": "Name of the watch list",
}

JUDGEMENT_COLUMNS = {
    "PASSES": "The pair passes the rule",
    "GOES_WITH_YEAR": "It passes, but not once year is added to the strata",
    "FEW_COMPARISONS": f"Fewer than {FEW_COMPARISONS} reports have the event without the product",
}

# In the order in which findings are listed.
STANDINGS = {
    "review": "No check offers another explanation",
    "doubted": "A check offers another explanation, which is to be weighed and refutes nothing",
    "non-clinical": "The term names a test, an error, an exposure, a failure to protect, or nothing",
    "decided": "You have marked it as known or refuted",
}

SUPPORTS = ("onset", "dose")
ONSETS_STAND_OUT_BELOW = 0.01  # For ONSET_P.
RECENT_DAYS = 28

_FINDINGS = {
    "FINDING": Column("The finding's rank in its subset, from 1; pairs that tell one story share it", int),
    "LEAD": Column("The pair comes first in its finding, and gives it its rank and reason", bool),
    "STANDING": Column("review, doubted, non-clinical or decided; a finding has that of its lead", str),
    "TITLE": Column("The finding in a reader's words, the same in all its rows", str),
    "STORY": Column("event; or serious or minor for a class's two findings of many kinds", str),
    "WHY": Column("What speaks for the pair and what against, with the figures", str),
    "FOUND_BY": Column("rule, rgps or pattern, the first that applies", str),
    "SUPPORTS": Column("onset, dose, or both: what the product's own reports show", str),
    "TERM_KIND": Column("clinical, result, test, error, exposure, failure or empty", str),
    "DOUBTS": Column("The checks that offer another explanation", str),
    "CAUTIONS": Column("The checks that call for care, and leave the signal standing", str),
    "REPORTS": Column("All reports of the product", int),
    "N_DISTINCT": Column("N without probable duplicates", int),
    "N_RECENT": Column(f"Those of N that were received in the data's last {RECENT_DAYS} days", int),
    "RISING": Column("N_RECENT is a rise; tested for leads, and for each class with each topic", bool),
    "EB05_AGE": Column("EB05 under fine age bands"),
    "ER05_AGE": Column("ER05 under fine age bands"),
    "ER05_YEAR": Column("ER05 with year added to the strata"),
    "EB05_SERIOUS": Column("EB05 with `serious` added to the strata"),
    "ER05_SERIOUS": Column("ER05 with `serious` added to the strata"),
    "ONSET_P": Column("Larger p of two tests of the onsets, against the product's and the event's other reports"),
    "ONSET_FROM": Column("First day of the window in which the onsets gather, where `onset` supports the pair", int),
    "ONSET_TO": Column("Last day of that window", int),
    "DOSE_RATIO": Column("The odds of the event after a later dose over those after the first"),
    "PRIORITY": Column("What orders the pairs of one standing and kind: seriousness and strength, less cautions"),
    "DECISION": Column("known, refuted or monitor, from report.decisions", str),
    "NOTE": Column("Your note, from report.decisions", str),
}
FINDING_COLUMNS = {name: column.meaning for name, column in _FINDINGS.items()}
FINDING_TYPES = {name: column.type for name, column in _FINDINGS.items()}

PRIOR_PARAMETERS = ("ALPHA1", "BETA1", "ALPHA2", "BETA2", "P")
PRIOR_COLUMNS = {
    "SUBSET": KEY_COLUMNS["SUBSET"],
    "MODEL": "What the prior is for: EBGM, EBGM_YEAR, PPE, PPE_IND, PEE, PEE_IND or INTEB",
    "ALPHA1": "Shape of the first gamma; in a fitted prior, the one with the larger variance",
    "BETA1": "Rate of the first gamma",
    "ALPHA2": "Shape of the second gamma",
    "BETA2": "Rate of the second gamma",
    "P": "Weight of the first gamma",
    "SOURCE": "fitted, given or default",
    "MIN_N": "Smallest N in the likelihood: 0 is full, more is truncated",
    "NEG_LOG_LIKELIHOOD": "Of the prior, over the points",
    "CELLS": "Cells in the likelihood",
    "POINTS": "Weighted points that stood for those cells",
    "STARTS_CONVERGED": "Starts from which the optimiser converged",
    "AT_BOUND": "A fitted parameter rests on its bound",
}

INTERACTION_COLUMNS = {
    "SUBSET": KEY_COLUMNS["SUBSET"],
    "ITEM1": "First product, by name",
    "ITEM2": "Second product",
    "EVENT": "The PT",
    "ERAM1": "ERAM of ITEM1 with the event",
    "ERAM2": "ERAM of ITEM2 with the event",
    "NREPORTS12": "Reports with both products",
    "N12": "Reports with both products and the event",
    "E12": "N12 expected if neither product had an effect",
    "INTRR": "N12 / (E12 × the larger ERAM)",
    "INTEB": "INTRR shrunk as EBGM is",
    "INT05": "Lower end of the 90% interval of INTEB",
    "INT95": "Upper end of the 90% interval of INTEB",
}

TRIPLE_COLUMNS = {
    "SUBSET": KEY_COLUMNS["SUBSET"],
    "PATTERN": "PPE (two products and an event) or PEE (a product and two events)",
    "ITEM1": "First item: products come first, then by name",
    "ITEM2": "Second item",
    "ITEM3": "Third item",
    "N": "Reports with all three items",
    "E": "Reports expected if the two items of one kind, as a pair, were independent of the third",
    **{name: SCORE_COLUMNS[name] for name in ("RR", "Q", "EBGM", "EB05", "EB95", "EXCESS")},
    "EBMAX": "Larger EBGM of the two product-event pairs within the triple",
    "MAXITEM1": "Product of that pair",
    "MAXITEM2": "Event of that pair",
    "INTSS": "EB05 / the larger EB95 of those two pairs; above 1, the pairs do not explain the triple",
    "EXCESS2": "E × (EB05 - the larger EB95 of those two pairs)",
    "E_IND": "Reports expected if all three items were independent within each stratum",
    "RR_IND": "N / E_IND",
    "EBGM_IND": "EBGM of N against E_IND",
    "EB05_IND": "Lower end of the 90% interval of EBGM_IND",
    "EB95_IND": "Upper end of the 90% interval of EBGM_IND",
    "EXCESS_IND": "(EB05_IND - 1) × E_IND",
    "E2D_IND": "Reports expected from the three two-way associations",
    "E2D_DIV_E_IND": "E2D_IND / E_IND",
    "EBGMDIF_IND": "EBGM_IND - E2D_DIV_E_IND",
    "EXCESS2_IND": "EBGM_IND × E_IND - E2D_IND",
}

DIFF_COLUMNS = {
    "CHANGE": "new, gone or continuing as a signal; empty where it is a signal in neither run",
    "RGPS_ONLY_CHANGE": "The same for the RGPS_ONLY list",
    "N_OLD": "N in the old run",
    "N_NEW": "N in the new run: N_OLD + N_ADDED + N_DELETED + N_RECODED",
    "N_ADDED": "Reports of the pair that the old run did not count",
    "N_DELETED": "Reports of the pair that the new run does not count, as a negative number",
    "N_RECODED": "Reports counted in both runs that gained the pair, less those that lost it",
}


def score_columns(available: Collection[str]) -> list[str]:
    """The columns of scores.parquet, given the methods in use and "meddra" where there is a dictionary."""
    return [name for name in SCORE_COLUMNS if all(need in available for need in COLUMN_NEEDS.get(name, ()))]


def strength_column(columns: Collection[str]) -> str:
    return next(name for name in STRENGTH_COLUMNS if name in columns)
