"""Users' SQL conditions: they mean what they seem to, or are refused.

`syntax` reads the text, `binding` gives each part its type and its entry in the table of `operations`, and
`sought_names` finds the names and patterns that match nothing.
"""

from vaersmine.sql.binding import Schema
from vaersmine.sql.condition import Condition, parse_condition

__all__ = ["Condition", "Schema", "parse_condition"]
