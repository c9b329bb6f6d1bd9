"""The results of `foldwise evaluate --against` in MLflow: logging one, and finding it for `foldwise promote`."""

import datetime
from dataclasses import replace

lazy from mlflow.entities import Run
lazy from mlflow.entities.model_registry import ModelVersion

from foldwise.serving.results import ModelComparison
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.registry import list_versions
from foldwise.tracking.runs import RunSpec, RunWriter, search_runs
from foldwise.tracking.tags import (
    AGAINST_VERSION_TAG,
    COMPARISON_TIME_TAG,
    MODEL_ID_TAG,
    MODEL_VERSION_TAG,
    OUTCOME_TAG,
    RUN_KEY_TAG,
    RunKind,
    format_tag_filter,
)

COMPARISON_PARAM = "comparison"
DETAILS_PARAM = "comparison_details"


def log_comparison(
    writer: RunWriter, spec: RunSpec, comparison: ModelComparison, *, against_version: str | None
) -> None:
    """Write the evaluation run `spec` with `comparison`. `against_version` is None for an unregistered model."""
    params = {"against": comparison.against.name, COMPARISON_PARAM: comparison.describe()}
    if comparison.details:
        params[DETAILS_PARAM] = " ".join(comparison.details)
    metrics: dict[str, float | None] = {"compared_rows": comparison.row_count}
    for item in [comparison, *comparison.secondary]:
        metrics[f"against_{item.metric}"] = item.score_a
        metrics[f"difference_{item.metric}"] = item.difference
        metrics[f"difference_{item.metric}_low"] = item.low
        metrics[f"difference_{item.metric}_high"] = item.high
    tags = {OUTCOME_TAG: comparison.outcome.value}
    if against_version is not None:
        tags[AGAINST_VERSION_TAG] = against_version
    spec = replace(
        spec,
        name=f"{spec.name}, against {comparison.against.name}",
        params={**spec.params, **params},
        metrics={**spec.metrics, **metrics},
        tags={**spec.tags, **tags},
    )
    writer.add_run(RunKind.EVALUATION, spec)
    # A repeated comparison reuses its run, whose start time then does not show that it is the latest.
    key_filter = format_tag_filter(RUN_KEY_TAG, spec.key)
    run = next(search_runs(writer.client, writer.experiment_id, RunKind.EVALUATION, key_filter))
    writer.client.set_tag(run.info.run_id, COMPARISON_TIME_TAG, datetime.datetime.now(datetime.UTC).isoformat())


def _get_model_identity(version: ModelVersion) -> str:
    """Return a value that the versions of one fitted model share. Those of format 1 have no model id."""
    return str(version.tags.get(MODEL_ID_TAG, version.version))


def describe_comparison(store: ProjectStore, candidate: ModelVersion, champion: ModelVersion) -> list[str]:
    """Return the latest comparison of the two versions, in either direction, or the command that makes one."""
    numbers_by_identity = {_get_model_identity(version): version.version for version in (candidate, champion)}
    if len(numbers_by_identity) == 1:
        return ["The two versions are the same model."]
    numbers = {
        str(version.version): numbers_by_identity.get(_get_model_identity(version))
        for version in list_versions(store.client, store.model_name)
    }

    def get_compared_numbers(run: Run) -> list[str | None]:
        return [numbers.get(run.data.tags.get(tag, "")) for tag in (MODEL_VERSION_TAG, AGAINST_VERSION_TAG)]

    runs = [
        run
        for run in search_runs(store.client, store.experiment_id, RunKind.EVALUATION)
        if COMPARISON_TIME_TAG in run.data.tags and set(get_compared_numbers(run)) == set(numbers_by_identity.values())
    ]
    if not runs:
        return [
            "The two have not been compared on the same rows. For that, run `foldwise evaluate FILE --model "
            f"@{candidate.version} --against @{champion.version}` on later labelled rows."
        ]
    run = max(runs, key=lambda run: run.data.tags[COMPARISON_TIME_TAG])
    model_number, against_number = get_compared_numbers(run)
    params = run.data.params
    summary = (
        f"Compared with version {against_number} on {params['source']}, the result of version {model_number} is "
        f"{params[COMPARISON_PARAM]}"
    )
    return [summary, params[DETAILS_PARAM]] if DETAILS_PARAM in params else [summary]
