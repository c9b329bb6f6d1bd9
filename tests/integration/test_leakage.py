"""Nothing that is fitted for a fold may depend on its test labels or on its other test rows."""

import copy

import numpy as np
import pandas as pd
import pytest

from foldwise.pipeline.grid import SearchSpec
from foldwise.pipeline.registry import IMPUTERS, RESAMPLERS
from tests.support.datasets import build_dataset_from_tables
from tests.support.panels import (
    PANEL_CONFIG,
    PANEL_IMPUTERS,
    PANEL_KEYS,
    add_panel_columns,
    add_panel_keys,
    make_patient_table,
)
from tests.support.projects import Project
from tests.support.tables import make_classification_table, make_regression_table
from tests.support.training import CLASSIFICATION_RESAMPLERS, make_dataset_folds, make_trainer, preprocess_fold

pytestmark = pytest.mark.slow

UNCHANGED_ROW_COUNT = 40
SLOW_IMPUTERS = ("mice", "missforest", "complete_case", "auto", "boosted")
SELECT_TWO = {"method": "select", "k": 2}


def add_town_column(table, town_count):
    """Add a categorical column of high cardinality, which is target-encoded."""
    return table.assign(town=[f"t{index % town_count}" for index in range(len(table))])


def shuffle_target(table):
    return table.assign(y=np.random.default_rng(1).permutation(table["y"]))


def list_imputer_resampler_pairs():
    pairs = []
    for imputer in IMPUTERS:
        resamplers = CLASSIFICATION_RESAMPLERS
        if imputer in (*SLOW_IMPUTERS, *PANEL_IMPUTERS):
            resamplers = ["none", "class_weight", "smote"]
        if imputer == "native":
            resamplers = [name for name in resamplers if RESAMPLERS[name].accepts_missing]
        pairs += [(imputer, resampler) for resampler in resamplers]
    return pairs


@pytest.fixture(scope="module")
def classification_dataset(tmp_path_factory):
    table = add_town_column(make_classification_table(360, ["p", "q", "r"], missing_rate=0.12), 50)
    return build_dataset_from_tables(tmp_path_factory.mktemp("data"), add_panel_columns(table), id="id", **PANEL_CONFIG)


@pytest.fixture(scope="module")
def regression_dataset(tmp_path_factory):
    table = add_town_column(make_regression_table(360, missing_rate=0.12), 50)
    return build_dataset_from_tables(
        tmp_path_factory.mktemp("data"), add_panel_columns(table), id="id", task="regression", **PANEL_CONFIG
    )


def predict_split(dataset, split, imputer="mean", resampler="none", search=None, feature_set="all"):
    model = "lightgbm" if imputer == "native" else "logistic"
    inner_fold_count = search.folds if search else 0
    _, fold = preprocess_fold(dataset, add_panel_keys(imputer), split, inner_fold_count, feature_set)
    _, result = make_trainer(model, resampler, search).fit_and_predict(fold)
    return result.y_score


def assert_no_leakage(dataset, **pipeline_options):
    """Change the test labels and the later test rows, and compare the predictions for the first test rows."""
    split = make_dataset_folds(dataset).splits[0]
    changed_dataset = copy.deepcopy(dataset)
    changed_dataset.y[split.test_indices] = dataset.y[split.test_indices][::-1]
    changed_dataset.labelled.features.loc[split.test_indices[UNCHANGED_ROW_COUNT:], "a"] = 1000.0
    assert (changed_dataset.y != dataset.y).any()

    expected = predict_split(dataset, split, **pipeline_options)
    actual = predict_split(changed_dataset, split, **pipeline_options)
    np.testing.assert_array_equal(actual[:UNCHANGED_ROW_COUNT], expected[:UNCHANGED_ROW_COUNT])
    assert (actual[UNCHANGED_ROW_COUNT:] != expected[UNCHANGED_ROW_COUNT:]).any()


@pytest.mark.parametrize(("imputer", "resampler"), list_imputer_resampler_pairs())
def test_classification_imputers_and_resamplers_do_not_leak(classification_dataset, imputer, resampler):
    assert_no_leakage(classification_dataset, imputer=imputer, resampler=resampler)


@pytest.mark.parametrize("feature_set", ["pairs", SELECT_TWO, {"method": "all", "drop": "b"}])
def test_classification_feature_sets_do_not_leak(classification_dataset, feature_set):
    assert_no_leakage(classification_dataset, feature_set=feature_set)


def test_classification_search_does_not_leak(classification_dataset):
    search = SearchSpec(trials=3, folds=2, metric="macro_f1")
    assert_no_leakage(classification_dataset, imputer="label_conditional", resampler="smote", search=search)


@pytest.mark.parametrize("resampler", ["none", "log_target"])
@pytest.mark.parametrize("imputer", IMPUTERS)
def test_regression_imputers_and_resamplers_do_not_leak(regression_dataset, imputer, resampler):
    assert_no_leakage(regression_dataset, imputer=imputer, resampler=resampler)


@pytest.mark.parametrize("feature_set", ["pairs", SELECT_TWO])
def test_regression_feature_sets_do_not_leak(regression_dataset, feature_set):
    assert_no_leakage(regression_dataset, feature_set=feature_set)


def test_regression_search_does_not_leak(regression_dataset):
    search = SearchSpec(trials=2, folds=2, metric="rmse", space={"alpha": [1, 9]})
    assert_no_leakage(regression_dataset, imputer="label_conditional", resampler="log_target", search=search)


@pytest.mark.parametrize("imputer", PANEL_IMPUTERS)
@pytest.mark.parametrize("scheme", [{"time_by": "day"}, {"group_by": "patient"}, {"group_by": False}], ids=str)
def test_later_test_rows_change_no_earlier_imputation(tmp_path, imputer, scheme):
    component = {"method": imputer, "group_by": "patient", "time_by": "day"}
    table = make_patient_table(day_count=12)
    dataset = build_dataset_from_tables(tmp_path, table, id="id", imputers=[component], **scheme)
    split = make_dataset_folds(dataset).splits[-1]
    days = dataset.labelled.raw_columns["(raw) day"].to_numpy()[split.test_indices]
    is_later = days > days.max() - 2
    changed_dataset = copy.deepcopy(dataset)
    changed_dataset.labelled.features.loc[split.test_indices[is_later], "dose"] += 20

    _, expected = preprocess_fold(dataset, component, split)
    _, actual = preprocess_fold(changed_dataset, component, split)
    assert expected.test_missing_mask["dose"][~is_later].any()
    pd.testing.assert_frame_equal(actual.X_test[~is_later], expected.X_test[~is_later], check_exact=True)


def test_workflow_predictions_for_a_fold_ignore_its_labels(tmp_path):
    table = make_classification_table(240, missing_rate=0.3).assign(day=np.arange(240) // 2)
    project = Project.create(tmp_path, table, time_by="day", imputers=["label_conditional"], resamplers=["smote"])

    def predict_last_fold(labels):
        table.assign(y=labels).to_csv(tmp_path / "train.csv", index=False)
        project.run_snakemake("leaderboard")
        predictions = pd.read_parquet(project.results / "cells/label_conditional/smote/logistic/held_out.parquet")
        return predictions.query("fold == 2")

    flipped_labels = table["y"].map({"yes": "no", "no": "yes"})
    expected = predict_last_fold(table["y"])
    actual = predict_last_fold(table["y"].where(table["day"] < 90, flipped_labels))
    assert len(expected) == 60
    assert (actual["label"] != expected["label"]).all()
    pd.testing.assert_frame_equal(actual.drop(columns="label"), expected.drop(columns="label"))


def test_shuffled_labels_score_at_chance_level(tmp_path):
    table = shuffle_target(add_town_column(make_classification_table(1200, missing_rate=0.25), 300))
    only_mean = {"only": {"imputers": ["mean"]}}
    unresampled_names = [name for name in IMPUTERS if name in ("auto", "boosted", *PANEL_IMPUTERS)]
    imputers = [name for name in IMPUTERS if name not in unresampled_names]
    for name in unresampled_names:
        keys = PANEL_KEYS if name in PANEL_IMPUTERS else {}
        imputers.append({"method": name, "only": {"resamplers": ["none"]}} | keys)
    project = Project.create(
        tmp_path,
        add_panel_columns(table),
        drop=PANEL_CONFIG["drop"],
        feature_sets=["all", {"method": "pairs"} | only_mean, SELECT_TWO | only_mean],
        imputers=imputers,
        resamplers=["none", "random_over", "smote"],
        models=["lightgbm"],
    )
    project.run_snakemake("results/final.json")
    leaderboard = project.read_leaderboard()
    assert len(leaderboard) == 41 + len(unresampled_names)
    assert leaderboard["roc_auc_plain"].between(0.44, 0.56).all()
    assert leaderboard["macro_f1"].max() < 0.55
    assert project.read_json("final.json")["estimate"]["low"] < 0.5


def test_shuffled_numeric_target_scores_no_better_than_the_baseline(tmp_path):
    table = shuffle_target(add_town_column(make_regression_table(900, missing_rate=0.25), 300))
    project = Project.create(
        tmp_path,
        table,
        task="regression",
        metric="r2",
        feature_sets=["all", "pairs"],
        imputers=["label_conditional", "native"],
        resamplers=["none", "log_target"],
        models=["lightgbm"],
    )
    project.run_snakemake("results/verdict.json")
    assert project.read_leaderboard()["r2"].max() < 0.02
    headline = project.read_json("verdict.json")["headline"]
    assert headline.startswith("No model is significantly better than the baseline")
