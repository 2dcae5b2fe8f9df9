"""Every setting, with its type and default."""

import re
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from vaersmine.columns import ALL, DEFAULT_RULE, HIERARCHY, PERIOD_NAME, TERM_KINDS
from vaersmine.fields import REPORT_FIELDS
from vaersmine.methods import METHODS
from vaersmine.names import fold, suggest

T = TypeVar("T")


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | Path | dict) else value


def _without_repeats(values: list[object]) -> list[object]:
    return list(dict.fromkeys(values))


def _year_first(value: object) -> object:
    # Pydantic would read a number as seconds since 1970.
    if not re.match(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError(f"{value} is not a date with the year first; write it as in 2021-03-19")
    return value


def _report_field(name: str) -> str:
    return {field.lower(): field for field in REPORT_FIELDS}.get(name, name)


def _method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f'"{name}" is no method.{suggest(name, METHODS)} Use any of {", ".join(METHODS)}')
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'"{name}" is no encoding of text; give Python\'s name for one, such as "cp932"') from None
    return name


def _distinct_names(table: dict[str, object]) -> dict[str, object]:
    if len(set(map(fold, table))) < len(table):
        raise ValueError("two names differ only in case or spacing; rename one")
    if "" in map(fold, table):
        raise ValueError("a name is empty; give it one")
    return {" ".join(name.split()): value for name, value in table.items()}


Lower = BeforeValidator(lambda value: fold(value) if isinstance(value, str) else value)
Upper = BeforeValidator(lambda value: fold(value).upper() if isinstance(value, str) else value)
Text = Annotated[str, Field(min_length=1)]
Day = Annotated[date, BeforeValidator(_year_first)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Several = Annotated[list[T], BeforeValidator(_as_list), AfterValidator(_without_repeats)]
Named = Annotated[dict[str, T], AfterValidator(_distinct_names)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class TableSettings(Section):
    id: Text | None = None
    product: Text | None = None
    event: Text | None = None
    split: Several[Annotated[str, StringConstraints(strip_whitespace=False)]] | None = None
    encoding: Annotated[Text, AfterValidator(_encoding)] | None = None


class FaersSettings(Section):
    roles: Annotated[Several[Annotated[Literal["PS", "SS", "C", "I", "DN"], Upper]], Field(min_length=1)] = [
        "PS",
        "SS",
        "I",
    ]


class IngestSettings(Section):
    inputs: Several[Path] = []
    narratives: bool = True
    meddra: Path | None = None
    synonyms: Named[Text] = {}
    table: TableSettings | None = None
    faers: FaersSettings = FaersSettings()


class NamePattern(Section):
    like: Text  # As in SQL: % stands for any text, and _ for one character.


def _name_or_pattern(member: object) -> object:
    text = member["like"] if isinstance(member, dict) and list(member) == ["like"] else member
    if not (isinstance(text, NamePattern) or (isinstance(text, str) and text.strip())):
        raise ValueError(f'{member!r} is no member; give a name in quotes, or a pattern as in {{ like = "%part%" }}')
    return member


Member = Annotated[Text | NamePattern, BeforeValidator(_name_or_pattern)]
Members = Annotated[Several[Member], Field(min_length=1)]


class GroupRule(Section):
    """A report is in the group if it has a member of `any`, or a member of each list of `together`."""

    model_config = ConfigDict(serialize_by_alias=True)

    any: Several[Member] = []
    together: list[Members] = []
    except_: Annotated[Several[Member], Field(alias="except")] = []  # Taken out of what the patterns match.

    @model_validator(mode="after")
    def _has_members(self) -> "GroupRule":
        if len(self.together) == 1 or not (self.any or self.together):
            raise ValueError("give `any` a member, or `together` at least two lists")
        return self


GROUP_FORMS = _AS_LIST, _AS_TABLE = ("as a list", "as a table")


def _form_of(group: object) -> str:
    is_table = isinstance(group, GroupRule) or (isinstance(group, dict) and "like" not in group)
    return _AS_TABLE if is_table else _AS_LIST


Group = Annotated[Annotated[Members, Tag(_AS_LIST)] | Annotated[GroupRule, Tag(_AS_TABLE)], Discriminator(_form_of)]


def as_rule(group: list[str | NamePattern] | GroupRule) -> GroupRule:
    return group if isinstance(group, GroupRule) else GroupRule(any=group)


class GroupSettings(Section):
    built_in: bool = True
    events: Named[Group] = {}
    products: Named[Group] = {}


class SelectionSettings(Section):
    follow_ups: Annotated[Literal["first", "merge"], Lower] = "first"
    duplicates: Annotated[Literal["keep", "drop"], Lower] = "keep"
    foreign: bool = False
    received_from: Day | None = None
    received_to: Day | None = None
    where: Text | None = None
    only_products: Several[Text] = []
    without_products: Several[Text] = []


class CountSettings(Section):
    product: Annotated[Literal["name", "type", "type+manufacturer"], Lower] = "name"
    levels: Several[Annotated[Literal["PT", "SMQ", "HLT", "HLGT", "SOC"], Upper]] = ["PT", "SMQ"]
    exclude_events: Several[Text] = []
    strata: Several[Annotated[str, Lower, AfterValidator(_report_field)]] = ["age", "sex"]
    age_bands: list[Positive] = [2.0, 6.0, 18.0, 65.0]
    dimensions: Literal[2, 3] = 2
    over_time: Annotated[Literal["year", "quarter", "month", "week"], Lower] | None = None
    over_time_from: Day | None = None
    subsets: Named[Text] = {}

    @field_validator("age_bands")
    @classmethod
    def _rising(cls, bands: list[float]) -> list[float]:
        if any(low >= high for low, high in pairwise(bands)):
            raise ValueError("list the ages in rising order, each once")
        return bands

    @field_validator("subsets")
    @classmethod
    def _free_names(cls, subsets: dict[str, str]) -> dict[str, str]:
        for name in subsets:
            if fold(name) == ALL or re.fullmatch(PERIOD_NAME, fold(name)):
                raise ValueError(f'the name "{name}" is kept for the whole or for a period; choose another')
        return subsets

    @model_validator(mode="after")
    def _start_needs_periods(self) -> "CountSettings":
        if self.over_time_from and not self.over_time:
            raise ValueError('over_time_from needs over_time; add over_time = "quarter" or remove it')
        return self


class FitSettings(Section):
    likelihood: Annotated[Literal["full", "truncated"], Lower] = "full"
    squash: bool = True
    prior: list[float] | None = None

    @field_validator("prior")
    @classmethod
    def _five_numbers(cls, prior: list[float] | None) -> list[float] | None:
        if prior is not None and not (len(prior) == 5 and all(1e-12 <= x <= 1e12 for x in prior) and prior[4] < 1):
            raise ValueError("give [alpha1, beta1, alpha2, beta2, P], each between 1e-12 and 1e12, with P below 1")
        return prior


class ScoreSettings(Section):
    methods: Annotated[Several[Annotated[str, Lower, AfterValidator(_method)]], Field(min_length=1)] = [
        name for name, method in METHODS.items() if method.default
    ]
    stratified_prr: bool = False
    interactions: bool = False
    interaction_min_count: Annotated[int, Field(ge=0)] = 25

    @model_validator(mode="after")
    def _switches_need_their_methods(self) -> "ScoreSettings":
        for name, method in METHODS.items():
            for switch in method.own_settings:
                if getattr(self, switch) and name not in self.methods:
                    raise ValueError(f'{switch} come from {method.label}; add "{name}" to methods')
        return self


class ReportSettings(Section):
    rule: Text = DEFAULT_RULE
    formats: Several[Annotated[Literal["csv", "html", "xlsx"], Lower]] = ["csv", "html", "xlsx"]
    focus: Several[Text] = []
    hide_events: Several[Text] = []
    watch: Named[Text] = {}
    decisions: Path | None = None
    term_kinds: Named[Several[Text]] = {}

    @field_validator("term_kinds")
    @classmethod
    def _one_known_kind_each(cls, kinds: dict[str, list[str]]) -> dict[str, list[str]]:
        kind_of: dict[str, str] = {}
        for kind, terms in kinds.items():
            if fold(kind) not in TERM_KINDS:
                raise ValueError(f'"{kind}" is no kind of term. Use any of {", ".join(TERM_KINDS)}')
            for term in terms:
                if (other := kind_of.setdefault(fold(term), kind)) != kind:
                    raise ValueError(f'"{term}" is under both {other} and {kind}; keep one')
        return {fold(kind): terms for kind, terms in kinds.items()}


class Settings(Section):
    ingest: IngestSettings = IngestSettings()
    groups: GroupSettings = GroupSettings()
    reports: SelectionSettings = SelectionSettings()
    count: CountSettings = CountSettings()
    fit: FitSettings = FitSettings()
    score: ScoreSettings = ScoreSettings()
    report: ReportSettings = ReportSettings()

    @model_validator(mode="after")
    def _levels_need_a_dictionary(self) -> "Settings":
        levels = [level for level in self.count.levels if level in HIERARCHY]
        if levels and not self.ingest.meddra:
            raise ValueError(
                f"count.levels has {levels[0]}, which needs a MedDRA dictionary. Set ingest.meddra, or remove it"
            )
        return self

    @model_validator(mode="after")
    def _strata_are_fields(self) -> "Settings":
        """A long table has fields of its own, which only `count` can check."""
        if self.ingest.table is None and (unknown := [name for name in self.count.strata if name not in REPORT_FIELDS]):
            raise ValueError(
                f'count.strata: "{unknown[0]}" is no report field.{suggest(unknown[0], REPORT_FIELDS)} '
                f"Use any of {', '.join(REPORT_FIELDS)}"
            )
        return self

    def flat(self) -> dict[str, object]:
        """Every setting under its dotted key, in JSON's types."""
        sections = self.model_dump(mode="json")
        return {f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()}

    def changes_from(self, old: "Settings") -> dict[str, tuple[object, object]]:
        """The old and the new value of each setting that differs. The order within a table counts."""
        before = old.flat()
        return {key: (before[key], value) for key, value in self.flat().items() if repr(before[key]) != repr(value)}


# These name files, so what matters about them is the files' content.
PATH_KEYS = ("ingest.inputs", "ingest.meddra", "report.decisions")
