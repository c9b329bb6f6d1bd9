"""The order of the pipelines under a time budget."""

from foldwise.config.schema import load_config
from foldwise.execution.budget.order import order_pipelines
from foldwise.pipeline.grid import Grid


def order_grid(**config):
    return order_pipelines(Grid(load_config({"train": "train.csv", "target": "y"} | config)).pipelines.values())


def test_each_model_comes_first_then_each_component_then_the_boosters_grid():
    names = order_grid(imputers=["knn", "mean"], resamplers=["smote", "none"], models=["mlp", "lightgbm", "logistic"])
    assert names[:6] == [
        "mean/none/logistic",
        "mean/none/lightgbm",
        "mean/none/mlp",
        "knn/none/lightgbm",
        "mean/smote/lightgbm",
        "knn/smote/lightgbm",
    ]
    assert [name.split("/")[-1] for name in names[6:]] == ["logistic"] * 3 + ["mlp"] * 3


def test_tuned_model_follows_an_untuned_one():
    tune = {"models": ["logistic"]}
    names = order_grid(imputers=["mean"], resamplers=["none"], models=["logistic", "xgboost"], tune=tune)
    assert names == ["mean/none/xgboost", "mean/none/logistic"]
