"""The descriptions of the registered model and of its versions, each with code that loads it.

Each has a generated section, which is rewritten until the user edits it. Text outside that section is never changed.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run
lazy from mlflow.entities.model_registry import ModelVersion

from foldwise.tracking.markdown import escape_markdown, format_section, update_section
from foldwise.tracking.registry import CHAMPION_ALIAS, CURRENT_ALIAS, MAX_DESCRIPTION_LENGTH, list_versions
from foldwise.tracking.runs import search_runs
from foldwise.tracking.tags import MODEL_VERSION_TAG, STATUS_TAG, RunKind, RunStatus
from foldwise.tracking.uris import format_uri_literal, get_registry_uri, has_secrets, make_uri_absolute, remove_secrets
from foldwise.tracking.views import format_report_link
from foldwise.utils.formatting import format_count

# The rest of MAX_DESCRIPTION_LENGTH is for the headline, the generated section and the user's notes.
MAX_COLUMN_LIST_LENGTH = 3000
MAX_REQUEST_LENGTH = 1500
PROMOTE_BUTTON_NOTE = (
    f'MLflow\'s "Promote model" button is unrelated: it copies a version to another model, and does not set '
    f"`@{CHAMPION_ALIAS}`."
)
CREDENTIALS_COMMENT = "# The password is not shown here. Set {variable} to the URI that includes it."
# What format 2 wrote in place of the generated section, for the model and for a version.
FORMAT_2_PATTERN = re.compile(
    r"(?:Made|Created) by foldwise\. Each version's description has its score\. `current` follows the project's last "
    r"run(?:, and|\.) `champion` moves only by `foldwise promote`, so deployments (?:load that|should load it):\n\n"
    r'    mlflow\.pyfunc\.load_model\("models:/.+@champion"\)\.predict\(frame\)\n?'
    r'|Once promoted, load it with `mlflow\.pyfunc\.load_model\("models:/.+@champion"\)`\. '
)


def format_version_description(
    headline: str, columns: Mapping[str, str], nested_record: Mapping[str, Any] | None = None
) -> str:
    """Return a new version's description: the verdict's `headline`, an empty section, and the shape of a request.

    `columns` and `nested_record` are those of `ModelSummary`.
    """
    request_paragraph = _format_nested_request(nested_record) if nested_record else ""
    column_lines = []
    length = len(request_paragraph)
    for index, (name, description) in enumerate(columns.items()):
        line = f"- {escape_markdown(name)}: {escape_markdown(description)}"
        length += len(line) + 1
        if length > MAX_COLUMN_LIST_LENGTH:
            column_lines.append(f"- and {format_count(len(columns) - index, 'more column')}")
            break
        column_lines.append(line)
    introduction = "In place of those rows, it takes these columns:" if nested_record else "It expects these columns:"
    paragraphs = [escape_markdown(headline), format_section(""), request_paragraph, introduction]
    return "\n\n".join([*filter(None, paragraphs), "\n".join(column_lines)])


def _format_nested_request(nested_record: Mapping[str, Any]) -> str:
    body = json.dumps({"dataframe_records": [nested_record], "params": {"explain": False}}, ensure_ascii=False)
    if len(body) > MAX_REQUEST_LENGTH:
        return "A request may carry the side tables' raw rows, as in the model's `serving_input_example.json`."
    return f"A request may carry the side tables' raw rows:\n\n```json\n{body}\n```"


def update_descriptions(client: MlflowClient, experiment_id: str, model_name: str) -> None:
    """Rewrite the outdated generated sections of the model `model_name` and of its versions.

    Call this after an alias has moved, or a summary run was added to the experiment `experiment_id`.
    """
    summary_runs = list(search_runs(client, experiment_id, RunKind.SUMMARY))
    model = client.get_registered_model(model_name)
    report_links = {}
    for version in list_versions(client, model_name):
        number = str(version.version)
        report_links[number] = _format_version_report_link(version, summary_runs)
        text = _format_version_section(client.tracking_uri, model_name, number, report_links[number])
        description = _replace_section(version.description or "", text)
        if description != (version.description or ""):
            client.update_model_version(model_name, number, description)

    alias = CHAMPION_ALIAS if CHAMPION_ALIAS in model.aliases else CURRENT_ALIAS
    text = _format_model_section(
        client.tracking_uri, model_name, alias, report_links.get(str(model.aliases.get(CURRENT_ALIAS)), "")
    )
    description = _replace_section(model.description or format_section(""), text)
    if description != model.description:
        client.update_registered_model(model_name, description)


def format_load_snippet(tracking_uri: str, model_uri: str) -> str:
    """Return Python code that loads `model_uri` from the store at `tracking_uri`, in any directory, without secrets."""
    stores = [("set_tracking_uri", "MLFLOW_TRACKING_URI", tracking_uri)]
    registry_uri = get_registry_uri()
    if registry_uri:
        stores.append(("set_registry_uri", "MLFLOW_REGISTRY_URI", registry_uri))

    lines = ["import os"] if any(has_secrets(uri) for _, _, uri in stores) else []
    lines += ["import mlflow", ""]
    for function_name, variable, uri in stores:
        argument = format_uri_literal(make_uri_absolute(remove_secrets(uri)))
        if has_secrets(uri):
            lines.append(CREDENTIALS_COMMENT.format(variable=variable))
            argument = f'os.environ.get("{variable}", {argument})'
        lines.append(f"mlflow.{function_name}({argument})")
    lines.append(f"model = mlflow.pyfunc.load_model({format_uri_literal(model_uri)})")
    return "\n".join(lines)


def _format_model_section(tracking_uri: str, model_name: str, alias: str, report_link: str) -> str:
    introduction = "Created by foldwise. Each version's description has its score and its input columns."
    if report_link:
        introduction += f" {report_link} of the last run."
    aliases = (
        f"`@{CURRENT_ALIAS}` follows the project's last run. Deployments should load `@{CHAMPION_ALIAS}`, which the "
        f"command `foldwise promote` sets. {PROMOTE_BUTTON_NOTE}"
    )
    return "\n\n".join([introduction, _format_usage(tracking_uri, f"models:/{model_name}@{alias}"), aliases])


def _format_version_section(tracking_uri: str, model_name: str, number: str, report_link: str) -> str:
    promotion = f"The command `foldwise promote {number}` makes this version `@{CHAMPION_ALIAS}`. {PROMOTE_BUTTON_NOTE}"
    paragraphs = [report_link, _format_usage(tracking_uri, f"models:/{model_name}/{number}"), promotion]
    return "\n\n".join(filter(None, paragraphs))


def _format_usage(tracking_uri: str, model_uri: str) -> str:
    snippet = format_load_snippet(tracking_uri, model_uri)
    return f"```python\n{snippet}\n```\n\nThen call `model.predict(frame)` with a DataFrame."


def _format_version_report_link(version: ModelVersion, summary_runs: Sequence[Run]) -> str:
    """Return a link to the current report of `version`, or else to its first; "" if it has no summary run.

    The run's tag has only the version's number, which a model of another name in the same experiment may have too.
    """

    def rank_run(run: Run) -> tuple[bool, int]:
        is_retired = run.data.tags.get(STATUS_TAG) != RunStatus.CURRENT
        return is_retired, abs(run.info.start_time - version.creation_timestamp)

    runs = [run for run in summary_runs if run.data.tags.get(MODEL_VERSION_TAG) == str(version.version)]
    if not runs:
        return ""
    run = min(runs, key=rank_run)
    return format_report_link(run.info.experiment_id, run.info.run_id)


def _replace_section(description: str, text: str) -> str:
    """Return `description` with `text` as its generated section, or unchanged if the result would be too long."""
    migrated_description = FORMAT_2_PATTERN.sub(format_section("") + "\n\n", description)
    new_description = update_section(migrated_description, lambda _: text)
    # Format 2 truncated the list of columns at the limit, so such a description does not end in the user's text.
    is_truncated = len(description) == MAX_DESCRIPTION_LENGTH and migrated_description != description
    if len(new_description) > MAX_DESCRIPTION_LENGTH and not is_truncated:
        return description
    return new_description[:MAX_DESCRIPTION_LENGTH]
