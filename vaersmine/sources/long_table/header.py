"""What each column of a long table is."""

import re
from collections.abc import Sequence

from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.names import fold, quoted
from vaersmine.settings import IngestSettings

# What the three columns are called once they are read. No header's name has a line break.
ID, PRODUCT, EVENT = KEYS = ("VAERS_ID", "\nproduct", "\nevent")
NARRATIVE = "narrative"
_KEY_OF = dict(zip(("id", "product", "event"), KEYS, strict=True))
# Where a setting is left out. var1 and var2 are openEBGM's names.
_USUAL_NAMES = {"id": ["id", "VAERS_ID"], "product": ["product", "var1"], "event": ["event", "var2"]}
_KNOWN = {fold(name): name for name in (*REPORT_FIELDS, *VACCINE_FIELDS, NARRATIVE)}
# A run's tables have such columns beside the fields. Fields are named in any case, so another case keeps them apart.
_TAKEN = {name: name.capitalize() for name in ("report", "ORDER", "case", "terms", "vaccines", "BASE_STRATUM")}
_TAKEN |= {name: name.lower() for name in ("N", "E", "REPORTS", "WITH_PRODUCT", "WITH_EVENT")}  # Beside strata.
# Polars takes such a name for a pattern of names.
_SELECTS_COLUMNS = re.compile(r"\*|\^.*\$")
_ROW_NUMBERS = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


class Header:
    def __init__(self, settings: IngestSettings) -> None:
        assert settings.table is not None
        typed = settings.table.model_dump()
        self._wanted = {
            setting: [typed[setting]] if typed[setting] else usual for setting, usual in _USUAL_NAMES.items()
        }

    def find_keys(self, names: Sequence[str]) -> dict[str, int]:
        """Under each of the three settings, the place of its column, if it is there."""
        folded = [fold(name) for name in names]
        places = {
            setting: [
                names.index(one) if one in names else folded.index(fold(one)) for one in wanted if fold(one) in folded
            ]
            for setting, wanted in self._wanted.items()
        }
        return {setting: found[0] for setting, found in places.items() if found}

    def is_whole(self, names: Sequence[str]) -> bool:
        return len(self.find_keys(names)) == len(KEYS)

    def describe_lack(self, table: object, names: Sequence[str]) -> str:
        lacking = [setting for setting in self._wanted if setting not in self.find_keys(names)]
        return (
            f"{table} has no column {quoted([self._wanted[setting][0] for setting in lacking])}. "
            f"Set {' and '.join(f'ingest.table.{setting}' for setting in lacking)} from those that it has: "
            f"{quoted([name for name in names if name], most=100)}."
        )

    def columns(self, table: object, names: Sequence[str]) -> dict[str, int]:
        """The place of each column to read, under the name of its key or field."""
        keys = {_KEY_OF[setting]: place for setting, place in self.find_keys(names).items()}
        if len(set(keys.values())) < len(KEYS):
            raise VaersmineError("ingest.table names one column twice. Give id, product and event a column each.")
        named = [fold(name) for name in names if not _ROW_NUMBERS.fullmatch(name)]
        if twice := [name for name in names if named.count(fold(name)) > 1]:
            raise VaersmineError(f"{table} has columns of one name: {quoted(twice)}. Rename or remove one.")
        fields = {
            _field_name(name): place
            for place, name in enumerate(names)
            if place not in keys.values() and not _ROW_NUMBERS.fullmatch(name)
        }
        if ID in fields:
            raise VaersmineError(
                f'{table} has a column {ID}, which is what a run calls "{names[keys[ID]]}". '
                "Rename it, or make it ingest.table.id."
            )
        return keys | fields


def _field_name(name: str) -> str:
    name = " ".join(name.split())
    if _SELECTS_COLUMNS.fullmatch(name):
        return f"({name})"
    return _KNOWN.get(fold(name)) or _TAKEN.get(name, name)
