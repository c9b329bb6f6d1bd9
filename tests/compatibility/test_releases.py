"""The projects, MLflow stores and models that earlier releases wrote, under Python 3.12, open and predict the same."""

import io
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

import foldwise
from foldwise.errors import InputError
from tests.support.projects import Project, get_closing_text
from tests.support.releases import RELEASE_COMMITS, copy_project_skeleton, install_release
from tests.support.tables import assert_same_predictions, make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow

GRID = {"imputers": ["knn", "iterative"], "resamplers": ["smote"], "models": ["logistic", "lightgbm", "extra_trees"]}
PIPELINE_COUNT = 6
LOAD_VERSION_1 = """
import mlflow, pandas as pd
{preamble}
mlflow.set_tracking_uri("sqlite:///results/mlflow.db")
rows = pd.read_csv("new.csv", dtype=str, keep_default_na=False)
print(mlflow.pyfunc.load_model("models:/foldwise/1").predict(rows).to_csv(index=False))
"""


@pytest.fixture(scope="module", params=RELEASE_COMMITS, ids="format {}".format)
def release(request, tmp_path_factory):
    return install_release(request.param, tmp_path_factory)


@pytest.fixture(scope="module")
def original_project(release, tmp_path_factory):
    table = make_classification_table(260, ["p", "q", "r"])
    project = Project.create(tmp_path_factory.mktemp("original"), table.head(220), predict="new.csv", **GRID)
    table.tail(40).drop(columns="y").to_csv(project.directory / "new.csv", index=False)
    copy_project_skeleton(release, project.directory)
    project.run_command(release.bin_directory / "snakemake", "--cores", 8)
    assert project.read_json("final.json")["format"] == release.format_version
    assert "python_version: 3.12" in (project.results / "model/MLmodel").read_text()
    return project


@pytest.fixture
def old_project(original_project, tmp_path):
    shutil.copytree(original_project.directory, tmp_path / "old")
    return Project(tmp_path / "old")


@pytest.fixture
def expected(original_project):
    return read_csv_as_text(original_project.results / "predictions.csv")


def test_predict_command_gives_the_stored_predictions(old_project):
    old_project.run_command("foldwise", "predict", "new.csv", "-o", "out.csv")
    assert (old_project.directory / "out.csv").read_bytes() == (old_project.results / "predictions.csv").read_bytes()


def test_study_model_gives_the_stored_predictions(old_project, expected):
    model = foldwise.Study(old_project.directory).model
    rows = read_csv_as_text(old_project.directory / "new.csv")
    actual = pd.DataFrame(model.predict_proba(rows), columns=model.classes_).add_prefix("p_")
    assert_same_predictions(actual.assign(y=model.predict(rows)), expected)


def test_study_shows_the_leaderboard(old_project):
    study = foldwise.Study(old_project.directory)
    assert len(study.leaderboard) == PIPELINE_COUNT
    assert "knn/smote/logistic" in repr(study)


def test_study_reproduces_the_out_of_fold_predictions(old_project, release):
    study = foldwise.Study(old_project.directory)
    if release.format_version == 1:  # which had no Python API
        with pytest.raises(InputError, match="snakemake --cores 8"):
            study.pipeline("knn/smote/logistic")
        return
    assert len(study.held_out) == 220
    assert study.classes == ["p", "q", "r"]
    pipeline = study.pipeline("knn/smote/logistic")
    actual = cross_val_predict(pipeline, study.X, study.y, cv=study.splits, method="predict_proba")
    stored = pd.read_parquet(old_project.results / "cells/knn/smote/logistic/held_out.parquet")
    np.testing.assert_allclose(actual, stored.set_index("id").loc[study.X.index].filter(like="p_"), atol=1e-6)


def test_later_commands_work_or_name_the_format(old_project, release):
    strict = ["foldwise", "predict", "new.csv", "-o", "out.csv", "--strict"]
    evaluate = ["foldwise", "evaluate", "train.csv", "-o", "evaluation"]
    if release.format_version == 1:
        assert "--strict" in old_project.run_command(*strict, expect_success=False).stderr
        assert "foldwise evaluate" in old_project.run_command(*evaluate, expect_success=False).stderr
        return
    old_project.run_command(*strict)
    old_project.run_command("foldwise", "promote")
    assert "On 220 labelled row(s)" in old_project.run_command(*evaluate, "--model", "@champion").stdout
    assert len(old_project.search_runs("evaluation")) == 1
    assert "version 1" in old_project.run_command("foldwise", "history").stdout


def test_an_earlier_run_is_restored_with_its_config_and_versions(old_project, release, tmp_path):
    if release.format_version == 1:
        pytest.skip("format 1 has no summary run")
    restored = Project(tmp_path / "restored")
    output = old_project.run_command("foldwise", "history", "@current", "-o", restored.directory).stdout
    assert "which is unchanged" in output
    assert "other versions than are installed" in output
    assert (restored.directory / ".python-version").read_text() == "3.12\n"
    assert f"in {PIPELINE_COUNT} of {PIPELINE_COUNT} pipelines" in restored.run_command("foldwise", "plan").stdout


def test_rerun_keeps_the_earlier_runs_and_model_versions(old_project, release, expected):
    earlier_run_ids = {run.info.run_id for run in old_project.search_runs()}
    earlier_estimate = old_project.read_json("final.json")["estimate"]["score"]
    annotated_run_id = min(earlier_run_ids)
    old_project.create_mlflow_client().set_tag(annotated_run_id, "mlflow.note.content", "my note")

    output = old_project.run_snakemake().stderr

    assert_compared_with_the_earlier_run(old_project, output, earlier_estimate)
    tags = {run.info.run_id: run.data.tags for run in old_project.search_runs()}
    assert len(tags) == 2 * PIPELINE_COUNT
    assert {tags[run_id]["foldwise.status"] for run_id in earlier_run_ids} == {"superseded"}
    assert tags[annotated_run_id]["mlflow.note.content"] == "my note"
    assert old_project.read_json("final.json")["format"] == foldwise.FORMAT_VERSION
    assert int(old_project.create_mlflow_client().get_model_version_by_alias("foldwise", "current").version) == 2
    for preamble in ("", "import foldwise"):  # as in a notebook that has used the installed version
        output = old_project.run_command(sys.executable, "-c", LOAD_VERSION_1.format(preamble=preamble)).stdout
        assert_same_predictions(read_csv_as_text(io.StringIO(output)), expected)

    assert_comparable_with_version_1(old_project, release)


def assert_compared_with_the_earlier_run(project, output, earlier_estimate):
    assert "has no stored predictions" in get_closing_text(output)
    assert len(project.run_command("foldwise", "history").stdout.splitlines()) == 2
    project.run_command("foldwise", "diff")
    diff = project.read_json("diff/diff.json")
    estimate = project.read_json("final.json")["estimate"]["score"]
    assert (diff["final"]["outcome"], diff["final"]["low"]) == ("unknown", None)
    assert diff["final"]["difference"] == pytest.approx(estimate - earlier_estimate)
    assert "foldwise" in [change["name"] for change in diff["changes"]["code"]]
    assert diff["changes"]["data"] == diff["added_pipelines"] == diff["removed_pipelines"] == []


def assert_comparable_with_version_1(project, release):
    later_rows = make_classification_table(100, ["p", "q", "r"], seed=1)
    later_rows = later_rows.assign(id="later-" + later_rows["id"])
    training_rows = read_csv_as_text(project.directory / "train.csv").head(10)
    pd.concat([training_rows, later_rows]).to_csv(project.directory / "later.csv", index=False)
    project.run_command("foldwise", "predict", "later.csv", "-o", "first.csv", "--model", "@1")
    y_pred = read_csv_as_text(project.directory / "first.csv")["y"][10:]
    expected_score = f1_score(later_rows["y"], y_pred, average="macro")

    project.run_command("foldwise", "evaluate", "later.csv", "--against", "@1", "-o", "results/forward")
    comparison = project.read_json("forward/metrics.json")["comparison"]
    assert comparison["score_a"] == pytest.approx(expected_score)
    assert comparison["training_row_count"] == 10
    if release.format_version > 1:
        project.run_command("foldwise", "evaluate", "later.csv", "--model=@1", "--against=@2", "-o", "results/reverse")
        assert project.read_json("reverse/metrics.json")["comparison"]["score_b"] == pytest.approx(expected_score)
        assert "Compared with version 2" in (project.results / "reverse/report.html").read_text(encoding="utf-8")
    project.run_command("foldwise", "promote", "1")
    assert " on later.csv, the result of version " in project.run_command("foldwise", "promote").stdout


def test_model_of_format_1_from_the_repository_predicts_the_same(tmp_path_factory, project):
    """Its pickle and predictions were written once, so this also notices a library that changes its results."""
    model_directory = project.directory / "stored"
    shutil.copytree(Path(__file__).with_name("format_1_model"), model_directory)
    shutil.copytree(install_release(1, tmp_path_factory).directory / "src", model_directory / "code")
    project.run_command("foldwise", "predict", "stored/rows.csv", "-o", "out.csv", "--model", model_directory)
    expected = read_csv_as_text(model_directory / "predictions.csv")
    assert_same_predictions(read_csv_as_text(project.directory / "out.csv"), expected)
