"""What `report` found, read back for whoever shows it: the terminal, the page or the workbook."""

from dataclasses import dataclass

import polars as pl

from vaersmine.columns import ALL, KEYS
from vaersmine.rundir.manifest import Manifest
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import Settings


@dataclass(frozen=True)
class SignalLists:
    """Every list is strongest first. One that the settings do not ask for is None."""

    settings: Settings
    manifest: Manifest
    findings: pl.DataFrame  # In their own order: by subset, then by finding.
    class_notes: pl.DataFrame  # What holds for all the findings of a class.
    checks: pl.DataFrame  # What each check asks, and why it was not run, if it was not.
    # Of every listed pair, in the whole, subsets and periods. The next three lists come with these columns.
    judgements: pl.DataFrame
    signals: pl.DataFrame  # Of every subset and period.
    rgps_only: pl.DataFrame | None
    watch: pl.DataFrame | None
    by_subset: pl.DataFrame | None
    top_interactions: pl.DataFrame | None  # The first hundred of the whole, by INT05.
    top_triples: pl.DataFrame | None  # Likewise, by INTSS.
    # Products for which most pairs have RR_MAX < 2: PRODUCT, SHARE.
    capped_products: pl.DataFrame

    @classmethod
    def read(cls, run: StoredRun) -> "SignalLists":
        def optional(table: Table) -> pl.DataFrame | None:
            return run.read(table) if run.has(table) else None

        def of_whole(table: Table) -> pl.DataFrame | None:
            return run.read_subset(table, ALL) if run.has(table) else None

        judgements = run.read(Table.JUDGEMENTS)

        def judged(table: Table) -> pl.DataFrame:
            return run.read(table).join(judgements, on=KEYS, how="left", maintain_order="left")

        return cls(
            run.settings,
            run.manifest,
            findings=run.read(Table.FINDINGS),
            class_notes=run.read(Table.CLASS_NOTES),
            checks=run.read(Table.CHECKS),
            judgements=judgements,
            signals=judged(Table.SIGNALS),
            rgps_only=judged(Table.RGPS_ONLY) if run.has(Table.RGPS_ONLY) else None,
            watch=judged(Table.WATCH) if run.has(Table.WATCH) else None,
            by_subset=optional(Table.BY_SUBSET),
            top_interactions=of_whole(Table.TOP_INTERACTIONS),
            top_triples=of_whole(Table.TOP_TRIPLES),
            capped_products=run.read(Table.CAPPED_PRODUCTS),
        )

    @property
    def whole_signals(self) -> pl.DataFrame:
        return self.signals.filter(SUBSET=ALL)
