"""The built-in topics of topics.toml, each of which joins the terms that name one medical condition."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from vaersmine.columns import TOPIC_ENDING
from vaersmine.names import fold
from vaersmine.settings import GroupRule


class Topic(NamedTuple):
    rule: GroupRule
    everyday: list[str]  # Other names by which people ask for it.


@cache
def built_in_topics() -> dict[str, Topic]:
    """By their names with the ending. The narrower of two comes first."""
    entries = tomllib.loads((files(__package__) / "topics.toml").read_text(encoding="utf-8"))
    everyday = {name: entry.pop("everyday", []) for name, entry in entries.items()}
    return {name + TOPIC_ENDING: Topic(GroupRule.model_validate(entries[name]), everyday[name]) for name in entries}


def other_names(event: str) -> list[str]:
    """A topic's name without its ending, and its everyday names. Any other event has none."""
    topic = built_in_topics().get(event)
    return [event.removesuffix(TOPIC_ENDING), *topic.everyday] if topic else []


def names_death(event: str) -> bool:
    """Many fatal reports are coded by their cause, so this event's count is not the count of deaths."""
    return fold(event.removesuffix(TOPIC_ENDING)) == "death"
