"""Comparing a run with the project's previous run, and logging the result with it."""

import tempfile
import time
from pathlib import Path

lazy from mlflow.entities import Run, RunTag

from foldwise import paths
from foldwise.diff.row_keys import get_key_id, save_row_key
from foldwise.errors import InputError
from foldwise.report.changes import insert_changes
from foldwise.tracking.answer import get_changes, serialize_changes
from foldwise.tracking.history import SHORT_RUN_ID_LENGTH
from foldwise.tracking.markers import RunChanges
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.run_order import get_last_use_time, list_summary_runs
from foldwise.tracking.tags import (
    CHANGE_SUMMARY_TAG,
    CHANGES_TAG,
    LAST_USE_TAG,
    OUTCOME_TAG,
    PARENT_NAME_TAG,
    PARENT_TAG,
    ROWS_TAG,
)
from foldwise.utils.files import write_bytes
lazy from foldwise.diff.files import write_diff
lazy from foldwise.diff.runs import compare_runs
lazy from foldwise.diff.stored_runs import download_run

# After five comparisons at the 5% level, the probability that one is falsely significant exceeds 20%.
MANY_EDITS_COUNT = 5
DIFF_ARTIFACT_NAME = "diff"
COMPARISON_ARTIFACT_NAMES = (DIFF_ARTIFACT_NAME, paths.SNAPSHOT_FILE.name)


def log_snapshot(store: ProjectStore, run_id: str, snapshot_path: Path, *, row_key: str) -> None:
    """Add a snapshot to a summary run that lacks it, and its key to the project's keys."""
    save_row_key(row_key)
    if snapshot_path.name not in {artifact.path for artifact in store.client.list_artifacts(run_id)}:
        store.client.log_artifact(run_id, str(snapshot_path))


def compare_with_previous_run(store: ProjectStore, run_id: str, *, row_key: str, has_holdout: bool) -> RunChanges:
    """Make a summary run the project's latest, and log its comparison with the run that was.

    A run that an undo has made current again keeps the parent that it was created with.

    Parameters
    ----------
    store : ProjectStore
        The project's store.
    run_id : str
        The summary run that has just been logged.
    row_key : str
        The key of its snapshot, which identifies its labelled rows.
    has_holdout : bool
        Whether the config reserves a holdout set.

    Returns
    -------
    RunChanges
        The comparison in paragraphs.
    """
    runs = list_summary_runs(store)
    [run] = [item for item in runs if item.info.run_id == run_id]
    earlier_runs = [item for item in runs if item is not run]
    is_new_run = LAST_USE_TAG not in run.data.tags
    if not is_new_run and run is runs[0]:
        return RunChanges(run_id=run_id, paragraphs=get_changes(run), is_repeated=True)

    # The clocks of the machines that share a project may differ.
    use_time = max(time.time_ns() // 1_000_000, get_last_use_time(runs[0]) + 1)
    tags = {ROWS_TAG: get_key_id(row_key), LAST_USE_TAG: str(use_time)}
    lines: list[str] = []
    if earlier_runs:
        parent = earlier_runs[0]
        lines, outcome_tags = _log_comparison(store, parent, run)
        if is_new_run:
            tags |= {PARENT_TAG: parent.info.run_id, PARENT_NAME_TAG: parent.info.run_name, **outcome_tags}
    edit_count = sum(item.data.tags.get(ROWS_TAG) == tags[ROWS_TAG] for item in earlier_runs)
    if edit_count >= MANY_EDITS_COUNT:
        lines.append(_describe_repeated_use(edit_count, has_holdout=has_holdout))
    if lines:
        tags[CHANGE_SUMMARY_TAG] = serialize_changes(lines)
    store.client.log_batch(run_id, tags=[RunTag(name, value) for name, value in tags.items()])
    return RunChanges(run_id=run_id, paragraphs=serialize_changes(lines).splitlines(), is_repeated=False)


def add_changes_to_report(store: ProjectStore, changes: RunChanges, report_path: Path) -> None:
    """Put `changes` on the first screen of the report at `report_path`, and of its copy in the summary run."""
    page = report_path.read_bytes()
    new_page = insert_changes(page.decode(), changes.paragraphs)
    if new_page.encode() != page:
        # The copy comes first, so that an interrupted call is repeated in full.
        store.client.log_text(changes.run_id, new_page, report_path.name)
        write_bytes(report_path, new_page.encode())


def _log_comparison(store: ProjectStore, parent: Run, run: Run) -> tuple[list[str], dict[str, str]]:
    """Log diff.json and diff.html with `run`, and return the answer as lines and as tags."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        try:
            diff = compare_runs(*(download_run(store.client, item, directory) for item in (parent, run)))
        except InputError as error:
            return [str(error)], {}
        write_diff(diff, directory / DIFF_ARTIFACT_NAME)
        artifact_path = f"{DIFF_ARTIFACT_NAME}/{parent.info.run_id[:SHORT_RUN_ID_LENGTH]}"
        store.client.log_artifacts(run.info.run_id, str(directory / DIFF_ARTIFACT_NAME), artifact_path)
    return diff.format_answer(), {CHANGES_TAG: diff.changes.describe(), OUTCOME_TAG: diff.final.outcome.value}


def _describe_repeated_use(edit_count: int, *, has_holdout: bool) -> str:
    remedy = "Set `holdout: 0.2` before further edits"
    if has_holdout:
        remedy = "The `holdout` score is unbiased only if it guided none of them"
    return (
        f"{edit_count} edits have been judged on the same rows, so the best score is probably optimistic. "
        f"{remedy}; `foldwise evaluate` on new rows gives an unbiased score."
    )
