"""A MedDRA release in its ASCII format: today's PT for each term, its primary path, and the SMQs."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vaersmine.errors import VaersmineError
from vaersmine.names import fold
from vaersmine.sources.files.cells import decode
from vaersmine.sources.files.finder import FileFinder, Search
from vaersmine.sources.files.input_files import InputFile

FIELD_COUNTS = {"llt.asc": 11, "pt.asc": 11, "mdhier.asc": 12, "smq_list.asc": 9, "smq_content.asc": 9}


def find_dictionary(finder: FileFinder, path: Path) -> dict[str, InputFile]:
    def is_needed(name: str) -> bool:
        return name.lower() in FIELD_COUNTS

    chosen: dict[str, InputFile] = {}
    others = len(finder.warnings)
    for source in finder.find(path, Search(is_needed, lambda file: is_needed(file.name), must_open=lambda _: False)):
        first = chosen.setdefault(source.name.lower(), source)
        if first.digest() != source.digest():
            raise VaersmineError(f"{first} and {source} differ. Point ingest.meddra at one release.")
    # The zip with its password often lies beside its unpacked files, and matters only without them.
    unread, finder.warnings[others:] = finder.warnings[others:], []
    if missing := [name for name in FIELD_COUNTS if name not in chosen]:
        raise VaersmineError(
            f"{path} lacks {', '.join(missing)}. Point ingest.meddra at a whole MedAscii folder."
            + "".join(f" {warning}" for warning in unread[:1])
        )
    # A dictionary may have no SMQs at all, but no file is empty by itself.
    empty = sorted(name for name, source in chosen.items() if not source.head)
    if empty and empty != ["smq_content.asc", "smq_list.asc"]:
        raise VaersmineError(f"{chosen[empty[0]]} is empty. Unpack the MedDRA release again.")
    return chosen


# The largest file of a real release has about 10 MB.
MAX_FILE_BYTES = 200 * 10**6


@dataclass(frozen=True, slots=True)
class Record:
    source: InputFile
    line: int
    fields: list[bytes]

    def text(self, field: int) -> str:
        return decode(self.fields[field]).strip()

    def name(self, field: int) -> str:
        if not (name := self.text(field)):
            raise self.fault(f"field {field + 1} should be a name and is empty")
        return name

    def number(self, field: int) -> int:
        if not self.fields[field].strip().isdigit():
            raise self.fault(f'field {field + 1} should be a number and is "{self.text(field)}"')
        return int(self.fields[field])

    def choice(self, field: int, allowed: Sequence[str]) -> str:
        value = self.fields[field].strip().upper().decode("latin-1")
        if value not in allowed:
            raise self.fault(f'field {field + 1} should be {" or ".join(allowed)} and is "{self.text(field)}"')
        return value

    def reference(self, field: int, codes: Mapping[int, object], file: str) -> int:
        if (code := self.number(field)) not in codes:
            raise self.fault(f"the code {code} is not in {file}")
        return code

    def fault(self, what: str) -> VaersmineError:
        return VaersmineError(f"{self.source}, line {self.line}: {what}. Unpack the MedDRA release again.")


def read_records(source: InputFile) -> Iterator[Record]:
    if source.size > MAX_FILE_BYTES:
        raise VaersmineError(f"{source} is past the limit of {MAX_FILE_BYTES // 10**6} MB. Use a MedDRA release.")
    expected = FIELD_COUNTS[source.name.lower()]
    with source.open() as stream:
        lines = stream.read().removeprefix(b"\xef\xbb\xbf").splitlines()
    for number, line in enumerate(lines, start=1):
        if line.strip():
            fields = line.split(b"$")
            if len(fields) > expected and not fields[-1].strip():
                fields.pop()  # After the last $, which may be missing.
            record = Record(source, number, fields)
            if len(fields) != expected:
                raise record.fault(f"it has {len(fields)} fields, and should have {expected}")
            yield record


_CHILD, _PT, _LLT = "0", "4", "5"
_BROAD, _NARROW = "1", "2"


class SmqTerm(NamedTuple):
    pt: str
    narrow: bool
    category: str
    weight: int


@dataclass(frozen=True)
class Smq:
    name: str
    algorithm: str | None
    weighted: bool  # By its own terms' weights: a parent does not take that from a child.
    terms: list[SmqTerm]  # The active PTs, those of its children included.


@dataclass(frozen=True)
class Dictionary:
    version: str
    pt_of: dict[str, str]  # By folded name of an LLT or PT.
    primary_path: dict[str, tuple[str, str, str]]  # HLT, HLGT and SOC of each PT.
    smqs: list[Smq]


def read_dictionary(files: Mapping[str, InputFile]) -> Dictionary:
    pts = {record.number(0): record.name(1) for record in read_records(files["pt.asc"])}
    listed = {record.number(0): record for record in read_records(files["smq_list.asc"])}
    return Dictionary(
        version=next((record.text(6) for record in listed.values()), "unknown"),
        pt_of=_map_terms(files["llt.asc"], pts),
        primary_path=_primary_paths(files["mdhier.asc"], pts),
        smqs=_active_smqs(listed, files["smq_content.asc"], pts),
    )


def _map_terms(llt: InputFile, pts: Mapping[int, str]) -> dict[str, str]:
    pt_of = {}
    # Where two LLTs share a name, a current one comes later and wins.
    for record in sorted(read_records(llt), key=lambda record: record.choice(9, ("N", "Y"))):
        record.number(0)
        pt_of[fold(record.name(1))] = pts[record.reference(2, pts, "pt.asc")]
    return pt_of | {fold(name): name for name in pts.values()}


def _primary_paths(mdhier: InputFile, pts: Mapping[int, str]) -> dict[str, tuple[str, str, str]]:
    paths: dict[str, tuple[str, str, str]] = {}
    for record in read_records(mdhier):
        pt = pts[record.reference(0, pts, "pt.asc")]
        if record.choice(11, ("Y", "N")) == "Y":
            path = (record.name(5), record.name(6), record.name(7))
            if paths.setdefault(pt, path) != path:
                raise record.fault(f'"{pt}" has a second primary path')
    if lacking := [pt for pt in pts.values() if pt not in paths]:
        raise VaersmineError(
            f'{mdhier} has no primary path for "{lacking[0]}", so it may be cut off. Unpack the release again.'
        )
    return paths


def _active_smqs(listed: Mapping[int, Record], content: InputFile, pts: Mapping[int, str]) -> list[Smq]:
    active = {code for code, record in listed.items() if record.choice(7, ("A", "I")) == "A"}
    own_terms: dict[int, list[SmqTerm]] = defaultdict(list)
    children: dict[int, list[Record]] = defaultdict(list)
    for record in read_records(content):
        smq, level = record.reference(0, listed, "smq_list.asc"), record.choice(2, (_CHILD, _PT, _LLT))
        if record.choice(6, ("A", "I")) == "I":
            continue
        if level == _CHILD and record.reference(1, listed, "smq_list.asc") in active:
            children[smq].append(record)
        elif level == _PT:
            pt, scope = pts[record.reference(1, pts, "pt.asc")], record.choice(3, (_BROAD, _NARROW))
            weight = record.number(5) if record.text(5) else 0
            own_terms[smq].append(SmqTerm(pt, scope == _NARROW, record.text(4).upper(), weight))

    def family(smq: int, ancestors: tuple[int, ...], seen: set[int]) -> Iterator[int]:
        seen.add(smq)
        yield smq
        for link in children[smq]:
            if (child := link.number(1)) in (*ancestors, smq):
                raise link.fault(f"the SMQ {child} contains itself")
            if child not in seen:
                yield from family(child, (*ancestors, smq), seen)

    return [
        Smq(
            name=listed[code].name(1),
            algorithm=None if listed[code].text(8).upper() in ("N", "") else listed[code].text(8),
            weighted=any(term.weight for term in own_terms[code]),
            terms=sorted({term for member in family(code, (), set()) for term in own_terms[member]}),
        )
        for code in sorted(active)
    ]


Flags = NDArray[np.bool_]
_WEIGHT_TO_EXCEED = 6


def apply_algorithm(algorithm: str, has: Callable[[str], Flags]) -> Flags | None:
    """`has(category)` flags the reports with a term of that category. None: the text cannot be read."""

    # Python's parser gives the tree. Nothing is run: only these two kinds of node have a meaning.
    def holds(node: ast.expr) -> Flags:
        if isinstance(node, ast.Name) and len(node.id) == 1:
            return has(node.id.upper())
        if isinstance(node, ast.BoolOp):
            combine = np.logical_and if isinstance(node.op, ast.And) else np.logical_or
            return reduce(combine, map(holds, node.values))
        raise SyntaxError(algorithm)

    try:
        return holds(ast.parse(algorithm.lower().translate(str.maketrans("[]", "()")), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def apply_weights(weights: Mapping[str, int], has: Callable[[str], Flags]) -> Flags:
    """A category A term, or distinct categories whose weights sum to more than 6."""
    total = sum(weight * has(category) for category, weight in weights.items())
    return has("A") | (total > _WEIGHT_TO_EXCEED)
