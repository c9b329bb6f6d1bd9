"""The mapping from each kind of result to the run that represents it."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

lazy from mlflow.entities.model_registry import ModelVersion

from foldwise import paths
from foldwise.config.axes import AXIS_TITLES, parse_pipeline_name
from foldwise.config.objective import OPERATING_POINT_KEYS
from foldwise.diagnostics.verdict import Verdict
from foldwise.ensemble.summary import ModelSummary
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.results import PipelineResult, PipelineStatus
from foldwise.serving.results import EvaluationResult
from foldwise.tracking.best_imputers import build_imputer_tags
from foldwise.tracking.markdown import append_section
from foldwise.tracking.runs import RunSpec
from foldwise.tracking.tags import DEFAULT_RUN_NAME, MODEL_RUN_TAG, MODEL_VERSION_TAG, NOTE_TAG
from foldwise.utils.hashing import hash_file, hash_values
lazy from foldwise.comparison.marginal_means import MarginalMean

# The config keys that a pipeline's run has as parameters: always, and only if they are set.
DATA_CONFIG_KEYS = ("drop", "keep", "certain_fills")
DECISION_CONFIG_KEYS = ("costs", *OPERATING_POINT_KEYS)
# A pipeline's parameters that are results of its fit.
BEST_PARAMS_PREFIX = "searched.fold"
FITTED_FOLDS_PARAM = "fitted_folds"
STOP_REASON_PARAM = "stopped"
# A stopped pipeline's scores are from fewer rows, so MLflow must not sort or plot them among the others.
PARTIAL_METRIC_PREFIX = "partial/"
POSITIVE_CLASS_PARAM = "positive"
EVALUATION_FILE_NAMES = ("metrics.json", "drift.csv", "report.html")


def build_pipeline_specs(
    result_paths: Sequence[Path],
    *,
    config: Mapping[str, object],
    artifact_paths: Sequence[Path] = (),
) -> list[RunSpec]:
    """Return a run for each pipeline that was not skipped.

    Parameters
    ----------
    result_paths : sequence of Path
        The metrics.json of each pipeline.
    config : mapping
        The serialized config.
    artifact_paths : sequence of Path
        Further files. Each goes to the pipeline whose metrics.json is in the same directory.
    """
    paths_by_directory = defaultdict(list)
    for path in artifact_paths:
        paths_by_directory[path.parent].append(path)

    specs = []
    for result_path in result_paths:
        result = PipelineResult.read(result_path)
        if result.status == PipelineStatus.SKIPPED:
            continue
        spec = build_pipeline_spec(result, config=config)
        run_paths = [result_path, *paths_by_directory[result_path.parent]]
        specs.append(copy.replace(spec, artifact_paths=run_paths, artifacts_key=_hash_files(run_paths)))
    return specs


def build_pipeline_spec(result: PipelineResult, *, config: Mapping[str, object]) -> RunSpec:
    """Return a pipeline's run without its artifacts. Results that differ only in their timings are one run."""
    fold_scores = {}
    duration_seconds = 0.0
    for name, values in result.fold_scores.items():
        if name.endswith("_seconds"):
            duration_seconds += sum(value for value in values if value is not None)
        else:
            fold_scores[name] = values

    # MLflow draws a chart for each metric, so only those that can rank pipelines are logged by fold. They are the ones
    # that also have an uncalibrated score. The others are in scores.csv.
    ranking_names = {name.removesuffix("_plain") for name in fold_scores if name.endswith("_plain")}
    untimed_result = result.model_dump(mode="json", exclude={"fold_scores", "overall_scores"})
    prefix = PARTIAL_METRIC_PREFIX if result.status == PipelineStatus.STOPPED else ""
    return RunSpec(
        name=result.pipeline_name,
        key=hash_values(untimed_result, fold_scores),
        params=_build_pipeline_params(result, config),
        metrics={prefix + name: score for name, score in result.overall_scores.items()},
        fold_metrics={
            prefix + name: values
            for name, values in fold_scores.items()
            if name.removesuffix("_plain") in ranking_names
        },
        failure_reason=None if result.has_scores else result.reason,
        duration_seconds=duration_seconds,
    )


def is_result_param(name: str) -> bool:
    """Return whether the parameter `name` of a pipeline's run is a result of its fit, and not part of its config."""
    return name in (POSITIVE_CLASS_PARAM, FITTED_FOLDS_PARAM, STOP_REASON_PARAM) or name.startswith(BEST_PARAMS_PREFIX)


def build_component_spec(marginal_mean: MarginalMean, page_path: Path) -> RunSpec:
    """Return the run of one component, with its marginal means and the comparison page of its axis."""
    matched_count = len(marginal_mean.pipeline_names)
    params = {
        "axis": marginal_mean.axis,
        "level": marginal_mean.component,
        "standing": marginal_mean.standing.value,
        "matched_cells": matched_count,
    }
    note = (
        f"The {AXIS_TITLES[marginal_mean.axis]} `{marginal_mean.component}`, averaged over the {matched_count} matched "
        "pipeline(s): the combinations in which the alternatives were also evaluated. The artifact "
        f"`{page_path.name}` shows their figures."
    )
    return RunSpec(
        name=marginal_mean.component,
        key=hash_values(params, marginal_mean.pipeline_names, marginal_mean.scores),
        artifacts_key=hash_file(page_path),
        artifact_paths=[page_path],
        params=params,
        metrics=marginal_mean.scores,
        tags={NOTE_TAG: append_section(note, "")},
    )


def build_model_spec(model_summary: ModelSummary, verdict: Verdict, *, artifact_paths: Sequence[Path]) -> RunSpec:
    """Return the run that holds the final model.

    Its identity is the model's id, so an unchanged model keeps its run and its registered version, whatever else has
    changed. The parameters remain those of the first verdict; the summary run has the current one.
    """
    members = [f"{name} × {weight:.2f}" for name, weight in model_summary.pipeline_weights.items()]
    verdict_params = {"headline": verdict.headline} | _enumerate_params("doubt", verdict.warnings)
    return RunSpec(
        name="final model",
        key=model_summary.model_id,
        artifacts_key=hash_values(model_summary.to_dict()),
        artifact_paths=artifact_paths,
        params=_enumerate_params("member", members) | verdict_params,
        metrics=_build_model_metrics(model_summary, verdict),
    )


def build_summary_spec(
    model_summary: ModelSummary,
    verdict: Verdict,
    *,
    report_key: str,
    artifact_paths: Sequence[Path],
    model_version: str,
    run_name: str | None = None,
    note: str | None = None,
) -> RunSpec:
    """Return the run that holds the verdict and the report. `report_key` is the cache key of the report."""
    params = {
        "headline": verdict.headline,
        "recommended": verdict.recommended,
        "recommendation": verdict.recommendation,
        **_enumerate_params("doubt", verdict.warnings),
        **_enumerate_params("finding", verdict.findings),
        "contenders": ", ".join(verdict.contenders),
    }
    tags = {
        MODEL_VERSION_TAG: model_version,
        NOTE_TAG: append_section(note or "", ""),
        **build_imputer_tags(verdict),
    }
    # The report is identified by `report_key`, since the changes are inserted into its file later.
    hashed_paths = [path for path in artifact_paths if path.is_file() and path.name != paths.REPORT_FILE.name]
    return RunSpec(
        name=DEFAULT_RUN_NAME if run_name is None else run_name,
        key=hash_values(report_key, model_summary.to_dict(), params, _build_model_metrics(model_summary, verdict)),
        artifacts_key=_hash_files(hashed_paths),
        artifact_paths=artifact_paths,
        params=params,
        metrics=_build_model_metrics(model_summary, verdict),
        tags=tags,
    )


def build_evaluation_spec(result: EvaluationResult, evaluation_directory: Path, version: ModelVersion) -> RunSpec:
    """Return the run of an evaluation of the registered model's `version`."""
    metrics = result.calibration | {"weighted_drift": result.weighted_drift}
    for name, estimate in result.metrics.items():
        metrics |= _flatten_estimate(name, estimate)
    params = {
        "source": result.source,
        "rows": result.row_count,
        "summary": result.summary,
        "model": f"models:/{version.name}/{version.version}",
        **_enumerate_params("alarm", result.drift_alerts),
    }
    key = hash_values(result.to_dict(), version.run_id)
    return RunSpec(
        name=f"version {version.version} on {result.source}",
        key=key,
        artifacts_key=key,
        artifact_paths=[evaluation_directory / name for name in EVALUATION_FILE_NAMES],
        params=params,
        metrics=metrics,
        tags={MODEL_VERSION_TAG: str(version.version), MODEL_RUN_TAG: str(version.run_id)},
    )


def _build_pipeline_params(result: PipelineResult, config: Mapping[str, object]) -> dict[str, object]:
    params: dict[str, object] = {**parse_pipeline_name(result.pipeline_name), **result.params}
    params |= {f"data.{key}": config[key] for key in DATA_CONFIG_KEYS}
    params |= {key: config[key] for key in DECISION_CONFIG_KEYS if config.get(key)}
    for fold_index, best_params in enumerate(result.best_params):
        if best_params:
            params[f"{BEST_PARAMS_PREFIX}{fold_index}"] = best_params
    if result.positive_class:
        params[POSITIVE_CLASS_PARAM] = result.positive_class
    if result.fitted_fold_count:
        params[FITTED_FOLDS_PARAM] = result.fitted_fold_count
        params[STOP_REASON_PARAM] = result.reason
    return params


def _build_model_metrics(model_summary: ModelSummary, verdict: Verdict) -> dict[str, float]:
    """Return each estimate of the final model's score, as `estimate_METRIC`, `holdout_METRIC` and so on."""
    estimates = {"estimate": model_summary.estimate}
    if model_summary.holdout is not None:
        estimates["holdout"] = model_summary.holdout
    estimates |= verdict.get_further_estimates()

    metrics: dict[str, float] = {}
    for prefix, estimate in estimates.items():
        metrics |= _flatten_estimate(f"{prefix}_{model_summary.metric}", estimate)
    return metrics


def _flatten_estimate(name: str, estimate: Estimate) -> dict[str, float]:
    if not estimate.has_interval:
        return {name: estimate.score}
    low, high = estimate.get_bounds()
    return {name: estimate.score, f"{name}_low": low, f"{name}_high": high}


def _enumerate_params(prefix: str, values: Iterable[str]) -> dict[str, str]:
    """Key `values` by `PREFIX.1`, `PREFIX.2` and so on."""
    return {f"{prefix}.{number}": value for number, value in enumerate(values, start=1)}


def _hash_files(file_paths: Iterable[Path]) -> str:
    return hash_values(*map(hash_file, file_paths))
