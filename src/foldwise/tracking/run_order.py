"""The project's summary runs, in the order in which they were last current."""

lazy from mlflow.entities import Run

from foldwise.tracking.project import ProjectStore
from foldwise.tracking.runs import search_runs
from foldwise.tracking.tags import LAST_USE_TAG, STATUS_TAG, RunKind, RunStatus


def list_summary_runs(store: ProjectStore) -> list[Run]:
    """Return the completely logged runs, the latest first. Those of a copied project include its original's."""
    all_runs = search_runs(store.client, store.experiment_id, RunKind.SUMMARY)
    runs = [run for run in all_runs if run.data.tags.get(STATUS_TAG) != RunStatus.LOGGING]
    return sorted(runs, key=get_last_use_time, reverse=True)


def get_last_use_time(run: Run) -> int:
    """Return when a run last became current, in milliseconds. An undo makes an earlier run current again."""
    return int(run.data.tags.get(LAST_USE_TAG, run.info.start_time))
