"""Archiving stale results."""

from pathlib import Path

from foldwise.execution.manifest import Manifest, record_outputs
from foldwise.execution.stale_results import archive_stale_results
from foldwise.utils.files import write_bytes

REPORT = Path("results/report.html")
LEADERBOARD = Path("results/leaderboard.csv")
PIPELINE_RESULT = Path("results/cells/mean/none/svm/metrics.json")


def write_outputs(*outputs):
    record_outputs(outputs)
    for path in outputs:
        write_bytes(path, b"")


def archive_results(stale_files=(), updated_files=(), pipeline_names=("mean/none/svm",)):
    return archive_stale_results(
        lambda path: path in stale_files,
        updated_outputs={str(path) for path in updated_files},
        pipeline_names=pipeline_names,
        uses_server=True,
    )


def test_stale_results_are_moved_and_listed():
    write_outputs(REPORT, LEADERBOARD, PIPELINE_RESULT)
    lines = archive_results(stale_files=[REPORT, PIPELINE_RESULT])
    assert lines == ["Outdated results moved to results/outdated: report.html and files of 1 pipeline(s)."]
    assert Path("results/outdated/report.html").exists()
    assert not PIPELINE_RESULT.exists()
    assert LEADERBOARD.exists()


def test_removed_pipeline_is_archived_only_with_a_new_leaderboard():
    write_outputs(LEADERBOARD, PIPELINE_RESULT)
    archive_results(pipeline_names=[])
    assert PIPELINE_RESULT.exists()
    archive_results(updated_files=[LEADERBOARD], pipeline_names=[])
    assert not PIPELINE_RESULT.exists()


def test_archived_copy_of_an_updated_output_is_deleted():
    write_outputs(REPORT)
    Manifest().archive_files(REPORT)
    assert archive_results(updated_files=[REPORT]) == []
    assert not Path("results/outdated").exists()


def test_stale_sync_marker_is_deleted():
    marker = Path("results/work/mlflow/cells.json")
    write_outputs(marker)
    [line] = archive_results(stale_files=[marker])
    assert line.startswith("MLflow still shows the earlier results")
    assert not marker.exists()
