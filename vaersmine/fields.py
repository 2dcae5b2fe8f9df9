"""Every field of a report or of one of its vaccines. To add one, add a line here and a line in a source."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["text", "whole number", "number", "date", "flag", "id"]


ABROAD = "FR"  # The `state` of a report from any foreign country.


@dataclass(frozen=True)
class Field:
    kind: Kind
    meaning: str
    # What a case with follow-ups gets: its first report's value, the highest of all, or the latest that is known.
    merge: Literal["first", "highest", "latest"] = "first"


# Strata are numbered in this order, so a new field goes last.
REPORT_FIELDS = {
    "VAERS_ID": Field("id", "The case's number"),
    "age": Field("number", "Age in years"),
    "sex": Field("text", "F, M or U (unknown)"),
    "received": Field("date", "Date on which the report was received"),
    "vaccinated": Field("date", "Date on which the product was given"),
    "onset": Field("date", "Date of onset, if it is possible"),
    "year": Field("whole number", "Year in which the report was received"),
    "state": Field("text", "Two-letter state or territory"),
    "domestic": Field("flag", "False for a foreign report"),
    "serious": Field(
        "flag", "Death, threat to life, hospital stay, longer stay, disability or birth defect", "highest"
    ),
    "died": Field("flag", "The patient died", "highest"),
    "l_threat": Field("flag", "The illness was life-threatening", "highest"),
    "hospital": Field("flag", "The patient was admitted to hospital", "highest"),
    "x_stay": Field("flag", "A stay in hospital was prolonged", "highest"),
    "disable": Field("flag", "The patient was left disabled", "highest"),
    "birth_defect": Field("flag", "A birth defect", "highest"),
    "onset_days": Field("whole number", "Days from `vaccinated` to onset, if they are possible"),
    "administered_by": Field("text", "Kind of facility"),
    "dose": Field("whole number", "Highest dose number on the report; 7 stands for 7 or more", "highest"),
    "er_visit": Field(
        "flag", "A visit to an emergency room or urgent care; on forms before July 2017, also to a doctor", "highest"
    ),
    "office_visit": Field("flag", "A visit to a doctor or clinic; asked since July 2017", "highest"),
    "recovered": Field("flag", "The patient had recovered; null if unknown", "latest"),
    "hospital_days": Field("whole number", "Days in hospital", "highest"),
    "died_on": Field("date", "Date of death", "latest"),
    "delay_days": Field(
        "whole number", "Days from `vaccinated` to `received`, if they are possible; in FAERS, from `onset`"
    ),
    "duplicate_of": Field("id", "The earliest report that is probably the same case, else null"),
    "quarter": Field("text", "Quarter in which the report was received, as in 2021-Q1"),
    "month": Field("text", "Month in which the report was received, as in 2021-03"),
    "week": Field("text", "ISO week in which the report was received, as in 2021-W11"),
    "alone": Field("flag", "All of the report's products are of one class", "latest"),
    "country": Field("text", "FAERS only: where the event occurred, or else the reporter's country"),
    "reporter": Field("text", "FAERS only: the kind of reporter, such as MD or CN for a consumer"),
}
PERIOD_FIELDS = ("quarter", "month", "week")  # They follow from `received`, and are not stored.

VACCINE_FIELDS = {
    "vax_dose": Field("whole number", "This product's dose number; 7 stands for 7 or more"),
    "vax_lot": Field("text", "This product's lot, as typed"),
    "vax_route": Field("text", "How this product was given, such as IM or SC"),
    "vax_site": Field("text", "Where this product was given, such as LA for the left arm"),
    "role": Field("text", "FAERS only: PS or SS for a suspect drug, I, C or DN"),
    "indication": Field("text", "FAERS only: what this drug was given for"),
    "days_from_start": Field("whole number", "FAERS only: days from this drug's start to the event"),
}
FAERS_FIELDS = ("country", "reporter", "role", "indication", "days_from_start")

TEXT_FIELDS = {
    "narrative": Field("text", "The reporter's account"),
    "lab_data": Field("text", "Tests and their results"),
    "other_meds": Field("text", "Other medicines"),
    "cur_ill": Field("text", "Illnesses at the time"),
    "history": Field("text", "Long-standing conditions"),
    "prior_vax": Field("text", "Events after earlier doses"),
    "allergies": Field("text", "Allergies"),
}


def kinds_of(fields: Mapping[str, Field]) -> dict[str, Kind]:
    return {name: field.kind for name, field in fields.items()}


def kinds_in(schema: "Mapping[str, pl.DataType]") -> dict[str, Kind]:
    """The reverse of `schema_of`. Categorical columns are text."""
    kind_of = {dtype: kind for kind, dtype in _types().items()}
    return {name: kind_of.get(dtype, "text") for name, dtype in schema.items()}


def schema_of(kinds: Mapping[str, Kind]) -> "dict[str, pl.DataType]":
    """The Polars type of each field. A source whose IDs are not whole numbers declares them as text."""
    types = _types()
    return {name: types[kind] for name, kind in kinds.items()}


def _types() -> "dict[Kind, pl.DataType]":
    import polars as pl

    return {
        "text": pl.String(),
        "whole number": pl.Int32(),
        "number": pl.Float64(),
        "date": pl.Date(),
        "flag": pl.Boolean(),
        "id": pl.Int64(),
    }


# For readers.
SEX_WORDS = {"F": "female", "M": "male", "U": "sex unknown"}
OUTCOME_WORDS = {
    "died": "died",
    "l_threat": "life-threatening",
    "hospital": "hospitalised",
    "x_stay": "longer stay",
    "disable": "disabled",
    "birth_defect": "birth defect",
}
