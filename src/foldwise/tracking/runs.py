"""The single writer of runs. It makes MLflow's current runs match the result files, and deletes nothing."""

import copy
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

lazy from mlflow import MlflowClient
lazy from mlflow.entities import DatasetInput, Metric, Param, Run, RunTag

from foldwise import FORMAT_VERSION
from foldwise.tracking.tags import (
    ARTIFACTS_KEY_TAG,
    FAILURE_REASON_TAG,
    FORMAT_VERSION_TAG,
    KIND_TAG,
    PROJECT_TAG,
    RUN_KEY_TAG,
    STATUS_TAG,
    RunKind,
    RunStatus,
    format_tag_filter,
    get_retired_status,
)
from foldwise.utils.hashing import hash_values

MAX_PARAM_LENGTH = 6000
MAX_LABEL_LENGTH = 80
LABEL_HASH_LENGTH = 4


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    """The desired state of one run.

    Attributes
    ----------
    name : str
        The run's name.
    key : str
        The run's identity: specs with equal keys describe the same run.
    artifacts_key : str
        A hash of the artifacts. They are copied again if it changes.
    artifact_paths : sequence of Path
        The files and directories to copy.
    params, metrics : mapping
        The run's parameters and metrics. A metric that is None is not logged.
    fold_metrics : mapping of str to sequence
        Metrics with one value per fold, which are logged as `fold_NAME` with the fold as the step.
    failure_reason : str or None
        If set, the run's status is FAILED.
    duration_seconds : float
        How long the work took that the run represents.
    tags : mapping of str to str
        Set only when the run is created, so that a user's edits are kept.
    """

    name: str
    key: str
    artifacts_key: str = ""
    artifact_paths: Sequence[Path] = ()
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    fold_metrics: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    failure_reason: str | None = None
    duration_seconds: float = 0
    tags: Mapping[str, str] = field(default_factory=dict)


def sanitize_key(name: str) -> str:
    """Replace the punctuation that MLflow rejects in the key of a metric or a parameter.

    In `METRIC/LABEL`, a changed label gets a hash, so that the classes `>50K` and `<=50K` remain distinct.
    """
    metric_name, separator, label = name.partition("/")
    if not separator:
        return re.sub(r"[^\w .\-]", "_", name)
    sanitized_label = re.sub(r"[^\w \-]", "_", label)[:MAX_LABEL_LENGTH]
    if sanitized_label == label:
        return name
    return f"{metric_name}/{sanitized_label}-{hash_values(label)[:LABEL_HASH_LENGTH]}"


def serialize_params(spec: RunSpec) -> dict[str, str]:
    """Return the parameters of `spec` as MLflow stores them."""
    return {sanitize_key(name): str(value)[:MAX_PARAM_LENGTH] for name, value in spec.params.items()}


def search_runs(client: MlflowClient, experiment_id: str, kind: RunKind, *conditions: str) -> Iterator[Run]:
    """Yield the runs of `kind` that meet all `conditions`, from every page of the results."""
    filter_string = " and ".join([format_tag_filter(KIND_TAG, kind), *conditions])
    page_token = None
    while True:
        page = client.search_runs([experiment_id], filter_string, page_token=page_token)
        yield from page
        page_token = page.token
        if not page_token:
            return


class RunWriter:
    """Writes runs to one experiment.

    Every step is idempotent and a run becomes current last, so the next call resumes an interrupted write.

    Parameters
    ----------
    client : MlflowClient
        The store.
    experiment_id : str
        The experiment to write to.
    project_id : str
        The project that owns the runs.
    tags : mapping of str to str
        Tags for every new run.
    provenance : str
        If not empty, the content of every new run's artifact provenance.yaml.
    datasets : sequence of DatasetInput
        The inputs of every new run.

    Attributes
    ----------
    synced_run_ids : list of str
        The runs that `sync_runs` has made current.
    """

    def __init__(
        self,
        client: MlflowClient,
        experiment_id: str,
        *,
        project_id: str,
        tags: Mapping[str, str] = frozendict(),
        provenance: str = "",
        datasets: Sequence[DatasetInput] = (),
    ) -> None:
        self.client = client
        self.experiment_id = experiment_id
        self.project_id = project_id
        self.tags = {**tags, FORMAT_VERSION_TAG: str(FORMAT_VERSION), PROJECT_TAG: project_id}
        self.provenance = provenance
        self.datasets = list(datasets)
        self.synced_run_ids: list[str] = []

    def prepare_runs(
        self,
        kind: RunKind,
        specs: Sequence[RunSpec],
        *,
        build_tags: Callable[[RunSpec, Sequence[Run]], Mapping[str, str]],
    ) -> None:
        """Write the parameters and metrics of `specs` early, which leaves only the artifacts for `sync_runs`.

        `build_tags` returns further tags for a new run, given its spec and runs that include all current ones.
        """
        existing_runs = self._find_relevant_runs(kind, specs)
        runs_by_key = _index_by_key(existing_runs)
        for spec in specs:
            run = runs_by_key.get(spec.key)
            new_tags = build_tags(spec, existing_runs) if run is None else {}
            self._write_values(kind, copy.replace(spec, tags={**spec.tags, **new_tags}), run)

    def sync_runs(self, kind: RunKind, specs: Sequence[RunSpec]) -> list[str]:
        """Make `specs` the current runs of `kind`, retire the others, and return the run ids."""
        existing_runs = self._find_relevant_runs(kind, specs)
        runs_by_key = _index_by_key(existing_runs)
        reused_run_ids = {runs_by_key[spec.key].info.run_id for spec in specs if spec.key in runs_by_key}
        retired_status = get_retired_status(kind)
        for run in existing_runs:
            if run.info.run_id not in reused_run_ids and run.data.tags.get(STATUS_TAG) != retired_status:
                self.client.set_tag(run.info.run_id, STATUS_TAG, retired_status.value)

        run_ids = []
        for spec in specs:
            run = self._write_values(kind, spec, runs_by_key.get(spec.key))
            self._complete_run(run, spec)
            run_ids.append(run.info.run_id)
        self.synced_run_ids += run_ids
        return run_ids

    def add_run(self, kind: RunKind, spec: RunSpec) -> None:
        """Write a run that supersedes no other."""
        existing_run = next(self._search_by_key(kind, spec.key), None)
        self._complete_run(self._write_values(kind, spec, existing_run), spec)

    def _search_by_key(self, kind: RunKind, key: str) -> Iterator[Run]:
        return search_runs(self.client, self.experiment_id, kind, format_tag_filter(RUN_KEY_TAG, key))

    def _find_relevant_runs(self, kind: RunKind, specs: Sequence[RunSpec]) -> list[Run]:
        """Return the runs in use, and the retired runs that `specs` restore. The remaining history is not read."""
        retired_status = get_retired_status(kind)
        in_use_filter = format_tag_filter(STATUS_TAG, retired_status, operator="!=")
        runs = list(search_runs(self.client, self.experiment_id, kind, in_use_filter))
        missing_keys = {spec.key for spec in specs}.difference(_index_by_key(runs))
        if missing_keys and self._has_runs_with_status(retired_status):
            for key in sorted(missing_keys):
                runs += self._search_by_key(kind, key)
        return runs

    def _has_runs_with_status(self, status: RunStatus) -> bool:
        return bool(self.client.search_runs([self.experiment_id], format_tag_filter(STATUS_TAG, status), max_results=1))

    def _write_values(self, kind: RunKind, spec: RunSpec, run: Run | None) -> Run:
        """Log the parameters and metrics of `spec` to `run`, or to a new run if it is None."""
        if run is None:
            run = self._create_run(kind, spec)
        if run.info.status == "RUNNING":
            self._log_new_run(run, spec)
        else:
            self._update_metrics(run, spec)
        return run

    def _create_run(self, kind: RunKind, spec: RunSpec) -> Run:
        tags = self.tags | dict(spec.tags)
        tags |= {KIND_TAG: kind.value, RUN_KEY_TAG: spec.key, STATUS_TAG: RunStatus.LOGGING.value}
        if spec.failure_reason:
            tags[FAILURE_REASON_TAG] = spec.failure_reason
        start_time = _convert_to_milliseconds(time.time() - spec.duration_seconds)
        return self.client.create_run(self.experiment_id, start_time, tags, spec.name)

    def _log_new_run(self, run: Run, spec: RunSpec) -> None:
        run_id = run.info.run_id
        # This comes first, because MLflow reads the whole run to find the location of its first artifact.
        if self.provenance:
            self.client.log_text(run_id, self.provenance, "provenance.yaml")
        params = [Param(name, value) for name, value in serialize_params(spec).items()]
        self.client.log_batch(run_id, metrics=_build_metrics(spec, run.info.start_time), params=params)
        if self.datasets:
            self.client.log_inputs(run_id, self.datasets)
        end_time = run.info.start_time + _convert_to_milliseconds(spec.duration_seconds)
        self.client.set_terminated(run_id, "FAILED" if spec.failure_reason else "FINISHED", end_time)

    def _update_metrics(self, run: Run, spec: RunSpec) -> None:
        """Log the metrics that differ. A refit with the same scores is the same run, but has other timings."""
        timestamp = _convert_to_milliseconds(time.time())
        logged_metrics = run.data.metrics
        changed_metrics = []
        for name, value in spec.metrics.items():
            key = sanitize_key(name)
            if value is not None and logged_metrics.get(key) != value:
                changed_metrics.append(Metric(key, value, timestamp, step=0))
        if changed_metrics:
            self.client.log_batch(run.info.run_id, metrics=changed_metrics)

    def _complete_run(self, run: Run, spec: RunSpec) -> None:
        """Copy the artifacts if they are stale or missing, then mark the run as current."""
        run_id = run.info.run_id
        needs_artifacts = not self._has_artifacts(run, spec)
        if needs_artifacts:
            for path in spec.artifact_paths:
                if path.is_dir():
                    self.client.log_artifacts(run_id, str(path), path.name)
                else:
                    self.client.log_artifact(run_id, str(path))
        if needs_artifacts or run.data.tags.get(STATUS_TAG) != RunStatus.CURRENT:
            tags = [RunTag(ARTIFACTS_KEY_TAG, spec.artifacts_key), RunTag(STATUS_TAG, RunStatus.CURRENT.value)]
            self.client.log_batch(run_id, tags=tags)

    def _has_artifacts(self, run: Run, spec: RunSpec) -> bool:
        if run.data.tags.get(ARTIFACTS_KEY_TAG) != spec.artifacts_key:
            return False
        stored_names = {artifact.path for artifact in self.client.list_artifacts(run.info.run_id)}
        return all(path.name in stored_names for path in spec.artifact_paths)


def _index_by_key(runs: Sequence[Run]) -> dict[str | None, Run]:
    return {run.data.tags.get(RUN_KEY_TAG): run for run in runs}


def _convert_to_milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


def _build_metrics(spec: RunSpec, timestamp: int) -> list[Metric]:
    series: dict[str, Sequence[float | None]] = {name: [value] for name, value in spec.metrics.items()}
    series |= {f"fold_{name}": values for name, values in spec.fold_metrics.items()}
    metrics = []
    for name, values in series.items():
        key = sanitize_key(name)
        metrics += [Metric(key, value, timestamp, step) for step, value in enumerate(values) if value is not None]
    return metrics
