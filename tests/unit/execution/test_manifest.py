"""The manifest of the files that foldwise wrote."""

from pathlib import Path

import pytest

from foldwise import paths
from foldwise.errors import InputError
from foldwise.execution.manifest import Manifest, clean_results, record_directory_contents, record_outputs
from foldwise.utils.files import write_bytes

LEADERBOARD = Path("results/leaderboard.csv")
MODEL_FILE = Path("results/model/MLmodel")
USER_FILE = Path("results/model/card.md")


def write_model_with_user_file():
    record_outputs([paths.MODEL_DIRECTORY])
    write_bytes(MODEL_FILE, b"model")
    record_directory_contents([paths.MODEL_DIRECTORY])
    write_bytes(USER_FILE, b"user content")


def test_directory_of_an_unfinished_job_is_owned_as_a_whole():
    record_outputs([paths.MODEL_DIRECTORY])
    write_bytes(MODEL_FILE, b"model")
    assert Manifest().files == {MODEL_FILE}


def test_file_added_to_a_directory_after_its_job_is_not_owned():
    write_model_with_user_file()
    assert Manifest().files == {MODEL_FILE}


@pytest.mark.parametrize(
    "path", ["results/.part.final.json", "results/model/code/__pycache__/a.pyc", "results/logs/jobs.csv"]
)
def test_temporary_files_and_run_logs_are_owned_without_a_record(path):
    assert Manifest().is_owned(Path(path))


def test_project_of_format_1_is_recognised_by_patterns():
    owned_files = {LEADERBOARD, MODEL_FILE, Path("results/work/dataset.pkl"), Path("results/cells/a/b/c/metrics.json")}
    for path in [*owned_files, Path("results/notes.txt")]:
        write_bytes(path, b"")
    assert Manifest().files == owned_files


def test_compaction_drops_deleted_files():
    record_outputs([LEADERBOARD, Path("results/final.json")])
    write_bytes(LEADERBOARD, b"")
    Manifest().compact_file()
    assert paths.MANIFEST_FILE.read_text() == "results/leaderboard.csv\n"


def test_unowned_file_in_an_output_is_not_replaceable():
    write_model_with_user_file()
    with pytest.raises(InputError, match=r"'results/model/card\.md', which foldwise did not write"):
        Manifest().check_outputs_are_replaceable(data_files=[])


def test_data_file_in_the_results_directory_is_refused():
    with pytest.raises(InputError, match="The data is in results/"):
        Manifest().check_outputs_are_replaceable(data_files=[Path("results/data.csv")])


def test_archive_moves_only_owned_files():
    write_model_with_user_file()
    Manifest().archive_files(paths.MODEL_DIRECTORY)
    assert list(paths.MODEL_DIRECTORY.iterdir()) == [USER_FILE]
    assert Manifest().is_owned(Path("results/outdated/model/MLmodel"))


def test_archive_replaces_an_earlier_copy():
    for content in (b"first", b"second"):
        record_outputs([LEADERBOARD])
        write_bytes(LEADERBOARD, content)
        Manifest().archive_files(LEADERBOARD)
    assert Path("results/outdated/leaderboard.csv").read_bytes() == b"second"


def test_clean_deletes_owned_files_and_their_empty_directories():
    write_model_with_user_file()
    pipeline_file = Path("results/cells/a/b/c/metrics.json")
    record_outputs([pipeline_file])
    write_bytes(pipeline_file, b"")
    assert clean_results() == [USER_FILE]
    assert sorted(paths.RESULTS_DIRECTORY.rglob("*")) == [paths.MODEL_DIRECTORY, USER_FILE]


def test_clean_deletes_the_partial_model_of_a_killed_run():
    partial_directory = paths.RESULTS_DIRECTORY / ".part.model"
    (partial_directory / "new/data").mkdir(parents=True)
    (partial_directory / "new/MLmodel").touch()
    clean_results()
    assert not partial_directory.exists()
