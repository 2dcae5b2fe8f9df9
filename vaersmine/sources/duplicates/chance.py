"""How many other people would match a report by chance, in its dates, place, age and sex.

This is the rarity of the hit-miss model, as a count and not a share: the same agreement says less on a day with
5,000 reports than on one with 20. A session is the reports of one day of vaccination in one state. Where it holds
people who are plainly not one person, whatever they have in common says little.
"""

import numpy as np

from vaersmine.arrays import Flags, Floats, Ints, count_matrix, entries_at, has_any, incidence, row_of_entries
from vaersmine.parallel import parallel_map
from vaersmine.sources.duplicates.traits import ROW_BITS, UNKNOWN, Traits

# More reports than this with one day, state, age and sex are a class or a clinic's list, and not one case.
MOST_REPORTS_OF_A_CASE = 10
_IN_A_CROWD = 5  # How much more often people match in all else when they were vaccinated together.
_LONGEST_ONSET = 60  # Later onsets are all as rare as this one.
_REPORTS_AT_ONCE = 1 << 20


class Chance:
    def __init__(self, traits: Traits) -> None:
        self._traits = t = traits
        self._on_day, self._on_onset_day = (np.bincount(days) + 1.0 for days in (t.vaccinated, t.onset))
        self._state, self._age, self._sex = (_shares(codes) for codes in (t.state, t.age, t.sex))
        self._lag = np.clip(t.onset.astype(np.int32) - t.vaccinated, 0, _LONGEST_ONSET).astype(np.uint8) + 1
        self._lag[(t.onset == UNKNOWN) | (t.vaccinated == UNKNOWN)] = UNKNOWN
        self._lag_share = _shares(self._lag)
        self._find_sessions()

    def _find_sessions(self) -> None:
        """A person is a session's reports of one age and sex. A report with no age may be anyone's."""
        t = self._traits
        # One sort, of the day, 12 bits of state, 8 of age, 2 of sex, and the row.
        keys = t.vaccinated.astype(np.uint64)
        for bits, codes in ((12, t.state), (8, t.age), (2, t.sex), (ROW_BITS, np.arange(t.size, dtype=np.uint32))):
            keys <<= bits
            keys |= codes
        keys.sort()
        keys = keys[np.count_nonzero(t.vaccinated == UNKNOWN) :]
        rows = keys.astype(np.uint32) & (2**ROW_BITS - 1)
        keys >>= ROW_BITS
        new_person = _changes(keys) | (keys.astype(np.uint16) >> 2 & 255 == UNKNOWN)
        keys >>= 10
        new_session = _changes(keys)
        self.session, self._person = np.zeros((2, t.size), np.int32)
        sessions = np.cumsum(new_session, dtype=np.int32)
        self.session[rows], self._person[rows] = sessions, np.cumsum(new_person, dtype=np.int32)
        self._in_session, self._of_person = (_sizes(starts, t.size) for starts in (new_session, new_person))
        self.people = np.bincount(sessions.compress(new_person), minlength=1)

    def matches(self, a: Ints, b: Ints) -> Floats:
        """For each pair of reports, the number of others expected to agree with `a` in all that `b` does."""
        t = self._traits
        day, onset, state, age, sex = (_agreed(codes, a, b) for codes in (t.vaccinated, t.onset, t.state, t.age, t.sex))
        like = self._age.take(age) * self._sex.take(sex)
        on_day = np.where(day, self._on_day.take(day), self._on_onset_day.take(onset))
        lag = self._lag_share.take(self._lag.take(a) * ((day != UNKNOWN) & (onset != UNKNOWN)))
        expected: Floats = on_day * self._state.take(state) * like * lag
        together = np.flatnonzero((day != UNKNOWN) & (t.state.take(a) == t.state.take(b)))
        expected[together] += self._in_the_session(a.take(together), b.take(together), (like * lag).take(together))
        return expected

    def _in_the_session(self, a: Ints, b: Ints, like: Floats) -> Floats:
        session, one, other = self.session.take(a), self._person.take(a), self._person.take(b)
        own = self._of_person.take(one) + (one != other) * self._of_person.take(other)
        others, other_people = self._in_session.take(session) - own, self.people.take(session) - 1 - (one != other)
        # Recruits are all about one age. Where others share theirs more often than a duplicate would explain, these
        # two may as well, and their product, lot and onset with it.
        of_one_age = np.maximum(others - other_people - 2, 0) / np.maximum(other_people, 1)
        in_a_crowd = of_one_age + np.where(own > MOST_REPORTS_OF_A_CASE, own, 0)
        return np.asarray(others * like + _IN_A_CROWD * in_a_crowd)

    def people_with(self, sessions: Ints, terms: Ints) -> Ints:
        """For each session and term, how many of its people have the term."""
        parts, people = self._traits.size // _REPORTS_AT_ONCE + 1, np.zeros(len(sessions), np.int32)
        places = [np.flatnonzero(sessions % parts == part) for part in range(parts)]
        counted = parallel_map(lambda own: self._count_people(sessions[own], terms[own]), places)
        for own, counts in zip(places, counted, strict=True):
            people[own] = counts
        return people

    def _count_people(self, sessions: Ints, terms: Ints) -> Ints:
        asked = incidence(sessions, terms, (len(self.people), self._traits.terms.shape[1]))
        rows = np.flatnonzero(has_any(asked).take(self.session))
        theirs = self._traits.terms[rows]
        row = rows.take(row_of_entries(theirs))
        wanted = np.flatnonzero(entries_at(asked, self.session.take(row), theirs.indices))
        row, term = row.take(wanted), theirs.indices.take(wanted)
        _, once = np.unique(self._person[row].astype(np.int64) << 32 | term, return_index=True)
        counts = count_matrix(self.session[row[once]], term[once], np.ones(len(once), np.int32), asked.shape)
        return entries_at(counts, sessions, terms)


def _changes(keys: Ints) -> Flags:
    changes = np.ones(len(keys), bool)
    changes[1:] = keys[1:] != keys[:-1]
    return changes


def _sizes(starts: Flags, reports: int) -> Ints:
    """How many reports each run has, after run 0: those that are in none."""
    return np.diff(np.flatnonzero(starts), prepend=len(starts) - reports, append=len(starts)).astype(np.int32)


def _agreed(codes: Ints, a: Ints, b: Ints) -> Ints:
    """The code that both have, or unknown."""
    own = codes.take(a)
    agreed: Ints = own * (own == codes.take(b))
    return agreed


def _shares(codes: Ints) -> Floats:
    """Each code's share of those that are known. Unknown agrees with all."""
    counts = np.bincount(codes, minlength=1) + 1.0
    shares = counts / max(counts[1:].sum(), 1)
    shares[UNKNOWN] = 1
    return shares
