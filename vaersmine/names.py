"""Names in data and settings: when two are the same, which are near, and which a typed word finds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

_LEAST_LIKENESS, _PART_WEIGHT = 0.55, 0.9


def fold(name: str) -> str:
    """The form in which names are compared: case, spacing and Unicode form do not matter."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def usual_spellings(counts: Mapping[str, int], keep_spacing: bool = False) -> dict[str, str]:
    """Join names that differ only in case, spacing, apostrophes or a closing full stop.

    `counts` says how often each name is used, and each is mapped to the commonest of its spellings. With
    `keep_spacing`, two spaces in a name differ from one.

    >>> set(usual_spellings({"Crohn^s disease": 2, "CROHN'S  DISEASE.": 1}).values())
    {"Crohn's disease"}
    """
    # FAERS writes ^ for an apostrophe. Before a digit it is a power, as in 10^9.
    mended = {name: re.sub(r"(?<=\w)\^(?=[^\W\d]|\s|$)", "'", name) for name in counts}
    uses: Counter[str] = Counter()
    for name, count in counts.items():
        uses[mended[name]] += count

    def compared_as(name: str) -> str:
        plain = re.sub("[\u2018\u2019\u00b4`]", "'", name).rstrip(". ")
        return " ".join(map(fold, re.split(r"\s", plain))) if keep_spacing else fold(plain)

    usual: dict[str, str] = {}
    for name in sorted(uses, key=lambda name: (-uses[name], name)):
        usual.setdefault(compared_as(name), name)
    return {name: usual[compared_as(mended[name])] for name in counts}


def nearest(typed: str, names: Iterable[str], most: int = 3) -> list[str]:
    """The names most like `typed`, as a whole or in as many words in a row as it has."""
    from rapidfuzz.distance import OSA  # Loaded only once a name has missed.
    from rapidfuzz.utils import default_process

    wanted = default_process(fold(typed)).split()
    if not wanted:
        return []
    text, ranked = " ".join(wanted), []
    for name in set(names):
        words = default_process(fold(name)).split()
        parts = (" ".join(words[start : start + len(wanted)]) for start in range(len(words)))
        whole = " ".join(words)
        in_part = 1 if text in whole else max((OSA.normalized_similarity(text, p) for p in parts), default=0)
        likeness = max(OSA.normalized_similarity(text, whole), _PART_WEIGHT * in_part)
        if likeness >= _LEAST_LIKENESS:
            ranked.append((-likeness, len(name), name))
    return [name for _, _, name in sorted(ranked)[:most]]


def suggest(typed: str, names: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no name is near."""
    near = nearest(typed, names)
    return f" Nearest: {quoted(near)}." if near else ""


def quoted(names: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def match_names(typed: Sequence[str], names: Sequence[str], setting: str, warnings: list[str]) -> list[int]:
    """Positions in `names` of the whole names in a setting. Each miss adds a warning."""
    if not typed:
        return []
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(fold(name), []).append(position)
    misses = [name for name in typed if fold(name) not in positions]
    warnings += [f'{setting}: "{name}" matches nothing.{suggest(name, names)}' for name in misses[:5]]
    if misses[5:]:
        warnings.append(f"{setting}: these match nothing either: {quoted(misses[5:], most=50)}.")
    return sorted({position for name in typed for position in positions.get(fold(name), [])})


# Finding names by what a user types, whatever its case, accents, punctuation and British or US spelling.
#
# This is for look-ups alone. Data and settings go by `names.fold`, which never joins two different terms.


# Applied in order to the words of a name and of what was typed. The page embeds them, so each pattern must read the
# same in JavaScript, and each replacement is plain text. They go by stems, since "toe" and "aerosol" have one spelling.
SPELLINGS = (
    ("ae(?=m|sth|tio|ochrom)", "e"),
    ("(?<=[cfp])ae(?=[cds])", "e"),
    ("(?<=[lnrt])ae(?=[cnv])", "e"),
    ("chaet", "chet"),
    # With the linking vowel, so that gastro-oesophageal, gastrooesophageal and gastroesophageal all meet.
    ("o ?o?e(?=dem|soph|str[aiou])", "e"),
    ("(?<=rh|pn|am)oe", "e"),
    ("foet", "fet"),
    ("coel", "cel"),
    ("homoeo", "homeo"),
    ("manoeuvre", "maneuver"),
    ("(?<=[a-z]{2})our", "or"),
    ("(?<=[a-z]{2}[iy])z(?![b-df-hj-z])", "s"),
    ("(?<=fib|lib|ent|met|lit|tit|oit)re(?=s?\\b)", "er"),
    ("(?<=[a-z]{2}e)ll(?=ed|ing)", "l"),
    ("leuc", "leuk"),
    ("sulph", "sulf"),
    ("disk", "disc"),
    ("grey", "gray"),
    ("mould", "mold"),
    ("ageing", "aging"),
    ("artefact", "artifact"),
    ("aluminium", "aluminum"),
)
# Letters that Unicode does not split into a plain letter and an accent.
LETTERS = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}


@dataclass(frozen=True)
class Match:
    """Positions of the names that a text may mean. Each list holds the one before it."""

    identical: list[int]  # As written if there are such, and otherwise but for case and spacing.
    exact: list[int]  # Also but for accents, punctuation and spelling.
    holding: list[int]  # The text is all or part of the name.


class NameSearch:
    """Some names, ready to be searched for any typed text.

    >>> search = NameSearch(["Haemorrhage", "Cerebral haemorrhage", "COVID-19"])
    >>> search.find("hemorrhage")
    Match(identical=[], exact=[0], holding=[0, 1])
    >>> search.find("covid19").exact
    [2]
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        self._folded = [fold(name) for name in names]
        self._words = plain_words(names)
        self._respelt = _respelt(self._words)

    def find(self, typed: str) -> Match:
        folded, words = fold(typed), plain_words([typed])
        identical = [at for at, name in enumerate(self._folded) if name == folded]
        exact, holding = set(identical), {at for at, name in enumerate(self._folded) if folded in name}
        # Respelling needs whole stems, so the start of a word, such as "diarrho", is also tried as it stands.
        for wanted, names in ((words[0], self._words), (_respelt(words)[0], self._respelt)):
            if not (letters := wanted.replace(" ", "")):
                continue
            # Words may be joined or split, but only from the start of one: "flu" is not in "cancer of lung".
            from_a_word = re.compile(rf"\b{' ?'.join(letters)}")
            for at, name in enumerate(names):
                if letters in (joined := name.replace(" ", "")) and (wanted in name or from_a_word.search(name)):
                    holding.add(at)
                    if letters == joined:
                        exact.add(at)
        # A long table may have names that differ only in case or spacing, and each must be one that can be named.
        as_written = [at for at in identical if self._names[at] == typed]
        return Match(as_written or identical, sorted(exact), sorted(holding))


def plain_words(names: Sequence[str]) -> list[str]:
    """Each name in lower case and without accents, with one space for each run of punctuation."""
    # As one text, since a pass over each of 18,000 names would be most of a look-up's time.
    text = unicodedata.normalize("NFKD", "".join(f"{fold(name)}\n" for name in names))
    text = re.sub("[\u0300-\u036f]", "", text).translate(str.maketrans(LETTERS))
    return [line.strip() for line in re.sub(r"(?:[^\w\n]|_)+", " ", text).split("\n")[:-1]]


def _respelt(names: Sequence[str]) -> list[str]:
    text = "".join(f"{name}\n" for name in names)
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.split("\n")[:-1]
