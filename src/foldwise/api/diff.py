"""`Study.diff`. Each store is opened in a worker process, which leaves the caller's MLflow settings as they are."""

import functools
import html
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from foldwise.api.printable import PrintableDict
from foldwise.diff.records import RunDiff
from foldwise.diff.runs import compare_runs
from foldwise.diff.stored_runs import StoredRun, download_run, download_run_pair, select_run
from foldwise.execution.workers import WorkerPool
from foldwise.tracking.project import ProjectStore, open_project_store


class RunLocation(NamedTuple):
    """A project directory, and a reference to one of its runs. None means the latest."""

    project_directory: Path
    reference: str | None


class PrintableDiff(PrintableDict):
    """The content of `diff.json`, by its keys there. It prints as `foldwise diff` does."""

    def __repr__(self) -> str:
        return "\n".join(RunDiff.from_dict(self).format_lines())

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def compare_locations(location_a: RunLocation | None, location_b: RunLocation) -> PrintableDiff:
    """Compare run B with run A or, if `location_a` is None, with the run before it."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_a, run_b = _download_runs(location_a, location_b, Path(temporary_directory))
        return PrintableDiff(compare_runs(run_a, run_b).model_dump(mode="json"))


def _download_runs(
    location_a: RunLocation | None, location_b: RunLocation, directory: Path
) -> tuple[StoredRun, StoredRun]:
    def download_location(location: RunLocation) -> StoredRun:
        return _call_with_store(
            location.project_directory,
            lambda store: download_run(store.client, select_run(store, location.reference), directory),
        )

    if location_a is not None and location_a.project_directory != location_b.project_directory:
        return download_location(location_a), download_location(location_b)
    reference_a = None if location_a is None else location_a.reference
    return _call_with_store(
        location_b.project_directory,
        lambda store: download_run_pair(store, reference_a, location_b.reference, directory),
    )


def _call_with_store[Result](project_directory: Path, function: Callable[[ProjectStore], Result]) -> Result:
    pool = WorkerPool(worker_count=1)
    try:
        return pool.call_function(functools.partial(_open_store_and_call, project_directory), function)
    finally:
        pool.stop_workers()


def _open_store_and_call[Result](project_directory: Path, function: Callable[[ProjectStore], Result]) -> Result:
    os.chdir(project_directory)
    with open_project_store() as store:
        return function(store)
