"""The five steps that copy a project's results into MLflow.

They run one after the other, in the order of this module, so the store has a single writer. Each writes a sync marker,
from which the next one reads the experiment.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from foldwise import paths
from foldwise.data.summary import DataSummary
from foldwise.diagnostics.verdict import Verdict
from foldwise.ensemble.summary import ModelSummary
from foldwise.tasks.registry import get_task
from foldwise.tracking.answer import update_answer
from foldwise.tracking.best_imputers import annotate_imputer_runs
from foldwise.tracking.connection import create_client, translate_server_errors
from foldwise.tracking.datasets import build_dataset_input
from foldwise.tracking.deployment import write_evaluation_run
from foldwise.tracking.descriptions import format_version_description, update_descriptions
from foldwise.tracking.experiment import open_experiment
from foldwise.tracking.identity import resolve_project_id
from foldwise.tracking.lineage import PipelineLineage
from foldwise.tracking.markers import StoreMarker, SyncMarker, start_sync
from foldwise.tracking.provenance import Provenance
from foldwise.tracking.registry import claim_model_name, derive_model_name, register_version
from foldwise.tracking.relocation import relocate_database_artifacts
from foldwise.tracking.run_specs import build_component_spec, build_model_spec, build_pipeline_specs, build_summary_spec
from foldwise.tracking.runs import RunWriter, search_runs
from foldwise.tracking.standings import tag_components, tag_pipelines
from foldwise.tracking.tags import (
    DATA_HASH_TAG,
    DATA_SOURCE_TAG,
    MODEL_ID_TAG,
    PACKAGE_VERSION_TAG,
    PROVENANCE_HASH_TAG,
    RUN_NAME_TAG,
    RunKind,
)
from foldwise.tracking.views import link_report, save_views
from foldwise.utils.hashing import hash_values
from foldwise.utils.redaction import redact_uri
lazy from foldwise.comparison.marginal_means import MarginalMean


@dataclass(frozen=True, kw_only=True)
class SyncContext:
    """Where a step logs to, and the provenance of the runs that it creates.

    Attributes
    ----------
    provenance : Provenance
        The config, the hashes of the data and of the custom code, and the versions.
    data_summary : DataSummary
        The columns and the row count of the merged table.
    is_generated : bool
        Whether the data is the generated example.
    server_uri : str or None
        The tracking URI with its credentials, or None for the embedded store.
    previous_marker_path : Path
        The marker of the previous step.
    marker_path : Path
        The marker to write when the step succeeds.
    """

    provenance: Provenance
    data_summary: DataSummary
    is_generated: bool
    server_uri: str | None
    previous_marker_path: Path
    marker_path: Path


def open_store(
    *,
    server_uri: str | None,
    experiment_name: str,
    project_name: str | None,
    file_hashes: Mapping[str, str],
    sync_token: str,
    marker_path: Path,
) -> str:
    """Create or open the store and the experiment.

    Parameters
    ----------
    server_uri : str or None
        The tracking URI, or None for the embedded store.
    experiment_name : str
        The config's `experiment`.
    project_name : str or None
        The config's `project`.
    file_hashes : mapping of str to str
        The hash of each data file by name.
    sync_token : str
        The result of `get_sync_token`.
    marker_path : Path
        The marker to write.

    Returns
    -------
    str
        The experiment's name, which has a suffix if another project owns `experiment_name`.
    """
    project_id = resolve_project_id(project_name)
    with translate_server_errors(server_uri):
        client = create_client(server_uri)
        experiment = open_experiment(
            client,
            experiment_name,
            project_id=project_id,
            data_hash=hash_values(dict(file_hashes)),
            server_uri=server_uri,
        )
        relocate_database_artifacts(server_uri, experiment.experiment_id)
    marker = StoreMarker(
        experiment_id=str(experiment.experiment_id),
        server_uri=redact_uri(server_uri or ""),
        experiment_name=experiment.name,
        project_id=project_id,
        sync_token=sync_token,
    )
    start_sync(marker, marker_path)
    return marker.experiment_name


def log_pipeline_scores(context: SyncContext, result_paths: Sequence[Path]) -> None:
    """Create each pipeline's run with its scores, which need not wait for the figures.

    See `build_pipeline_specs` for `result_paths`.
    """
    specs = build_pipeline_specs(result_paths, config=context.provenance.config)
    with _open_writer(context) as (writer, _):
        lineage = PipelineLineage(writer.client, writer.experiment_id, context.provenance)
        writer.prepare_runs(RunKind.PIPELINE, specs, build_tags=lineage.build_tags)


def log_pipeline_artifacts(
    context: SyncContext, result_paths: Sequence[Path], *, artifact_paths: Sequence[Path]
) -> None:
    """Add the files to each pipeline's run, and make those runs the current ones.

    See `build_pipeline_specs` for `result_paths` and `artifact_paths`.
    """
    specs = build_pipeline_specs(result_paths, config=context.provenance.config, artifact_paths=artifact_paths)
    with _open_writer(context) as (writer, _):
        writer.sync_runs(RunKind.PIPELINE, specs)


def log_comparison(
    context: SyncContext,
    marginal_means: Sequence[MarginalMean],
    *,
    page_paths: Mapping[str, Path],
    recommended: str,
    contenders: Sequence[str],
) -> None:
    """Log a run for each component, tag components and pipelines with their standing, and save the UI's views.

    Parameters
    ----------
    context : SyncContext
        The store and the provenance.
    marginal_means : sequence of MarginalMean
        The scores of each component.
    page_paths : mapping of str to Path
        The comparison page of each axis.
    recommended : str
        The recommended pipeline.
    contenders : sequence of str
        The pipelines that may be the best.
    """
    specs = [build_component_spec(marginal_mean, page_paths[marginal_mean.axis]) for marginal_mean in marginal_means]
    with _open_writer(context) as (writer, marker):
        writer.sync_runs(RunKind.COMPONENT, specs)
        tag_components(writer.client, writer.experiment_id, marginal_means)
        tag_pipelines(writer.client, writer.experiment_id, recommended=recommended, contenders=contenders)
        marker.view_keys = _save_views(writer, context)


def publish_model(
    context: SyncContext,
    *,
    model_directory: Path,
    model_summary_path: Path,
    model_card_path: Path,
    verdict_path: Path,
    report_paths: Sequence[Path],
    evaluation_directory: Path,
    report_key: str,
    run_name: str | None = None,
    note: str | None = None,
    registered_model_name: str | None = None,
) -> list[str]:
    """Register the final model, log the summary run with the report, and write `paths.PUBLISHED_FILE`.

    Parameters
    ----------
    context : SyncContext
        The store and the provenance.
    model_directory : Path
        The saved model.
    model_summary_path, verdict_path : Path
        final.json and verdict.json.
    model_card_path : Path
        The model card. It replaces that of the logged model, which an earlier run with the same model has left.
    report_paths : sequence of Path
        The artifacts of the summary run, other than the model card and the verdict.
    evaluation_directory : Path
        If it holds an evaluation of the model, that is logged too.
    report_key : str
        The cache key of the report.
    run_name, note, registered_model_name : str, optional
        The config's `name`, `note` and `registered_model`. The model is named after the experiment by default.

    Returns
    -------
    list of str
        Messages for the user.
    """
    model_summary = ModelSummary.read(model_summary_path)
    verdict = Verdict.read(verdict_path)
    model_spec = build_model_spec(model_summary, verdict, artifact_paths=[model_directory, model_summary_path])
    version_tags = {MODEL_ID_TAG: model_summary.model_id}
    if run_name is not None:
        version_tags[RUN_NAME_TAG] = run_name

    with _open_writer(context) as (writer, marker):
        [model_run_id] = writer.sync_runs(RunKind.MODEL, [model_spec])
        writer.client.log_artifact(model_run_id, str(model_card_path), model_directory.name)
        model_name = _claim_model_name(writer, registered_model_name or derive_model_name(marker.experiment_name))
        description = format_version_description(verdict.headline, model_summary.columns, model_summary.nested_record)
        version, messages = register_version(
            writer.client, model_name, model_run_id, description=description, tags=version_tags
        )

        summary_spec = build_summary_spec(
            model_summary,
            verdict,
            report_key=report_key,
            artifact_paths=[*report_paths, model_card_path, verdict_path],
            model_version=str(version.version),
            run_name=run_name,
            note=note,
        )
        [summary_run_id] = writer.sync_runs(RunKind.SUMMARY, [summary_spec])
        annotate_imputer_runs(writer.client, writer.experiment_id, verdict)
        marker.view_keys = _save_views(writer, context)
        link_report(writer.client, writer.experiment_id, summary_run_id)
        update_answer(writer.client, summary_run_id, verdict)
        update_descriptions(writer.client, writer.experiment_id, model_name)

        if (evaluation_directory / "metrics.json").exists():
            write_evaluation_run(writer, model_name, evaluation_directory)
        marker.model_name = model_name
        marker.report_run_id = summary_run_id
    marker.write(paths.PUBLISHED_FILE)
    return messages


@contextmanager
def _open_writer(context: SyncContext) -> Iterator[tuple[RunWriter, SyncMarker]]:
    """Yield a writer to the previous step's experiment, and this step's marker, which is written on success."""
    marker = SyncMarker.read(context.previous_marker_path)
    provenance_text = context.provenance.to_yaml()
    tags = {
        DATA_SOURCE_TAG: "generated" if context.is_generated else "supplied",
        DATA_HASH_TAG: hash_values(context.provenance.data_sha256),
        PROVENANCE_HASH_TAG: hash_values(provenance_text),
        PACKAGE_VERSION_TAG: context.provenance.versions["foldwise"],
    }
    with translate_server_errors(context.server_uri):
        writer = RunWriter(
            create_client(context.server_uri),
            marker.experiment_id,
            project_id=marker.project_id,
            tags=tags,
            provenance=provenance_text,
            datasets=[build_dataset_input(context.provenance, context.data_summary)],
        )
        yield writer, marker
    marker.run_ids = writer.synced_run_ids
    marker.write(context.marker_path)


def _save_views(writer: RunWriter, context: SyncContext) -> list[str]:
    config = context.provenance.config
    return save_views(writer.client, writer.experiment_id, get_task(config["task"]).metrics, config["metric"])


def _claim_model_name(writer: RunWriter, preferred_name: str) -> str:
    model_run_ids = {run.info.run_id for run in search_runs(writer.client, writer.experiment_id, RunKind.MODEL)}
    return claim_model_name(writer.client, preferred_name, project_id=writer.project_id, run_ids=model_run_ids)
