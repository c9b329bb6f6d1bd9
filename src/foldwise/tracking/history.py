"""Searching the project's earlier runs."""

import re
import time

lazy from mlflow.entities import Run

from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.errors import InputError
from foldwise.tracking.markdown import remove_section
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.registry import find_version_by_alias, format_run_estimate, list_versions
from foldwise.tracking.run_order import get_last_use_time, list_summary_runs
from foldwise.tracking.tags import (
    CHANGES_TAG,
    MODEL_VERSION_TAG,
    NOTE_TAG,
    OUTCOME_TAG,
    STATUS_TAG,
    RunStatus,
)
from foldwise.utils.formatting import format_suggestion

SHORT_RUN_ID_LENGTH = 8
MIN_RUN_ID_PREFIX_LENGTH = 4
VERSION_PATTERN = re.compile(r"[@v]?(\d+)")


def search_history(store: ProjectStore, query: str) -> list[Run]:
    """Return the project's summary runs that match `query`, the latest first.

    Parameters
    ----------
    store : ProjectStore
        The project's store.
    query : str
        A reference as for `find_summary_run` or, if it resolves to no run, any text in a run's line.

    Raises
    ------
    InputError
        If no run matches.
    """
    runs = list_summary_runs(store)
    matches = _match_reference(store, runs, query)
    if not matches and not query.startswith("@"):
        matches = [run for run in runs if query.casefold() in format_run(run).casefold()]
    if not matches:
        suggestion = format_suggestion(query, {run.info.run_name for run in runs})
        raise InputError(f"No run has {query!r} as its name, id, model version or alias, or in its note. {suggestion}")
    return matches


def find_summary_run(store: ProjectStore, reference: str) -> Run:
    """Return the project's summary run that `reference` names, the latest if there are several.

    Parameters
    ----------
    store : ProjectStore
        The project's store.
    reference : str
        In order of precedence: a run's name, a model version (`3`, `@3`, `v3`), an alias (`champion`, `@champion`),
        or the first four or more characters of a run's id.

    Raises
    ------
    InputError
        If no run matches.
    """
    runs = list_summary_runs(store)
    matches = _match_reference(store, runs, reference)
    if not matches:
        if version := _find_existing_version(store, reference):
            raise InputError(f"The summary run of version {version} has been deleted, so only its model is left.")
        suggestion = format_suggestion(reference, [run.info.run_name for run in runs], introduction="The names are")
        raise InputError(
            f"No run has the name, id, model version or alias {reference!r}. {suggestion} "
            "`foldwise history` lists the runs."
        )
    return matches[0]


def _match_reference(store: ProjectStore, runs: list[Run], reference: str) -> list[Run]:
    if named_runs := [run for run in runs if run.info.run_name == reference]:
        return named_runs
    version = _resolve_version(store, reference)
    if version_runs := [run for run in runs if version and run.data.tags.get(MODEL_VERSION_TAG) == version]:
        return version_runs
    if len(reference) < MIN_RUN_ID_PREFIX_LENGTH:
        return []
    return [run for run in runs if run.info.run_id.startswith(reference)]


def _find_existing_version(store: ProjectStore, reference: str) -> str | None:
    version = _resolve_version(store, reference)
    is_registered = any(str(item.version) == version for item in list_versions(store.client, store.model_name))
    return version if is_registered else None


def _resolve_version(store: ProjectStore, reference: str) -> str | None:
    """Return the number of the model version that `reference` names, or None if it names none."""
    if match := VERSION_PATTERN.fullmatch(reference):
        return match[1]
    version = find_version_by_alias(store.client, store.model_name, reference.removeprefix("@"))
    return None if version is None else str(version.version)


def format_run(run: Run) -> str:
    """Return the line of a summary run in `foldwise history`."""
    tags = run.data.tags
    use_time = time.strftime("%Y-%m-%d %H:%M", time.localtime(get_last_use_time(run) / 1000))
    fields = [use_time, run.info.run_id[:SHORT_RUN_ID_LENGTH], run.info.run_name, format_run_estimate(run)]
    if MODEL_VERSION_TAG in tags:
        fields.append(f"version {tags[MODEL_VERSION_TAG]}")
    if tags.get(STATUS_TAG) == RunStatus.CURRENT:
        fields.append("(current)")
    if note := remove_section(tags.get(NOTE_TAG, "")):
        fields.append(note)
    if CHANGES_TAG in tags and tags.get(OUTCOME_TAG) in RelativeOutcome:
        fields.append(f"[{tags[CHANGES_TAG]} => {RelativeOutcome(tags[OUTCOME_TAG]).label}]")
    return "  ".join(fields)
