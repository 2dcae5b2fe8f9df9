"""What a call asks for, and running its stages, reusing each whose input and settings have not changed."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from vaersmine.errors import VaersmineError, command, warn
from vaersmine.paths import typed_path
from vaersmine.phrases import setting_value
from vaersmine.pipeline.changes import loss_notes
from vaersmine.pipeline.inputs import Inputs, open_inputs
from vaersmine.rundir import InputPaths, PathLike
from vaersmine.rundir.current_result import changed_keys, read_current, stored_settings
from vaersmine.rundir.decisions_file import choose_decisions, decisions_changed, name_of_copy
from vaersmine.rundir.history import refuse_run_of_history
from vaersmine.rundir.manifest import CONFIG, STAGES, Manifest, StageRecord
from vaersmine.rundir.publishing import exclusive
from vaersmine.rundir.reader import StoredRun, find_run
from vaersmine.rundir.table_names import Table, is_table
from vaersmine.rundir.writer import DraftRun, drafting
from vaersmine.settings import PATH_KEYS, Settings
from vaersmine.settings_files import Overrides, load_settings
from vaersmine.sql import SCORE_SCHEMA, field_conditions, score_conditions


@dataclass(frozen=True)
class Request:
    stages: Sequence[str]
    inputs: InputPaths = ()
    config: PathLike | None = None
    overrides: Overrides = ()

    def settings(self, stored: StoredRun | None) -> Settings:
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
    def repeated_run(self) -> StoredRun | None:
        """The run that is being repeated, if `config` is a run's config.toml."""
        repeats = "ingest" in self.stages and self.config is not None and Path(self.config).name == CONFIG
        return find_run(typed_path(self.config or "").parent) if repeats else None


def input_warnings(repeated: StoredRun | None, now: Manifest) -> list[str]:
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


def replaced_settings(old: StoredRun | None, settings: Settings) -> list[str]:
    """A warning that names the settings, other than the input, in which the replaced result differed."""
    if old is None:
        return []
    of_a_result = [key for stage in old.manifest.stages() for key in changed_keys(stage, settings, old.manifest)]
    changes = [
        f"{key} was {setting_value(before)} and is now {setting_value(after)}"
        for key, (before, after) in settings.changes_from(old.settings).items()
        if key in of_a_result and key != "ingest.inputs"
    ]
    return [f"This replaces a result that had other settings: {'; '.join(changes)}."] if changes else []


def advance(draft: DraftRun, request: Request, settings: Settings) -> list[str]:
    """Fill the draft, from its previous result where that will do. Returns the stages that had to run."""
    wanted = _wanted_stages(draft, request)
    # Bad SQL should not wait for the slow stages. Before `report`, it may still name a column of any method.
    if {"ingest", "count"} & set(wanted):
        field_conditions(settings)
    score_conditions(settings, None if "report" in wanted else SCORE_SCHEMA)
    draft.manifest.settings = settings.model_dump(mode="json")
    draft.decisions_file = _decisions_file(draft, request, settings)
    known_inputs = draft.previous.manifest.inputs if draft.previous else []
    ran: list[str] = []
    with ExitStack() as stack:
        inputs = stack.enter_context(open_inputs(settings.ingest, known_inputs)) if "ingest" in wanted else None
        for stage in STAGES:
            stale = "an earlier stage ran" if ran else _why_stale(stage, stage in wanted, settings, inputs, draft)
            if not stale:
                draft.reuse(stage)
            elif stage in wanted:
                draft.add(stage, _run_stage(stage, draft, inputs))
                ran.append(stage)
            elif STAGES.index(stage) < STAGES.index(wanted[0]):
                raise VaersmineError(_out_of_order(request, stage, stale, draft, settings))
            else:
                break
            if stage == "ingest":
                draft.manifest.inputs = inputs.files() if inputs else known_inputs
    if wanted == ["ingest"]:
        from vaersmine.pipeline.count import check_input

        check_input(draft)
    return ran


def _wanted_stages(draft: DraftRun, request: Request) -> list[str]:
    """The stages asked for, with `score` before `report` if another version scored: views must be by one method."""
    scored = draft.previous.manifest.score if draft.previous else None
    if request.stages[0] == "report" and scored and not scored.is_by_this_version:
        draft.warnings.append(
            f"The stored scores were by vaersmine {scored.program_version}, so `score` ran again. Some may have moved."
        )
        return ["score", "report"]
    return list(request.stages)


def _decisions_file(draft: DraftRun, request: Request, settings: Settings) -> Path | None:
    """The decisions to read: the repeated run's copy in a rerun into a new directory, and else today's file."""
    exact = draft.previous is None and not request.sets("report.decisions")
    warnings = draft.warnings if "report" in request.stages else []
    return choose_decisions(
        settings.report.decisions, draft.previous, request.repeated_run if exact else None, warnings
    )


def _why_stale(stage: str, wanted: bool, settings: Settings, inputs: Inputs | None, draft: DraftRun) -> str | None:
    stored = draft.previous
    if stored is None or (record := stored.manifest.stages().get(stage)) is None:
        return "it has not run with the present input and settings"
    changed = [key for key in changed_keys(stage, settings, stored.manifest) if not (inputs and key in PATH_KEYS)]
    if changed:
        return f"{', '.join(changed)} changed since it ran"
    if stage == "ingest" and inputs and inputs.content() != stored.manifest.ingested.content:
        return "the input changed"
    if stage == "ingest" and inputs and not set(inputs.warnings) <= set(record.warnings):
        return "there is a new file that cannot be read"
    if stage == "report" and wanted and decisions_changed(draft.decisions_file, stored.manifest):
        return "the decisions changed"
    if wanted and not record.is_by_this_version:
        return "another version of vaersmine ran it"
    # Notes typed into a history's workbook are no reason for another run.
    damaged = stored.damaged_file(record, bool if wanted and draft.replaces_previous else is_table)
    return f"{damaged} is missing or changed" if damaged else None


def _run_stage(stage: str, draft: DraftRun, inputs: Inputs | None) -> StageRecord:
    if stage == "ingest":
        from vaersmine.pipeline.ingest import ingest

        assert inputs is not None
        return ingest(draft, inputs)
    if stage == "report" and draft.decisions_file and draft.decisions_file.is_file():
        # Copied before it is read, so that an edit in between reruns `report` and is not lost.
        draft.copy_in(draft.decisions_file, name_of_copy(draft.decisions_file))
    # Imported on demand, so that a run pays only for the libraries of the stages that it needs.
    module = import_module(f"vaersmine.pipeline.{stage}")
    # BLAS splits a sum by its number of threads, which would show in the last digits.
    with threadpool_limits(1, user_api="blas"):
        record: StageRecord = module.run(draft)
    return record


def _out_of_order(request: Request, needed: str, why: str, draft: DraftRun, settings: Settings) -> str:
    given = [] if needed != "ingest" or (settings.ingest.inputs and request.config is None) else ["INPUT"]
    cure = command(needed, *given, "-d", draft.folder, *request.as_options())
    return f"`{request.stages[0]}` needs the results of `{needed}` in {draft.folder}, but {why}. First run {cure}."


@dataclass(frozen=True)
class Run:
    """A run directory just after a call. Its tables are read when asked for, and never those of a later call.

    Attributes
    ----------
    path : pathlib.Path
        The run directory.
    manifest : Manifest
        What its manifest.json holds.
    stages_run : list of str
        The stages that the call ran. The others were reused.
    warnings : list of str
        What the call warned of.
    prior, scores, signals : polars.DataFrame
        The tables of those names.
    """

    path: Path
    manifest: Manifest
    stages_run: list[str]
    warnings: list[str]

    @property
    def prior(self) -> pl.DataFrame:
        return self.table(Table.PRIOR, "fit")

    @property
    def scores(self) -> pl.DataFrame:
        return self.table(Table.SCORES, "score")

    @property
    def signals(self) -> pl.DataFrame:
        return self.table(Table.SIGNALS, "report")

    def table(self, name: str, stage: str = "ingest") -> pl.DataFrame:
        """Read any Parquet file of the run.

        Parameters
        ----------
        name : str
            Its path within the run directory, such as "triples.parquet".
        stage : str
            The last stage that must be current.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> vaersmine.ingest("sample_data", "my-run").table("tables/reports.parquet").height
        7500
        """

        def read_own(now: StoredRun) -> pl.DataFrame:
            if name not in self.manifest.file_hashes():
                raise VaersmineError(f"This call left no {name} in {self.path}. Use the result of one that writes it.")
            if self.manifest.file_hashes()[name] != now.manifest.file_hashes().get(name):
                raise VaersmineError(
                    f"A later call replaced {name} in {self.path}. To compare runs, give each its own run_dir."
                )
            if not name.endswith(".parquet"):
                raise VaersmineError(f"{name} is not a Parquet file. Open {now.path(name)} itself.")
            return now.read_parquet_file(name)

        return read_current(self.path, stage, read_own)


def execute(
    stages: Sequence[str], inputs: InputPaths, run_dir: PathLike, config: PathLike | None, overrides: Overrides
) -> Run:
    folder, request = typed_path(run_dir), Request(stages, inputs, config, overrides)
    refuse_run_of_history(folder)
    repeated = request.repeated_run
    with exclusive(folder), drafting(folder) as draft:
        settings = request.settings(draft.previous)
        ran = advance(draft, request, settings)
        draft.warnings += replaced_settings(draft.previous, settings)
        draft.warnings += _lost_reports(draft) if {"ingest", "count"} <= set(ran) else []
        draft.publish()
    of_stages = [warning for stage in stages for warning in draft.manifest.stages()[stage].warnings]
    done = Run(folder, draft.manifest, ran, [*input_warnings(repeated, draft.manifest), *draft.warnings, *of_stages])
    warn(*done.warnings)
    return done


def _lost_reports(draft: DraftRun) -> list[str]:
    """Where new files took the place of the old, and are counted in the same way."""
    old = draft.previous
    if old is None or old.manifest.count is None:
        return []
    for stage in ("ingest", "count"):
        if changed_keys(stage, draft.settings, old.manifest):
            return []
        if old.damaged_file(old.manifest.stages()[stage], lambda name: name in (Table.REPORTS, Table.CASES)):
            return []
    same_input = old.manifest.ingested.content == draft.manifest.ingested.content
    return [] if same_input else loss_notes(old, draft)
