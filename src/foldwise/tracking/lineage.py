"""The run that a new pipeline run supersedes, and what changed between the two."""

import ast
import json
from collections.abc import Mapping, Sequence
from functools import cached_property

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run

from foldwise.config.axes import AXES, format_pipeline_name, is_implicit_component, parse_pipeline_name
from foldwise.tracking.changes import Change, Changes, find_changes
from foldwise.tracking.provenance import Provenance, read_run_provenance
from foldwise.tracking.run_specs import is_result_param
from foldwise.tracking.runs import RunSpec, search_runs, serialize_params
from foldwise.tracking.tags import (
    CHANGES_TAG,
    KIND_TAG,
    PARENT_TAG,
    PROVENANCE_HASH_TAG,
    STATUS_TAG,
    RunKind,
    RunStatus,
    format_tag_filter,
)

SUPERSEDED_FILTER = format_tag_filter(STATUS_TAG, RunStatus.SUPERSEDED)
NO_CHANGES_TEXT = "same config, data, custom code and versions"


class PipelineLineage:
    """Finds the parents of new pipeline runs. It downloads each distinct provenance of a parent once.

    Parameters
    ----------
    client : MlflowClient
        The store.
    experiment_id : str
        The project's experiment.
    provenance : Provenance
        The provenance of the new runs.
    """

    def __init__(self, client: MlflowClient, experiment_id: str, provenance: Provenance) -> None:
        self._client = client
        self._experiment_id = experiment_id
        self._provenance = provenance
        self._changes_by_provenance: dict[str, Changes | None] = {}

    def build_tags(self, spec: RunSpec, existing_runs: Sequence[Run]) -> dict[str, str]:
        """Return the tags of a new run for `spec`, if it has a parent. `existing_runs` has all current runs."""
        parent = self._find_parent(spec.name, existing_runs)
        if parent is None:
            return {}
        return {PARENT_TAG: parent.info.run_id, CHANGES_TAG: self._describe_changes(parent, spec)}

    def _find_parent(self, pipeline_name: str, existing_runs: Sequence[Run]) -> Run | None:
        """Return the pipeline's current run, or else its latest superseded one. A user may have renamed either."""
        for run in existing_runs:
            is_current = run.data.tags.get(STATUS_TAG) == RunStatus.CURRENT
            if is_current and format_pipeline_name(run.data.params) == pipeline_name:
                return run
        if not self._has_superseded_runs:
            return None
        conditions = [
            f"params.{axis_name} = '{component}'"
            for axis_name, component in parse_pipeline_name(pipeline_name).items()
            if not is_implicit_component(axis_name, component)
        ]
        latest_first = search_runs(self._client, self._experiment_id, RunKind.PIPELINE, SUPERSEDED_FILTER, *conditions)
        return next((run for run in latest_first if format_pipeline_name(run.data.params) == pipeline_name), None)

    @cached_property
    def _has_superseded_runs(self) -> bool:
        run_filter = f"{SUPERSEDED_FILTER} and {format_tag_filter(KIND_TAG, RunKind.PIPELINE)}"
        return bool(self._client.search_runs([self._experiment_id], run_filter, max_results=1))

    def _describe_changes(self, parent: Run, spec: RunSpec) -> str:
        """Describe the changed params and data, or if no param changed, all changes that can affect the pipeline."""
        param_changes = _compare_params(parent.data.params, serialize_params(spec))
        project_changes = self._find_project_changes(parent)
        if param_changes:
            return Changes(config=param_changes, data=project_changes.data if project_changes else []).describe()
        if project_changes is None:
            return "unknown"
        config_changes = [change for change in project_changes.config if _can_affect_pipeline(change, spec.name)]
        changes = Changes(config=config_changes, data=project_changes.data, code=project_changes.code)
        return changes.describe() if changes else NO_CHANGES_TEXT

    def _find_project_changes(self, parent: Run) -> Changes | None:
        """Return the changes since `parent` was created, or None if it has no provenance."""
        key = parent.data.tags.get(PROVENANCE_HASH_TAG, parent.info.run_id)
        if key not in self._changes_by_provenance:
            provenance = read_run_provenance(self._client, parent.info.run_id)
            changes = None if provenance is None else find_changes(provenance, self._provenance)
            self._changes_by_provenance[key] = changes
        return self._changes_by_provenance[key]


def _compare_params(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    return [
        Change(name=name, before=_parse_param(before.get(name)), after=_parse_param(after.get(name)))
        for name in {**after, **before}
        if before.get(name) != after.get(name) and not is_result_param(name)
    ]


def _parse_param(text: str | None) -> object:
    """Return the value that MLflow stores as `text`, or `text` itself if it is not the literal of a JSON value."""
    try:
        value = ast.literal_eval(str(text))
        json.dumps(value)
    except SyntaxError, TypeError, ValueError:
        return text
    return value


def _can_affect_pipeline(change: Change, pipeline_name: str) -> bool:
    """Return False for a change of an axis's list of components, or of a component that the pipeline lacks."""
    components = parse_pipeline_name(pipeline_name)
    for axis in AXES:
        if f"{change.name}.".startswith(f"{axis.config_key}."):
            return change.name.startswith(f"{axis.config_key}.{components[axis.name]}.")
    return True
