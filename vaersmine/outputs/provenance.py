"""Where results came from, fit to be sent on: files go by their names, never by their paths."""

from pathlib import PurePath

from vaersmine.phrases import setting_value
from vaersmine.rundir.manifest import Manifest
from vaersmine.settings import Settings


def shown_settings(settings: Settings) -> dict[str, str]:
    ingest, decisions = settings.ingest, settings.report.decisions
    names = {
        "ingest.inputs": sorted(path.name for path in ingest.inputs),
        "ingest.meddra": ingest.meddra.name if ingest.meddra else None,
        "report.decisions": decisions.name if decisions else None,
    }
    values = settings.flat() | names
    return {key: value if isinstance(value, str) else setting_value(value) for key, value in values.items()}


def input_files(manifest: Manifest) -> list[str]:
    return sorted(PurePath(file.path).name for file in manifest.inputs)
