import copy

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.model_selection.preprocessing import add_split_columns, mask_columns, preprocess_splits
from tests.support.datasets import build_dataset_from_tables, make_noise_table
from tests.support.tables import make_classification_table
from tests.support.training import make_component, make_splitter, preprocess_fold


def test_test_rows_are_imputed_with_the_training_mean(training_data, preprocessed_folds):
    fold = preprocessed_folds[0]
    training_values = training_data.get_features()["a"].iloc[training_data.folds.splits[0].train_indices]
    imputed_values = fold.X_test["a"].to_numpy()[fold.test_missing_mask["a"]]
    assert len(imputed_values) > 0
    np.testing.assert_allclose(imputed_values, training_values.mean())


def test_feature_with_a_reserved_name_is_refused(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_noise_table(100).assign(**{"(weight)": np.arange(100) % 7}))
    with pytest.raises(InputError, match=r"'\(weight\)' is reserved"):
        preprocess_fold(dataset)


def test_inner_folds_keep_duplicate_rows_together(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, pd.concat([make_noise_table(100)] * 2))
    _, fold = preprocess_fold(dataset, inner_fold_count=3)
    assert len(fold.inner_folds) == 3
    for inner_fold, *_ in fold.inner_folds:
        assert inner_fold.X_train.merge(inner_fold.X_test).empty


def test_fingerprint_depends_on_the_values_of_the_missing_mask(preprocessed_folds):
    """An imputer may produce the values of a deterministic rule, but the beeswarm plots mark different values."""
    fold = preprocessed_folds[0]
    equal_fold = copy.replace(fold, test_missing_mask=fold.test_missing_mask.copy())
    different_fold = copy.replace(fold, test_missing_mask=fold.test_missing_mask.assign(a=False))
    assert equal_fold.compute_fingerprint() == fold.compute_fingerprint()
    assert different_fold.compute_fingerprint() != fold.compute_fingerprint()


def test_fingerprint_is_equal_for_two_imputers_without_missing_values(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_classification_table(60, missing_rate=0), id="id")
    _, mean_fold = preprocess_fold(dataset, "mean")
    _, median_fold = preprocess_fold(dataset, "median")
    assert mean_fold.compute_fingerprint() == median_fold.compute_fingerprint()


def test_mask_columns_includes_the_unfilled_copy():
    table = pd.DataFrame({"a": [1.0], "b": [2.0], "(unfilled) a": [1.0]})
    assert mask_columns(table, ["a"]).isna().iloc[0].tolist() == [True, False, True]


def test_split_columns_are_added_only_if_the_splitter_has_them():
    splitter = make_splitter(np.array([0, 1]), groups=np.array([4, 5]))
    features = add_split_columns(pd.DataFrame({"a": [1, 2]}), splitter)
    assert features.to_dict("list") == {"a": [1, 2], "(group)": [4, 5]}


@pytest.mark.parametrize(("imputer", "expected"), [("mean", False), ("knn", True)])
def test_fold_records_whether_the_imputer_stores_rows(training_data, imputer, expected):
    fold_preprocessor = training_data.make_fold_preprocessor(
        make_component("all"), make_component(imputer), many_levels="target", seed=0
    )
    [fold] = preprocess_splits(fold_preprocessor, training_data.folds.splits[:1], inner_fold_count=0)
    assert fold.imputer_stores_rows is expected
