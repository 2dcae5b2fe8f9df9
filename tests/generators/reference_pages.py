"""Writes the tables of docs/columns.md from the code: `make docs`.

Each table follows a comment that names its dictionary in columns.py or fields.py.
"""

import re

from tests.support.commands import PROJECT
from vaersmine import columns, fields

PAGE = PROJECT / "docs/columns.md"
TABLES = {
    **{
        name: ("Column", table)
        for name, table in vars(columns).items()
        if name.endswith("_COLUMNS") and isinstance(table, dict)
    },
    **{
        name: ("Field", {key: field.meaning for key, field in table.items()})
        for name, table in vars(fields).items()
        if name.endswith("_FIELDS") and isinstance(table, dict)
    },
}


def with_current_tables(page):
    def table(match):
        heading, meanings = TABLES[match[1]]
        rows = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in meanings.items())
        return f"<!-- {match[1]} -->\n| {heading} | Meaning |\n|---|---|\n{rows}"

    return re.sub(r"<!-- (\w+) -->\n(?:\|.*\n)*", table, page)


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
