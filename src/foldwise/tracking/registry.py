"""The final model in MLflow's model registry."""

import re
import time
from collections.abc import Callable, Collection, Mapping

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run
lazy from mlflow.entities.model_registry import ModelVersion, RegisteredModel
lazy from mlflow.exceptions import MlflowException

from foldwise.tracking.tags import PROJECT_TAG, RUN_NAME_TAG
from foldwise.utils.formatting import format_interval, format_number

# Follows the project's last run.
CURRENT_ALIAS = "current"
# Moves only by `foldwise promote`, so deployments load it.
CHAMPION_ALIAS = "champion"
MAX_DESCRIPTION_LENGTH = 5000


def derive_model_name(experiment_name: str) -> str:
    """Return the default model name, which may contain no "/" or ":".

    Of an absolute path, such as a Databricks experiment name, only the last part is used.
    """
    name = experiment_name
    if experiment_name.startswith("/"):
        _, _, name = experiment_name.rstrip("/").rpartition("/")
    return re.sub(r"[/:]", "-", name)


def list_versions(client: MlflowClient, model_name: str) -> list[ModelVersion]:
    """Return all versions of a registered model."""
    quote = '"' if "'" in model_name else "'"
    return list(client.search_model_versions(f"name = {quote}{model_name}{quote}"))


def find_version_by_alias(client: MlflowClient, model_name: str, alias: str) -> ModelVersion | None:
    """Return the version that has `alias`, or None if the model or the alias does not exist."""
    model = _find_model(client, model_name)
    if model is None or alias not in model.aliases:
        return None
    return client.get_model_version(model_name, str(model.aliases[alias]))


def claim_model_name(client: MlflowClient, model_name: str, *, project_id: str, run_ids: Collection[str]) -> str:
    """Return the name of the project's registered model, which is created if necessary.

    Parameters
    ----------
    client : MlflowClient
        The store.
    model_name : str
        The preferred name. If another project owns it, `project_id` is appended.
    project_id : str
        The project that will own the model.
    run_ids : collection of str
        The project's runs that hold a model.
    """
    model = _find_model(client, model_name)
    if model is not None and not _belongs_to_project(client, model, project_id, run_ids):
        model_name = f"{model_name}-{project_id}"
        model = _find_model(client, model_name)
    if model is None:
        client.create_registered_model(model_name, tags={PROJECT_TAG: project_id})
    return model_name


def register_version(
    client: MlflowClient, model_name: str, run_id: str, *, description: str, tags: Mapping[str, str]
) -> tuple[ModelVersion, list[str]]:
    """Register the model of the run `run_id`, unless it already is a version, and give it the alias `current`.

    Return the version, and the messages for the user.
    """
    version = next((version for version in list_versions(client, model_name) if version.run_id == run_id), None)
    if version is None:
        source = f"{client.get_run(run_id).info.artifact_uri}/model"
        version = client.create_model_version(
            model_name, source, run_id, dict(tags), description=description[:MAX_DESCRIPTION_LENGTH]
        )
    previous_version = find_version_by_alias(client, model_name, CURRENT_ALIAS)
    champion = find_version_by_alias(client, model_name, CHAMPION_ALIAS)
    client.set_registered_model_alias(model_name, CURRENT_ALIAS, version.version)

    current_uri = f"models:/{model_name}@{CURRENT_ALIAS}"
    if previous_version is None or str(previous_version.version) == str(version.version):
        current_message = f"Registered as {current_uri}."
    else:
        current_message = (
            f"{current_uri} has moved from {describe_version(client, previous_version)}, "
            f"to {describe_version(client, version)}."
        )
    champion_state = f"is version {champion.version}" if champion else "is not set yet"
    champion_message = (
        f"Deployments should load @{CHAMPION_ALIAS}, which {champion_state}. Only `foldwise promote` moves it."
    )
    return version, [current_message, champion_message]


def describe_version(client: MlflowClient, version: ModelVersion) -> str:
    """Return the number, run name, date and estimate of `version`."""
    date = time.strftime("%Y-%m-%d", time.localtime(version.creation_timestamp / 1000))
    name_suffix = f" ({version.tags[RUN_NAME_TAG]})" if RUN_NAME_TAG in version.tags else ""
    run = find_version_run(client, version)
    details = "whose run was deleted" if run is None else f"with {format_run_estimate(run)}"
    return f"version {version.version}{name_suffix} of {date}, {details}"


def find_version_run(client: MlflowClient, version: ModelVersion) -> Run | None:
    """Return the run that holds the files of `version`, or None if it has none or `mlflow gc` has removed it."""
    if not version.run_id:
        return None
    return _find_entity(client.get_run, version.run_id)


def format_run_estimate(run: Run) -> str:
    """Return the estimate in a model's or a summary's run, as in "macro_f1 0.830 (95% interval ...)"."""
    metrics = run.data.metrics
    for key, score in metrics.items():
        if not key.startswith("estimate_") or key.endswith(("_low", "_high")):
            continue
        metric_name = key.removeprefix("estimate_")
        if f"{key}_low" not in metrics:
            return f"{metric_name} {format_number(score)} (no interval)"
        return f"{metric_name} {format_interval(score, metrics[f'{key}_low'], metrics[f'{key}_high'])}"
    return "no estimate"


def _find_model(client: MlflowClient, model_name: str) -> RegisteredModel | None:
    return _find_entity(client.get_registered_model, model_name)


def _find_entity[Entity](get_entity: Callable[[str], Entity], key: str) -> Entity | None:
    try:
        return get_entity(key)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND"):
            raise
        return None


def _belongs_to_project(
    client: MlflowClient, model: RegisteredModel, project_id: str, run_ids: Collection[str]
) -> bool:
    """Return whether `model` has a version from `run_ids`, has the project's tag, or is untagged and empty."""
    versions = list_versions(client, model.name)
    if any(version.run_id in run_ids for version in versions):
        return True
    if PROJECT_TAG in model.tags:
        return bool(model.tags[PROJECT_TAG] == project_id)
    return not versions
