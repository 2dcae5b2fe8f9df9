"""Searching the narratives. They are most of the data, so each search is made once, and its result is stored."""

import polars as pl

from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table


class NarrativeSearch:
    """Gives the IDs of the cases whose narrative matches a pattern: of all cases, or at least of `ids`."""

    def __init__(self, run: StoredRun, ids: pl.Series | None = None) -> None:
        self._run, self._ids = run, ids
        none = pl.DataFrame(schema={"PATTERN": pl.String, "VAERS_ID": pl.List(run.report_fields["VAERS_ID"])})
        self.matches = run.read(Table.NARRATIVE_MATCHES) if run.has(Table.NARRATIVE_MATCHES) else none

    def __call__(self, hint: str, pattern: str) -> pl.Series:
        """`hint` is a quick pattern that every match also matches."""
        if pattern not in self.matches["PATTERN"]:
            found = self._search(hint, pattern).select(PATTERN=pl.lit(pattern), VAERS_ID=pl.col("VAERS_ID").implode())
            self.matches = pl.concat([self.matches, found])
        ids: pl.Series = self.matches.filter(PATTERN=pattern)["VAERS_ID"][0]
        return ids

    def _search(self, hint: str, pattern: str) -> pl.DataFrame:
        texts = self._run.counted_narratives(self._ids)
        assert texts is not None, "a check that needs narratives is not run without them"
        narrative = pl.col("narrative")
        # Empty text, since Polars would still search the bytes behind a null.
        matches = pl.when(narrative.str.contains(hint)).then(narrative).otherwise(pl.lit("")).str.contains(pattern)
        return texts.filter(matches).select("VAERS_ID").collect(engine="streaming").unique().sort("VAERS_ID")
