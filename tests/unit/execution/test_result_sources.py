import os
import shutil
import warnings
from pathlib import Path

import pytest
from typer.testing import CliRunner

from foldwise import Study, paths
from foldwise.cli.app import app
from foldwise.cli.model_commands import open_model_directory
from foldwise.errors import OutdatedResultWarning
from foldwise.execution import result_sources
from foldwise.execution.result_sources import (
    TRACKED_RESULTS,
    DataFileState,
    SourceState,
    describe_changed_sources,
    hash_config_files,
    record_result_sources,
)
from foldwise.utils.files import write_bytes

TRAIN_FILE = Path("train.csv")
PARTITION_FILE = Path("orders/part-0.parquet")
CONFIG_FILE = Path("config.yaml")
LEADERBOARD_FILE = paths.RESULTS_DIRECTORY / "leaderboard.csv"


def record_sources(stale_results=()):
    sources = SourceState(
        data_files={str(path): DataFileState.from_path(path) for path in (TRAIN_FILE, PARTITION_FILE.parent)},
        config_hashes=hash_config_files([CONFIG_FILE.absolute()]),
    )
    record_result_sources(sources, lambda path: path in stale_results)


def get_warning(result_path=paths.MODEL_DIRECTORY):
    return describe_changed_sources(Path.cwd(), result_path)


@pytest.fixture(autouse=True)
def recorded_project(project_directory):
    TRAIN_FILE.write_text("x,y\n1,a\n")
    write_bytes(PARTITION_FILE, b"rows")
    CONFIG_FILE.write_text("target: y\nseed: 1\n")
    for path in TRACKED_RESULTS:
        write_bytes(path, b"{}")
    LEADERBOARD_FILE.write_text("feature_set,imputer,resampler,model\nall,mean,none,logistic\n")
    record_sources()


@pytest.mark.parametrize(
    ("path", "content", "expected_name"),
    [
        (TRAIN_FILE, "x,y\n1,a\n2,b\n", "train.csv"),
        (PARTITION_FILE, "other rows", "orders"),
        (PARTITION_FILE.with_stem("part-1"), "rows", "orders"),
        (CONFIG_FILE, "target: y\nseed: 2\n", "config.yaml"),
        (CONFIG_FILE, "target: [", "config.yaml"),
    ],
)
def test_warning_names_the_changed_file(path, content, expected_name):
    path.write_text(content)
    assert f"outdated: {expected_name} changed" in get_warning()


def test_edit_with_the_same_size_and_modification_time_is_detected():
    stat = TRAIN_FILE.stat()
    while TRAIN_FILE.stat().st_ctime_ns == stat.st_ctime_ns:  # The file system's clock is coarse.
        TRAIN_FILE.write_text("x,y\n2,b\n")
    os.utime(TRAIN_FILE, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert "train.csv" in get_warning()


def test_unchanged_data_is_not_read(monkeypatch):
    monkeypatch.delattr(result_sources, "hash_file")
    assert get_warning() is None


def test_touched_file_gives_no_warning():
    os.utime(TRAIN_FILE, (0, 0))
    assert get_warning() is None


@pytest.mark.parametrize("path", [TRAIN_FILE, CONFIG_FILE])
def test_missing_file_gives_no_warning(path):
    path.unlink()
    assert get_warning() is None


def test_comments_order_and_ignored_keys_give_no_warning():
    CONFIG_FILE.write_text("# comment\nseed: 1\ntarget: 'y'\nnote: text\npredict: new.csv\n")
    assert get_warning() is None


def test_copy_is_compared_with_its_own_files(project_directory, tmp_path_factory):
    copy_directory = shutil.copytree(project_directory, tmp_path_factory.mktemp("copy") / "project")
    TRAIN_FILE.write_text("edited")
    CONFIG_FILE.write_text("seed: 2")
    assert describe_changed_sources(copy_directory, paths.MODEL_DIRECTORY) is None


def test_project_without_a_record_gives_no_warning():
    paths.RESULT_SOURCES_FILE.unlink()
    TRAIN_FILE.write_text("edited")
    assert get_warning() is None


def test_partial_run_clears_the_warning_of_current_results_only():
    TRAIN_FILE.write_text("edited")
    record_sources(stale_results=[paths.MODEL_DIRECTORY])
    assert get_warning(LEADERBOARD_FILE) is None
    assert "train.csv" in get_warning(paths.MODEL_DIRECTORY)


@pytest.mark.parametrize("attribute", ["verdict", "leaderboard", "model", "held_out", "X"])
def test_study_warns_before_it_reads_an_outdated_result(attribute):
    TRAIN_FILE.write_text("edited")
    with (
        warnings.catch_warnings(action="error", category=OutdatedResultWarning),
        pytest.raises(OutdatedResultWarning, match=r"train\.csv"),
    ):
        getattr(Study(), attribute)


def test_study_shows_a_warning_once():
    TRAIN_FILE.write_text("edited")
    study = Study()
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert study.verdict == {}
        assert len(study.leaderboard) == 1
    assert [warning.category for warning in caught] == [OutdatedResultWarning]


@pytest.mark.parametrize(("model", "is_warning_expected"), [(None, True), ("results/model", False)])
def test_only_the_default_model_gives_a_warning(capsys, model, is_warning_expected):
    TRAIN_FILE.write_text("edited")
    with open_model_directory(model) as model_directory:
        assert model_directory == paths.MODEL_DIRECTORY
    assert ("train.csv" in capsys.readouterr().err) == is_warning_expected


@pytest.mark.parametrize(
    ("arguments", "is_warning_expected"),
    [
        (["predict", "new.csv", "-o", "out.csv"], True),
        (["evaluate", "new.csv", "-o", "out"], True),
        (["predict", "new.csv", "-o", "out.csv", "--model", "@champion"], False),
        (["promote"], True),
        (["promote", "current"], True),
        (["promote", "1"], False),
    ],
)
def test_commands_warn_before_they_open_an_outdated_model(arguments, is_warning_expected):
    TRAIN_FILE.write_text("edited")
    assert ("Warning: The results are outdated" in CliRunner().invoke(app, arguments).stderr) == is_warning_expected
