"""The name of every file that a stage writes. docs/columns.md has the columns of those that users read."""

from enum import StrEnum

NARRATIVES = "narratives"  # A folder, with a table for each part of the input.
PARSED = "parsed"  # A folder, with the rows of each input file as they were read.


class Table(StrEnum):
    """In a sentence, a member reads as its file's name."""

    # ingest
    REPORTS = "tables/reports.parquet"
    VACCINES = "tables/vaccines.parquet"
    TERMS = "tables/terms.parquet"
    REPORT_VACCINES = "tables/report_vaccines.parquet"
    REPORT_TERMS = "tables/report_terms.parquet"
    SMQ_TERMS = "tables/smq_terms.parquet"
    BAD_VALUES = "tables/bad_values.parquet"
    # count
    CASES = "tables/cases.parquet"
    LEFT_OUT = "tables/left_out.parquet"
    STRATA = "tables/strata.parquet"
    PRODUCTS = "tables/products.parquet"
    EVENTS = "tables/events.parquet"
    PRODUCT_CASES = "tables/product_cases.parquet"
    EVENT_CASES = "tables/event_cases.parquet"
    EARLIER_VERSIONS = "tables/earlier_versions.parquet"
    MARGINS = "tables/margins.parquet"
    COUNTS = "tables/counts.parquet"
    TRIPLE_COUNTS = "tables/triple_counts.parquet"
    # fit
    PRIOR = "prior.parquet"
    # score
    SCORES = "scores.parquet"
    RGPS_EFFECTS = "tables/rgps_effects.parquet"
    INTERACTIONS = "interactions.parquet"
    INTERACTION_PRIOR = "interaction_prior.parquet"
    TRIPLES = "triples.parquet"
    # report
    SIGNALS = "signals.parquet"
    RGPS_ONLY = "rgps_only.parquet"
    WATCH = "watch.parquet"
    BY_SUBSET = "signals_by_subset.parquet"
    FINDINGS = "findings.parquet"
    DECISIONS = "tables/decisions.parquet"
    FINDING_VIEWS = "tables/finding_views.parquet"
    FINDING_CHECKS = "tables/finding_checks.parquet"
    CLASS_NOTES = "tables/class_notes.parquet"
    RISING = "tables/rising.parquet"
    FOCUS = "tables/focus.parquet"
    CHECKS = "tables/checks.parquet"
    VIEW_PRIORS = "tables/view_priors.parquet"
    NARRATIVE_MATCHES = "tables/narrative_matches.parquet"
    JUDGEMENTS = "tables/judgements.parquet"
    TOP_INTERACTIONS = "tables/top_interactions.parquet"
    TOP_TRIPLES = "tables/top_triples.parquet"
    CAPPED_PRODUCTS = "tables/capped_products.parquet"

    @property
    def csv(self) -> str:
        """The name of the table's copy for spreadsheets."""
        return self.removesuffix(".parquet") + ".csv"


class Document(StrEnum):
    WORKBOOK = "signals.xlsx"
    PAGE = "report.html"
    BRIEF = "tables/brief.json"  # Only in the runs of a history.


def is_table(name: str) -> bool:
    """Whether vaersmine reads this file back, as it does not the CSVs, the page and the workbook."""
    return name.endswith(".parquet") or "/" in name
