"""The public data sets, read in place from the directory that FOLDWISE_DATA names."""

import pytest

from foldwise.project import create_example_project
from tests.support.projects import Project
from tests.support.tables import read_csv_as_text

pytestmark = pytest.mark.slow

DATA_SETS = [
    ("hmeq/hmeq.csv", ["--target", "BAD"], 5960, [], 0.8),
    ("bank/bank-additional.csv", ["--target", "y", "--missing", "unknown", "--drop", "duration"], 4119, [], 0.65),
    ("thyroid/hypothyroid.csv", ["--target", "Class"], 3772, [], 0.65),
    ("adult/adult.csv", ["--target", "Salary"], 32561, [], 0.8),
    ("titanic/titanic3.csv", ["--target", "survived"], 1309, ["boat", "body"], 0.9),
]


@pytest.mark.parametrize(("file", "options", "row_count", "leaking_columns", "min_score"), DATA_SETS)
def test_raw_file_runs_with_options_alone(
    public_data_directory, tmp_path, file, options, row_count, leaking_columns, min_score
):
    project = Project(tmp_path)
    project.run_command("foldwise", "init", ".", "--data", public_data_directory / file, *options)
    grid = ["imputers=[mean]", "resamplers=[none]", "models=[lightgbm]"]
    output = project.run_snakemake("report", "--config", *grid).stderr
    summary = project.read_json("data.json")
    assert summary["labelled"] == row_count
    assert list(summary["leaks"]) == leaking_columns
    assert all(f"{name!r} may leak the target" in output for name in leaking_columns)
    assert summary["doubts"] == []
    assert not any("groups the folds" in column["left_out"] for column in summary["columns"])
    if leaking_columns:
        leakage_free_estimate = project.read_json("verdict.json")["other_scores"]["without"]
        assert leakage_free_estimate["columns"] == leaking_columns
        assert 0.75 < leakage_free_estimate["score"] < 0.85
    assert project.read_json("final.json")["estimate"]["score"] > min_score


def test_duration_of_a_sales_call_raises_a_leakage_warning(public_data_directory, tmp_path):
    project = Project(tmp_path)
    data_path = public_data_directory / "bank/bank-additional.csv"
    project.run_command("foldwise", "init", ".", "--data", data_path, "--target", "y")
    project.run_snakemake("predict", "--config", "imputers=[mean]", "resamplers=[none]", "models=[logistic]")
    [warning] = project.read_json("verdict.json")["doubts"]
    assert "depends on 'duration'" in warning
    assert "Is it known before the outcome?" in warning


def test_competition_files_give_a_submission(public_data_directory, tmp_path):
    create_example_project(tmp_path)
    project = Project(tmp_path)
    grid = ["imputers=[mean,native]", "resamplers=[none]", "models=[logistic,xgboost]"]
    project.run_snakemake("predict", "--config", f"data_dir={public_data_directory / 'telco'}", *grid)
    summary = project.read_json("data.json")
    assert list(summary["classes"].values()) == [3118, 490, 177, 201, 124, 116]
    assert summary["generated"] is False
    assert all(rule["filled"] > 0 for rule in summary["fills"])
    assert all(rule["disagrees"] == 0 for rule in summary["fills"])
    submission = read_csv_as_text(project.results / "submission.csv")
    test_ids = read_csv_as_text(public_data_directory / "telco/Test_IDs.csv")
    assert submission["Customer ID"].equals(test_ids["Customer ID"])
    assert set(submission["Churn Category"]) == set("012345")
    assert project.read_json("final.json")["estimate"]["score"] > 0.34
