"""Downloading what a comparison needs of a summary run."""

import csv
import datetime
import itertools
import zipfile
from collections.abc import KeysView
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run

from foldwise import paths
from foldwise.config.axes import format_pipeline_name
from foldwise.diff.archive import read_key_id
from foldwise.diff.records import RunInfo
from foldwise.diff.row_keys import read_row_keys
from foldwise.errors import InputError
from foldwise.model_selection.results import PipelineStatus
from foldwise.tracking.history import find_summary_run
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.provenance import PROVENANCE_FILE_NAME, Provenance, read_run_provenance
from foldwise.tracking.run_order import list_summary_runs
from foldwise.tracking.tags import DATA_SOURCE_TAG, MODEL_VERSION_TAG

SNAPSHOT_FILE_NAME = paths.SNAPSHOT_FILE.name
LEADERBOARD_FILE_NAME = "leaderboard.csv"


@dataclass(frozen=True, kw_only=True)
class StoredRun:
    """A summary run with its downloaded artifacts.

    Attributes
    ----------
    info : RunInfo
        Which run it is.
    provenance : Provenance
        Its config, data and code.
    metrics : dict of str to float
        Its metrics in MLflow.
    leaderboard : dict of str to dict of str to str
        The leaderboard's row for each pipeline that has a score.
    failures : dict of str to str
        The reason of each pipeline that failed.
    stopped_names : list of str
        The pipelines that racing stopped.
    snapshot_path : Path or None
        Its snapshot. Formats 1 and 2 have none.
    key : str or None
        The key of the snapshot, if the project has it.
    """

    info: RunInfo
    provenance: Provenance
    metrics: dict[str, float]
    leaderboard: dict[str, dict[str, str]]
    failures: dict[str, str]
    stopped_names: list[str]
    snapshot_path: Path | None
    key: str | None

    @cached_property
    def scored_names(self) -> KeysView[str]:
        """The pipelines that have a score on any fold, in the order of the leaderboard."""
        return dict.fromkeys([*self.leaderboard, *self.stopped_names]).keys()


def select_run(store: ProjectStore, reference: str | None) -> Run:
    """Resolve a reference as `find_summary_run` does. None means the project's latest run."""
    if reference is not None:
        return find_summary_run(store, reference)
    runs = list_summary_runs(store)
    if not runs:
        raise InputError("The project's summary runs have been deleted. `snakemake --cores 8` logs the last one again.")
    return runs[0]


def download_run_pair(
    store: ProjectStore, reference_a: str | None, reference_b: str | None, directory: Path
) -> tuple[StoredRun, StoredRun]:
    """Download two runs to `directory`. By default B is the project's latest run, and A is the run before B."""
    run_b = select_run(store, reference_b)
    run_a = _find_previous_run(store, run_b) if reference_a is None else find_summary_run(store, reference_a)
    return download_run(store.client, run_a, directory), download_run(store.client, run_b, directory)


def _find_previous_run(store: ProjectStore, run: Run) -> Run:
    for later_run, earlier_run in itertools.pairwise(list_summary_runs(store)):
        if later_run.info.run_id == run.info.run_id:
            return earlier_run
    raise InputError("There is no earlier run to compare with. Edit the config, and run the project again.")


def download_run(client: MlflowClient, run: Run, parent_directory: Path) -> StoredRun:
    """Download the artifacts of `run` to a directory in `parent_directory`. Raise InputError if they are lost."""
    info = RunInfo(
        run_id=run.info.run_id,
        name=run.info.run_name,
        model_version=run.data.tags.get(MODEL_VERSION_TAG),
        started=datetime.datetime.fromtimestamp(run.info.start_time // 1000).astimezone().isoformat(),
        is_generated=run.data.tags.get(DATA_SOURCE_TAG) == "generated",
    )
    directory = parent_directory / info.run_id
    directory.mkdir(exist_ok=True)
    stored_names = {artifact.path for artifact in client.list_artifacts(info.run_id)}
    provenance = read_run_provenance(client, info.run_id)
    if provenance is None or LEADERBOARD_FILE_NAME not in stored_names:
        name = PROVENANCE_FILE_NAME if provenance is None else LEADERBOARD_FILE_NAME
        raise InputError(f"The run {info.describe()} cannot be compared, since its artifact {name} is missing.")
    for name in stored_names & {LEADERBOARD_FILE_NAME, SNAPSHOT_FILE_NAME}:
        client.download_artifacts(info.run_id, name, str(directory))

    snapshot_path = directory / SNAPSHOT_FILE_NAME
    has_snapshot = zipfile.is_zipfile(snapshot_path)
    rows = _read_leaderboard(directory / LEADERBOARD_FILE_NAME)
    return StoredRun(
        info=info,
        provenance=provenance,
        metrics=dict(run.data.metrics),
        leaderboard={name: row for name, row in rows.items() if row["status"] == PipelineStatus.OK},
        failures={name: row["reason"] for name, row in rows.items() if row["status"] == PipelineStatus.FAILED},
        stopped_names=[name for name, row in rows.items() if row["status"] == PipelineStatus.STOPPED],
        snapshot_path=snapshot_path if has_snapshot else None,
        key=read_row_keys().get(read_key_id(snapshot_path)) if has_snapshot else None,
    )


def _read_leaderboard(path: Path) -> dict[str, dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return {format_pipeline_name(row): row for row in csv.DictReader(stream)}
