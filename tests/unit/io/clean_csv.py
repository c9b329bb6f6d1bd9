"""A small CSV file, and the dataset that every variant of it must produce."""

import numpy as np
from numpy.testing import assert_array_equal

from tests.support.datasets import build_dataset_from_file, get_feature_values

CLEAN_CSV = """id,größe,income,member,town,y
007,1.5,1200,yes,Zürich,a
008,,25000.5,no,None,b
009,2.25,300,yes,,a
010,3,,no,Bern,b
"""


def load_dataset(path, **file_options):
    return build_dataset_from_file(path, file_options, id="id")


def assert_matches_clean_csv(dataset):
    features = dataset.labelled.features
    assert dataset.labelled.ids.tolist() == ["007", "008", "009", "010"]
    assert list(features) == ["größe", "income", "member", "town"]
    assert_array_equal(features["größe"], [1.5, np.nan, 2.25, 3])
    assert_array_equal(features["income"], [1200, 25000.5, 300, np.nan])
    assert features["member"].str.lower().tolist() == ["yes", "no", "yes", "no"]
    assert features["member"].nunique() == 2
    assert get_feature_values(dataset, "town") == ["Zürich", "None", None, "Bern"]
    assert dataset.preprocessor.classes_ == ["a", "b"]
    assert dataset.y.tolist() == [0, 1, 0, 1]
