"""ingest: the files of a source to tables of reports, vaccines and terms."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from vaersmine.arrays import Sparse, incidence
from vaersmine.columns import HIERARCHY
from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, kinds_in
from vaersmine.names import fold, match_names, usual_spellings
from vaersmine.parallel import in_parallel, slices
from vaersmine.pipeline.inputs import Inputs
from vaersmine.progress import announce
from vaersmine.rundir.cases import is_alone, with_alone
from vaersmine.rundir.manifest import IngestRecord, MeddraRecord, Remarks
from vaersmine.rundir.table_names import Table
from vaersmine.rundir.writer import DraftRun
from vaersmine.settings import IngestSettings
from vaersmine.sources.duplicates.linking import with_duplicates
from vaersmine.sources.meddra import Dictionary, read_dictionary
from vaersmine.sources.source import CaseTable, Source
from vaersmine.sources.timing import with_timing

_REPORTS_AT_ONCE = 1 << 20


def distinct_vaccine_rows(cases: CaseTable) -> Iterator[pl.DataFrame]:
    """In order of report and vaccine. A vaccine is on a report twice only with different fields, such as two lots."""
    for some in slices(cases.reports.height, _REPORTS_AT_ONCE):
        rows = cases.vaccines.filter(pl.col("report").is_between(some.start, some.stop, closed="left"))
        yield _sorted_and_distinct(rows.rechunk(), cases.products.height)


def _sorted_and_distinct(rows: pl.DataFrame, vaccines: int) -> pl.DataFrame:
    keys = rows["report"].to_numpy().astype(np.int64) * vaccines + rows["vaccine"].to_numpy()
    order = np.argsort(keys, kind="stable")
    same = np.diff(keys[order]) == 0
    tied = np.r_[same, False] | np.r_[False, same] if len(keys) else same
    ties = rows[order[tied]].cast({pl.Categorical: pl.String}).with_columns(row=order[tied]).sort(rows.columns)
    order[tied] = ties["row"].to_numpy()
    kept = np.ones(len(order), bool)
    kept[tied] = ties.select(pl.any_horizontal(pl.exclude("row").ne_missing(pl.exclude("row").shift()))).to_series()
    return rows[order[kept]]


class TermRows:
    """Each report with each of its terms, as coded."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._rows = rows
        self._spellings = rows.lazy().group_by("term").len().collect(engine="streaming")

    def counts(self) -> dict[str, int]:
        return dict(self._spellings.iter_rows())

    def code(self, reports: int, name_today: Mapping[str, str]) -> tuple[list[str], Sparse]:
        """The distinct terms under today's names, and reports × terms. The rows are let go, to spare memory."""
        names = sorted(set(name_today.values()))
        code_of = {name: code for code, name in enumerate(names)}
        category = self._spellings["term"].to_physical().to_numpy()
        recode = np.zeros(int(category.max(initial=0)) + 1, np.int32)
        recode[category] = [code_of[name_today[term]] for term in self._spellings["term"]]
        term = np.concatenate([recode[chunk.to_numpy()] for chunk in self._rows["term"].to_physical().get_chunks()])
        report, self._rows = self._rows["report"].to_numpy(), self._rows.clear()
        return names, incidence(report, term, (reports, len(names)))


def renamer(synonyms: Mapping[str, str]) -> Callable[[str], str]:
    """Follows a chain of renames to its end."""
    renames = {fold(old): new for old, new in synonyms.items()}

    def rename(term: str) -> str:
        seen = set()
        while (key := fold(term)) in renames and renames[key] != term:
            if key in seen:
                raise VaersmineError(f'ingest.synonyms leads from "{term}" back to it. Remove one of the renames.')
            seen.add(key)
            term = renames[key]
        return term

    for old in synonyms:
        rename(old)
    return rename


# An English dictionary of any version has nearly all of the terms in use, and a translation only the few alike.
_FEW_KNOWN, _ENOUGH_TERMS = 0.1, 5


def names_today(
    counts: dict[str, int], settings: IngestSettings, dictionary: Dictionary | None, warnings: list[str]
) -> dict[str, str]:
    match_names(list(settings.synonyms), [*counts, *settings.synonyms.values()], "ingest.synonyms", warnings)
    rename = renamer(settings.synonyms)
    renamed = {term: rename(term) for term in counts}
    # The data's spelling of a name wins over the one typed as a synonym.
    spelling = usual_spellings(dict.fromkeys(renamed.values(), 0) | counts)
    if dictionary is None:
        return {term: spelling[name] for term, name in renamed.items()}
    pts = {term: dictionary.pt_of.get(fold(name)) for term, name in renamed.items()}
    _refuse_a_translation(pts, counts, dictionary, settings)
    return {term: pts[term] or spelling[name] for term, name in renamed.items()}


def terms_table(terms: list[str], dictionary: Dictionary | None) -> pl.DataFrame:
    table = pl.DataFrame({"EVENT": terms}, {"EVENT": pl.String})
    if dictionary is None:
        return table
    paths = [dictionary.primary_path.get(term, (None, None, None)) for term in terms]
    return table.hstack(pl.DataFrame(paths, dict.fromkeys(HIERARCHY, pl.String), orient="row"))


def smq_terms(dictionary: Dictionary, terms: list[str]) -> pl.DataFrame:
    """Only the members that the data has. An SMQ's kind is settled here, by all its terms."""
    code_of = {term: code for code, term in enumerate(terms)}
    rows = [
        (smq.name, smq.algorithm, smq.weighted, code_of[term.pt], term.narrow, term.category, term.weight)
        for smq in dictionary.smqs
        for term in smq.terms
        if term.pt in code_of
    ]
    schema = {"smq": pl.String, "algorithm": pl.String, "weighted": pl.Boolean, "term": pl.Int32}
    return pl.DataFrame(rows, {**schema, "narrow": pl.Boolean, "category": pl.String, "weight": pl.Int32}, orient="row")


def _refuse_a_translation(
    pts: dict[str, str | None], counts: dict[str, int], dictionary: Dictionary, settings: IngestSettings
) -> None:
    """A dictionary of a few terms is no translation, so the smaller of the two lists sets the measure."""
    known, possible = sum(pt is not None for pt in pts.values()), min(len(counts), len(dictionary.primary_path))
    if possible >= _ENOUGH_TERMS and known < _FEW_KNOWN * possible:
        raise VaersmineError(
            f"The dictionary in {settings.meddra} has only {known:,} of the {len(counts):,} terms in the data. "
            "It may be a translated release: use the one in the data's language, usually English."
        )


def ingest(draft: DraftRun, inputs: Inputs) -> IngestRecord:
    dictionary = read_dictionary(inputs.dictionary) if inputs.dictionary else None
    cases = inputs.source.read(inputs.tables, draft.settings.ingest, draft.file_cache())
    content = inputs.content()
    inputs.refuse_if_changed()
    term_rows, cases = TermRows(cases.terms), replace(cases, terms=cases.terms.clear())
    remarks = Remarks(notes=[*cases.notes, *_unreadable_note(cases)], warnings=[*inputs.warnings, *cases.warnings])

    def store_reports() -> tuple[pl.DataFrame, MeddraRecord | None]:
        coded, dated = in_parallel(
            lambda: _code_terms(draft, cases, term_rows, dictionary, remarks),
            lambda: replace(cases, reports=_with_derived_fields(cases, inputs.source)),
        )
        terms, report_terms = coded
        reports = _in_order(with_duplicates(dated, report_terms, terms))
        return reports, in_parallel(
            lambda: _write_terms(draft, terms, report_terms, dictionary, remarks),
            lambda: _write_reports(draft, cases, reports),
        )[0]

    # Each step that uses one core is paired with another.
    announce("Coding products and terms")
    stored = in_parallel(store_reports, lambda: _write_vaccines(draft, cases))
    reports, meddra = stored[0]
    return IngestRecord(
        source=inputs.source.name,
        fields=kinds_in({name: kind for name, kind in reports.schema.items() if name != "ORDER"}),
        vaccine_fields=kinds_in(cases.vaccines.drop("report", "vaccine").schema),
        content=content,
        reports=cases.reports.height,
        repeated_rows=cases.repeated_rows,
        left_out=cases.left_out,
        negative_ages=int((cases.reports["age"] < 0).sum()) if "age" in cases.reports.columns else 0,
        unreadable_values=cases.unreadable_cells,
        meddra=meddra,
        **dict(remarks),
    )


def _with_derived_fields(cases: CaseTable, source: Source) -> pl.DataFrame:
    reports = with_alone(cases.reports.lazy(), lambda: is_alone(cases.reports, cases.products, cases.vaccines, source))
    return with_timing(reports).collect()


def _in_order(reports: pl.DataFrame) -> pl.DataFrame:
    known = [name for name in dict.fromkeys(["VAERS_ID", "ORDER", *REPORT_FIELDS]) if name in reports.columns]
    return reports.select(reports[name] for name in dict.fromkeys([*known, *reports.columns]))


def _write_reports(draft: DraftRun, cases: CaseTable, reports: pl.DataFrame) -> None:
    draft.write(Table.REPORTS, reports.with_row_index("report").cast({"report": pl.Int32}))
    if cases.bad_values is not None and cases.bad_values.height:
        draft.write(Table.BAD_VALUES, cases.bad_values.sort("report", maintain_order=True))


def _write_vaccines(draft: DraftRun, cases: CaseTable) -> None:
    draft.write(Table.VACCINES, cases.products)
    with draft.writer(Table.REPORT_VACCINES) as writer:
        for rows in distinct_vaccine_rows(cases):
            writer.write(rows)


def _code_terms(
    draft: DraftRun, cases: CaseTable, rows: TermRows, dictionary: Dictionary | None, remarks: Remarks
) -> tuple[list[str], Sparse]:
    today = names_today(rows.counts(), draft.settings.ingest, dictionary, remarks.warnings)
    return rows.code(cases.reports.height, today)


def _write_terms(
    draft: DraftRun, terms: list[str], links: Sparse, dictionary: Dictionary | None, remarks: Remarks
) -> MeddraRecord | None:
    draft.write(Table.TERMS, terms_table(terms, dictionary))
    draft.write_incidence(Table.REPORT_TERMS, links)
    if dictionary is None:
        return None
    draft.write(Table.SMQ_TERMS, smq_terms(dictionary, terms))
    unmapped = [term for term in terms if term not in dictionary.primary_path]
    if unmapped:
        remarks.notes.append(
            f"Terms that are not in the dictionary (version {dictionary.version}) and stay as PTs of "
            f"their own: {len(unmapped):,}. manifest.json lists them."
        )
    return MeddraRecord(version=dictionary.version, unmapped_terms=unmapped)


def _unreadable_note(cases: CaseTable) -> list[str]:
    listed = ", ".join(f"{count:,} in {column}" for column, count in cases.unreadable_cells.items())
    return [f"Values that cannot be read are taken as unknown: {listed}. No count rests on them."] if listed else []
