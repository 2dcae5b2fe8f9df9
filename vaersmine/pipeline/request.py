"""What a call asks for: input, a settings file and overrides, and what they mean beside a stored result."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vaersmine.paths import typed_path
from vaersmine.phrases import setting_value
from vaersmine.rundir import InputPaths, PathLike
from vaersmine.rundir.current_result import changed_keys, stored_settings
from vaersmine.rundir.manifest import CONFIG, Manifest
from vaersmine.rundir.result_files import ResultFiles, find_result
from vaersmine.settings import Settings
from vaersmine.settings_files import Overrides, load_settings


@dataclass(frozen=True)
class Request:
    stages: Sequence[str]
    inputs: InputPaths = ()
    config: PathLike | None = None
    overrides: Overrides = ()

    def settings(self, stored: ResultFiles | None) -> Settings:
        """A call that names its input or a settings file starts from the defaults. Any other goes on from `stored`."""
        paths = [self.inputs] if isinstance(self.inputs, str | os.PathLike) else list(self.inputs)
        starts_anew = "ingest" in self.stages and (paths or self.config is not None or self.sets("ingest.inputs"))
        base = Settings() if starts_anew else stored_settings(stored)
        settings = load_settings(base, None if self.config is None else typed_path(self.config), self.overrides)
        if paths:
            return load_settings(settings, None, {"ingest.inputs": paths})
        # A file with `inputs = []` leaves them to the command line of `ingest`, so later stages keep those.
        ingest = settings.ingest.model_copy(update={"inputs": settings.ingest.inputs or base.ingest.inputs})
        return settings.model_copy(update={"ingest": ingest})

    def sets(self, key: str) -> bool:
        return any(typed.partition("=")[0].strip() == key for typed in self.overrides)

    def as_options(self) -> list[str | Path]:
        """The -c and --set that give another command the same settings."""
        overrides = self.overrides
        if isinstance(overrides, Mapping):
            overrides = [f"{key}={'' if v is None else json.dumps(v, default=str)}" for key, v in overrides.items()]
        config: list[str | Path] = [] if self.config is None else ["-c", Path(self.config)]
        return [*config, *(word for override in overrides for word in ("--set", override))]

    @cached_property
    def repeated_run(self) -> ResultFiles | None:
        """The run that is being repeated, if `config` is a run's config.toml."""
        repeats = "ingest" in self.stages and self.config is not None and Path(self.config).name == CONFIG
        return find_result(typed_path(self.config or "").parent) if repeats else None


def input_warnings(repeated: ResultFiles | None, now: Manifest) -> list[str]:
    if repeated is None:
        return []
    old, new = repeated.manifest.ingested.content, now.ingested.content
    changes = [
        f"{name} {'is new' if name not in old else 'is gone' if name not in new else 'changed'}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    ]
    said = f"The input is no longer what the manifest beside {CONFIG} recorded, so the results may differ"
    return [f"{said}: {', '.join(changes)}."] if changes else []


def replaced_settings(old: ResultFiles | None, settings: Settings) -> list[str]:
    """A warning that names the settings, other than the input, in which the replaced result differed."""
    if old is None:
        return []
    of_a_result = [key for stage in old.manifest.stages() for key in changed_keys(stage, settings, old.manifest)]
    changes = [
        f"{key} was {setting_value(before)} and is now {setting_value(after)}"
        for key, (before, after) in settings.changes_from(old.manifest.recorded_settings()).items()
        if key in of_a_result and key != "ingest.inputs"
    ]
    return [f"This replaces a result that had other settings: {'; '.join(changes)}."] if changes else []
