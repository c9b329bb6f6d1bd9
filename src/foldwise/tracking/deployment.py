"""Operations on registered versions: promoting one, downloading one, and logging its evaluation."""

from pathlib import Path

lazy from mlflow.entities import Run
lazy from mlflow.entities.model_registry import ModelVersion

from foldwise import paths
from foldwise.errors import InputError
from foldwise.serving.results import EvaluationResult
from foldwise.tracking.descriptions import update_descriptions
from foldwise.tracking.model_comparisons import describe_comparison, log_comparison
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.registry import (
    CHAMPION_ALIAS,
    CURRENT_ALIAS,
    describe_version,
    find_version_by_alias,
    find_version_run,
    list_versions,
)
from foldwise.tracking.run_specs import build_evaluation_spec
from foldwise.tracking.runs import RunWriter
from foldwise.tracking.tags import MODEL_ID_TAG, STATUS_TAG, RunKind, RunStatus
from foldwise.utils.formatting import format_values

MAX_LISTED_VERSIONS = 10


def get_version(store: ProjectStore, version_or_alias: str) -> ModelVersion:
    """Return a version of the project's model by its number or its alias, or raise an InputError."""
    versions_by_number = {str(version.version): version for version in list_versions(store.client, store.model_name)}
    if version_or_alias.isdecimal():
        version = versions_by_number.get(version_or_alias)
    else:
        version = find_version_by_alias(store.client, store.model_name, version_or_alias.lstrip("@"))
    if version is None:
        numbers = format_values(sorted(map(int, versions_by_number), reverse=True), max_count=MAX_LISTED_VERSIONS)
        raise InputError(
            f"The model {store.model_name!r} has no version {version_or_alias!r}. Its versions are {numbers}."
        )
    return version


def _get_version_run(store: ProjectStore, version: ModelVersion) -> Run:
    run = find_version_run(store.client, version)
    if run is None:
        raise InputError(
            f"Version {version.version} of {store.model_name!r} has no files, since its run was deleted. Choose "
            "another version."
        )
    return run


def _protect_run(store: ProjectStore, run: Run) -> None:
    """Keep a clean-up from removing `run`, which may be deleted but not yet collected, or superseded by format 2."""
    if run.info.lifecycle_stage == "deleted":
        store.client.restore_run(run.info.run_id)
    if run.data.tags.get(STATUS_TAG) == RunStatus.SUPERSEDED:
        store.client.set_tag(run.info.run_id, STATUS_TAG, RunStatus.REGISTERED.value)


def promote_version(store: ProjectStore, version_or_alias: str | None) -> list[str]:
    """Move the alias `champion` to a version, by default `current`. Return the messages for the user."""
    if store.is_read_only:
        raise InputError(f"{paths.STORE_FILE} is read-only, so no version can be promoted.")
    client = store.client
    champion_uri = f"models:/{store.model_name}@{CHAMPION_ALIAS}"
    new_champion = get_version(store, version_or_alias or CURRENT_ALIAS)
    _protect_run(store, _get_version_run(store, new_champion))
    old_champion = find_version_by_alias(client, store.model_name, CHAMPION_ALIAS)
    new_description = describe_version(client, new_champion)
    if old_champion is not None and old_champion.version == new_champion.version:
        return [f"{champion_uri} is {new_description} already."]

    old_description = "no version"
    comparison_lines = []
    usage = f"Deployments load it as {champion_uri}."
    if old_champion is not None:
        old_description = describe_version(client, old_champion)
        if find_version_run(client, old_champion) is not None:
            comparison_lines = describe_comparison(store, new_champion, old_champion)
            usage += f" `foldwise promote {old_champion.version}` undoes this."
    client.set_registered_model_alias(store.model_name, CHAMPION_ALIAS, new_champion.version)
    update_descriptions(client, store.experiment_id, store.model_name)
    return [f"Was: {old_description}", f"Now: {new_description}", *comparison_lines, usage]


def download_model(store: ProjectStore, version_or_alias: str, output_directory: Path) -> Path:
    """Download a version into `output_directory`, and return the model's directory."""
    run_id = _get_version_run(store, get_version(store, version_or_alias)).info.run_id
    return Path(store.client.download_artifacts(run_id, "model", str(output_directory)))


def log_evaluation(store: ProjectStore, evaluation_directory: Path) -> str:
    """Log the output of `foldwise evaluate` to the project's experiment. Return the message for the user."""
    if store.is_read_only:
        return f"{paths.STORE_FILE} is read-only, so nothing was logged to MLflow."
    writer = RunWriter(store.client, store.experiment_id, project_id=store.project_id)
    return write_evaluation_run(writer, store.model_name, evaluation_directory)


def _find_latest_version(versions: list[ModelVersion], model_id: str) -> ModelVersion | None:
    matching_versions = [version for version in versions if version.tags.get(MODEL_ID_TAG) == model_id]
    return max(matching_versions, key=lambda version: int(version.version), default=None)


def write_evaluation_run(writer: RunWriter, model_name: str, evaluation_directory: Path) -> str:
    """Add a run that refers to the latest version with the evaluated model. Return the message for the user."""
    result = EvaluationResult.read(evaluation_directory / "metrics.json")
    versions = list_versions(writer.client, model_name)
    latest_version = _find_latest_version(versions, result.model_id)
    if latest_version is None:
        return f"This model is not a version of {model_name!r}, so its scores were not logged."
    spec = build_evaluation_spec(result, evaluation_directory, latest_version)
    if result.comparison is None:
        writer.add_run(RunKind.EVALUATION, spec)
    else:
        against = result.comparison.against
        against_version = _find_latest_version(versions, against.model_id)
        version_number = against.version or (str(against_version.version) if against_version else None)
        log_comparison(writer, spec, result.comparison, against_version=version_number)
    return f"Logged to MLflow, for version {latest_version.version} of {model_name!r}."
