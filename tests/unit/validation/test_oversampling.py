"""The rows that an oversampler added before the table was saved are left out."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler

from tests.support.datasets import build_dataset_from_tables
from tests.support.structured_tables import make_independent_table

ORIGINAL = make_independent_table(800, intercept=-3)


def oversample_table(sampler):
    X, y = sampler.fit_resample(ORIGINAL.drop(columns="y"), ORIGINAL["y"])
    return X.assign(y=y).round(4)


@pytest.mark.parametrize("sampler_class", [SMOTE, ADASYN, RandomOverSampler])
def test_original_class_counts_are_restored(tmp_path, sampler_class):
    dataset = build_dataset_from_tables(tmp_path, oversample_table(sampler_class(random_state=0)))
    expected_counts = ORIGINAL["y"].value_counts()
    assert dataset.summary.class_counts["no"] == expected_counts["no"]
    assert dataset.summary.class_counts["yes"] == pytest.approx(expected_counts["yes"], rel=0.1)
    assert len(dataset.grouping.groups) == len(dataset.labelled.ids) == len(dataset.y)
    assert len(dataset.unlabelled.ids) == 0
    assert "appears to have been oversampled" in dataset.summary.validity_warnings[0]


def test_group_by_false_keeps_the_added_rows(tmp_path):
    table = oversample_table(SMOTE(random_state=0))
    assert len(build_dataset_from_tables(tmp_path, table, group_by=False).y) == len(table)


def test_copies_that_do_not_balance_the_classes_stay_with_a_warning(tmp_path):
    minority_rows = ORIGINAL[ORIGINAL["y"] == "yes"]
    table = pd.concat([ORIGINAL, *[minority_rows] * 3])
    dataset = build_dataset_from_tables(tmp_path, table)
    assert np.bincount(dataset.y).tolist() == table["y"].value_counts().sort_index().tolist()
    assert "as after oversampling" in dataset.summary.validity_warnings[0]
