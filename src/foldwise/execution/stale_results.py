"""Archiving the results that a partial run has made stale, so that none is mistaken for a current one."""

from collections.abc import Callable, Collection
from pathlib import Path

from foldwise import paths
from foldwise.execution.manifest import OUTPUT_PATHS, Manifest, get_archive_path
from foldwise.tracking.embedded import mark_superseded
from foldwise.tracking.markers import COMPONENTS_MARKER_FILE, PIPELINES_MARKER_FILE, SUMMARY_MARKER_FILE
from foldwise.utils.formatting import join_words

LEADERBOARD_FILE = paths.RESULTS_DIRECTORY / "leaderboard.csv"
PIPELINE_RESULT_FILE_NAME = "metrics.json"
# The sync markers that list MLflow runs with the status "current".
CURRENT_RUN_MARKER_FILES = (PIPELINES_MARKER_FILE, COMPONENTS_MARKER_FILE, SUMMARY_MARKER_FILE)
MAX_LISTED_RESULTS = 12


def archive_stale_results(
    is_stale: Callable[[Path], bool],
    *,
    updated_outputs: Collection[str],
    pipeline_names: Collection[str],
    uses_server: bool,
) -> list[str]:
    """Move stale results to `results/outdated`, and invalidate their copies in MLflow.

    Parameters
    ----------
    is_stale : callable
        Returns whether an output depends on a job of this run without having been produced again.
    updated_outputs : collection of str
        The outputs of the jobs that this run has executed. Their archived copies are deleted.
    pipeline_names : collection of str
        The pipelines of the current grid.
    uses_server : bool
        Whether the project logs to an MLflow server, in place of the embedded store.

    Returns
    -------
    list of str
        Lines for the terminal.
    """
    manifest = Manifest()
    updated_paths = [Path(output) for output in updated_outputs]
    for path in updated_paths:
        if path in OUTPUT_PATHS or path.is_relative_to(paths.PIPELINES_DIRECTORY):
            manifest.delete_files(get_archive_path(path))

    stale_pipeline_files = _find_stale_pipeline_files(
        manifest, is_stale, pipeline_names, is_leaderboard_updated=LEADERBOARD_FILE in updated_paths
    )
    stale_outputs = [path for path in OUTPUT_PATHS if path.exists() and is_stale(path)]
    for path in [*stale_pipeline_files, *stale_outputs]:
        manifest.archive_files(path)

    changed_pipelines = {
        _get_pipeline_name(path)
        for path in [*stale_pipeline_files, *updated_paths]
        if path.name == PIPELINE_RESULT_FILE_NAME
    }
    return [
        *_describe_archived_results(stale_outputs, stale_pipeline_files),
        *_invalidate_sync_markers(is_stale, changed_pipelines, uses_server=uses_server),
    ]


def describe_remaining_stale_results(is_stale: Callable[[Path], bool]) -> list[str]:
    """Return a line that names the stale results that are still in `results/`, or no line if there are none.

    They are not archived: no job that they depend on has run, so they are current again if the change is reverted.
    """
    names = [path.name for path in OUTPUT_PATHS if path.exists() and is_stale(path)]
    if not names:
        return []
    return [
        f"Warning: outdated results in {paths.RESULTS_DIRECTORY}/, from other data, config or code: "
        f"{join_words(names, MAX_LISTED_RESULTS)}. A run that includes their rules updates them."
    ]


def _get_pipeline_name(pipeline_file: Path) -> str:
    return pipeline_file.parent.relative_to(paths.PIPELINES_DIRECTORY).as_posix()


def _find_stale_pipeline_files(
    manifest: Manifest,
    is_stale: Callable[[Path], bool],
    pipeline_names: Collection[str],
    *,
    is_leaderboard_updated: bool,
) -> list[Path]:
    """List the stale files in `results/cells`.

    The files of a pipeline that has left the grid become stale when a leaderboard is written without it.
    """
    stale_files = []
    for path in manifest.files:
        if not path.is_relative_to(paths.PIPELINES_DIRECTORY) or not path.exists():
            continue
        if _get_pipeline_name(path) in pipeline_names:
            if is_stale(path):
                stale_files.append(path)
        elif is_leaderboard_updated:
            stale_files.append(path)
    return stale_files


def _describe_archived_results(outputs: list[Path], pipeline_files: list[Path]) -> list[str]:
    descriptions = [path.name for path in outputs]
    if pipeline_files:
        pipeline_count = len({_get_pipeline_name(path) for path in pipeline_files})
        descriptions.append(f"files of {pipeline_count} pipeline(s)")
    if not descriptions:
        return []
    return [f"Outdated results moved to {paths.STALE_DIRECTORY}: {join_words(descriptions, MAX_LISTED_RESULTS)}."]


def _invalidate_sync_markers(
    is_stale: Callable[[Path], bool], changed_pipelines: set[str], *, uses_server: bool
) -> list[str]:
    """Delete the stale sync markers, so that the next run logs again. The embedded store is updated immediately."""
    stale_markers = [path for path in paths.SYNC_MARKERS_DIRECTORY.glob("[!.]*.json") if is_stale(path)]
    lines = []
    if any(path in CURRENT_RUN_MARKER_FILES for path in stale_markers):
        if uses_server:
            lines.append("MLflow still shows the earlier results. A complete run logs the new ones.")
        else:
            mark_superseded(stale_markers, changed_pipelines)
            lines.append("MLflow marks the earlier results as superseded. A complete run logs the new ones.")
    for path in stale_markers:
        path.unlink()
    return lines
