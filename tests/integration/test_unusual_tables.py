"""Tables of unusual shapes and names run to the end."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.support.projects import Project
from tests.support.tables import make_classification_table, make_regression_table, read_csv_as_text

pytestmark = pytest.mark.slow

GRID = {"imputers": ["knn", "iterative"], "resamplers": ["smote"], "models": ["logistic", "xgboost"]}


def make_wide_table():
    values = np.random.default_rng(0).normal(size=(300, 300)).round(3)
    missing_mask = np.random.default_rng(1).random(values.shape) < 0.05
    return pd.DataFrame(values).add_prefix("x").mask(missing_mask).assign(y=values[:, 0] + values[:, 1] > 1)


def make_table_with_rare_and_missing_labels():
    table = make_classification_table()
    table.loc[[0, 1], "y"] = "rare"
    table.loc[2:31, "y"] = ""
    return table


CASES = [
    pytest.param(
        make_classification_table(700, range(20)).drop(columns=["colour", "member"]),
        {},
        0,
        id="twenty classes, only numeric columns",
    ),
    pytest.param(make_table_with_rare_and_missing_labels(), {}, 30, id="a class of two rows, unlabelled rows"),
    pytest.param(
        make_classification_table(400, missing_rate=0)[["id", "colour", "member", "y"]],
        {"metric": "log_loss"},
        0,
        id="only categories, no missing values",
    ),
    pytest.param(make_wide_table(), {"id": None, "final": "best"}, 0, id="300 columns on 300 rows"),
    pytest.param(
        make_classification_table().assign(person=np.arange(200) // 4),
        {
            "group_by": "person",
            "repeats": 2,
            "tune": {"trials": 2, "folds": 2},
            "final": "knn/smote/logistic",
            "metric": "roc_auc",
        },
        0,
        id="groups, a search and a named pipeline",
    ),
    pytest.param(
        make_classification_table().assign(day=pd.date_range("2024-01-01", periods=200).strftime("%d %b %Y")),
        {"time_by": "day", "holdout": 0.2, "imputers": ["native"], "resamplers": ["none"], "decisions": False},
        0,
        id="time order, one pipeline",
    ),
]


@pytest.mark.parametrize(("table", "config", "prediction_count"), CASES)
def test_unusual_table_gives_a_sound_result(tmp_path, table, config, prediction_count):
    project = Project.create(tmp_path, table, **GRID | config)
    output = project.run_snakemake("report", "predict").stderr
    leaderboard = project.read_leaderboard()
    assert (leaderboard["status"] == "ok").all()
    assert "Failed" not in output
    assert leaderboard["roc_auc"].max() > 0.65
    assert len(read_csv_as_text(project.results / "predictions.csv")) == prediction_count
    assert np.isfinite(list(project.read_json("final.json")["estimate"].values())).all()


@pytest.mark.parametrize(
    ("make_table", "target", "task", "output_columns"),
    [
        (make_regression_table, "high", "regression", ["low", "high_"]),
        (make_classification_table, "p_yes", "classification", ["p_no", "p_yes_"]),
    ],
)
def test_columns_may_have_names_that_pandas_and_the_predictions_use(tmp_path, make_table, target, task, output_columns):
    table = make_table().rename(columns={"a": "self", "b": "index", "member": "fold", "y": target})
    config = {"imputers": ["mean"], "resamplers": ["none"], "models": ["logistic"], "subgroups": ["self", "fold"]}
    project = Project.create(tmp_path, table, target=target, task=task, **config)
    assert "Failed" not in project.run_snakemake("all", "stress").stderr
    project.run_command("foldwise", "evaluate", "train.csv", "-o", "later")
    for _ in range(2):  # the second call replaces the first one's file
        project.run_command("foldwise", "predict", "train.csv", "-o", "out.parquet")
    predictions = pd.read_parquet(tmp_path / "out.parquet")
    assert list(predictions) == ["id", target, *output_columns]
    assert predictions[target].tolist() == foldwise.Study(tmp_path).model.predict(table).tolist()
