"""The input of a run, identified by its content."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vaersmine.errors import VaersmineError
from vaersmine.parallel import parallel_map
from vaersmine.paths import as_text
from vaersmine.progress import track
from vaersmine.rundir.manifest import MANIFEST, InputRecord, read_manifest
from vaersmine.settings import IngestSettings
from vaersmine.sources import source_for
from vaersmine.sources.files.finder import FileFinder
from vaersmine.sources.files.input_files import InputFile, hash_file
from vaersmine.sources.meddra import find_dictionary
from vaersmine.sources.source import Source


@dataclass(frozen=True)
class Inputs:
    """Hashes are computed on first use, so a first run can take each just before it parses that file."""

    source: Source
    tables: dict[str, InputFile]
    dictionary: dict[str, InputFile]
    found: list[InputFile]  # Those two, and the copies of them.
    archive_digests: dict[Path, str]
    warnings: list[str]
    stamps: dict[Path, tuple[int, int]]

    def content(self) -> dict[str, str]:
        """The hash of each file to read, under its label: equal wherever and however it is packed."""
        named = self.tables | dict(sorted(self.dictionary.items()))
        digests = track(parallel_map(InputFile.digest, named.values()), "Hashing files", of=named)
        return dict(zip(named, digests, strict=True))

    def files(self) -> list[InputRecord]:
        records: dict[Path, InputRecord] = {}
        for file in sorted(self.found, key=lambda file: file.path):
            digest, size = self.archive_digests.get(file.path) or file.digest(), self.stamps[file.path][0]
            record = records.setdefault(file.path, InputRecord(path=as_text(file.path), bytes=size, xxh128=digest))
            if file.members:
                record.members["/".join(file.members)] = file.digest()
            if file.deflated:
                record.deflated_members["/".join(file.members)] = file.deflated.digest()
        return list(records.values())

    def refuse_if_changed(self) -> None:
        for path, stamp in self.stamps.items():
            if not path.exists() or _stamp(path) != stamp:
                raise VaersmineError(f"{path} changed while it was being read. Run again once it is complete.")


@contextmanager
def open_inputs(settings: IngestSettings, known: Sequence[InputRecord]) -> Iterator[Inputs]:
    source = source_for(settings)
    with FileFinder(passed_over=_results_in) as finder:
        tables = source.find(finder, settings)
        dictionary = find_dictionary(finder, settings.meddra) if settings.meddra else {}
        stamps = {file.path: _stamp(file.path) for file in finder.found}
        yield Inputs(
            source, tables, dictionary, finder.found, _recognise_archives(finder.found, known), finder.warnings, stamps
        )


def _results_in(folder: Path) -> list[Path]:
    """A run directory may lie among the input, and its tables are none of it."""
    try:
        manifest = read_manifest(folder) if (folder / MANIFEST).is_file() else None
    except VaersmineError:
        return []
    return [folder / name for name in manifest.file_names()] if manifest else []


def _recognise_archives(files: Sequence[InputFile], known: Sequence[InputRecord]) -> dict[Path, str]:
    """Hash each archive. One that is `known` need not be unpacked to learn the hashes of its members.

    Nor need a member of a new zip, if its deflated bytes are known.
    """
    paths = sorted({file.path for file in files if file.members})
    digests = dict(zip(paths, track(parallel_map(_hash_input, paths), "Hashing archives", of=paths), strict=True))
    records = {record.xxh128: record for record in known}
    inflated = {
        digest: record.members.get(name) for record in known for name, digest in record.deflated_members.items()
    }

    def recognise(file: InputFile) -> None:
        if record := records.get(digests[file.path]):
            file.known_digest = file.known_digest or record.members.get("/".join(file.members))
            if file.deflated:
                file.deflated.known_digest = record.deflated_members.get("/".join(file.members))
        elif file.deflated and inflated:
            file.known_digest = file.known_digest or inflated.get(file.deflated.digest())

    list(parallel_map(recognise, (file for file in files if file.members)))
    return digests


def _hash_input(path: Path) -> str:
    try:
        return hash_file(path)
    except OSError as error:
        raise VaersmineError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
