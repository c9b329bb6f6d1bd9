from foldwise.model_selection.search import search_hyperparameters
from foldwise.pipeline.grid import SearchSpec
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_component, make_trainer, preprocess_fold


def test_search_replaces_a_bad_value_with_one_from_the_configured_range(tmp_path):
    table = make_classification_table(300, ["p", "q", "r"]).assign(town=[f"t{index % 50}" for index in range(300)])
    _, fold = preprocess_fold(build_dataset_from_tables(tmp_path, table, id="id"), inner_fold_count=2)
    space = {"min_child_samples": {"low": 5, "high": 20}, "num_leaves": [4]}
    search = SearchSpec(trials=4, folds=2, metric="macro_f1", space=space)
    _, result = make_trainer({"method": "lightgbm", "min_child_samples": 500}, "smote", search).fit_and_predict(fold)
    assert 5 <= result.best_params["min_child_samples"] <= 20
    assert result.best_params["num_leaves"] == 4


def test_configured_parameters_win_a_tie(dataset):
    _, fold = preprocess_fold(dataset, inner_fold_count=2)
    search = SearchSpec(trials=1, folds=2, metric="log_loss", space={"C": [0.1]})
    assert search_hyperparameters(make_component("none"), make_component("logistic"), search, fold) == {}
