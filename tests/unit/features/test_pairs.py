"""Arithmetic combinations of two features."""

import numpy as np
import pytest

from foldwise.features.pairs import FeaturePair, search_pairs
from foldwise.features.screening import create_screening_classifier
from foldwise.tasks.registry import get_task


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (FeaturePair(0, "/", 1), [2, np.nan]),
        (FeaturePair(0, "−", 1), [3, 1]),
        (FeaturePair(0, "×", 1), [18, 0]),
        (FeaturePair(0, "/", 1, use_log=True), [np.log(2), np.nan]),
    ],
)
def test_pair_values(pair, expected):
    np.testing.assert_allclose(pair.compute_values(np.array([[6.0, 3], [1, 0]])), expected)


def test_search_finds_difference_that_determines_numeric_target():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(500, 1)) * 10 + rng.normal(size=(500, 3))
    modeling = get_task("regression").modeling
    y = modeling.encode_for_screening(matrix[:, 0] - matrix[:, 2])
    (pair,) = search_pairs(matrix, y, [0, 1, 2], modeling=modeling, max_pairs=1, max_features=3, random_state=0)
    assert pair.operator == "−"
    assert {pair.left_index, pair.right_index} == {0, 2}


@pytest.mark.parametrize("seed", range(3))
def test_search_finds_columns_that_are_more_often_equal_in_one_class(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(1500) < 0.1).astype(int)
    matrix = rng.lognormal(size=(1500, 6))
    is_equal = rng.random(1500) < np.where(y, 0.59, 0.14)
    matrix[is_equal, 4] = matrix[is_equal, 1]
    modeling = get_task("classification").modeling
    (pair,) = search_pairs(matrix, y, range(6), modeling=modeling, max_pairs=1, max_features=6, random_state=0)
    assert pair.operator in ("/", "−")
    assert {pair.left_index, pair.right_index} == {1, 4}


def test_search_among_many_classes_fits_boosters_of_ten_classes(monkeypatch):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(1000, 1)) * 10 + rng.normal(size=(1000, 3))
    y = np.where(matrix[:, 0] - matrix[:, 2] > 0.5, 30, rng.integers(30, size=1000))
    modeling = get_task("classification").modeling
    boosters = []

    def record_booster(**hyperparameters):
        boosters.append(create_screening_classifier(**hyperparameters))
        return boosters[-1]

    monkeypatch.setattr(modeling, "create_screening_model", record_booster)
    (pair,) = search_pairs(matrix, y, [0, 1, 2], modeling=modeling, max_pairs=1, max_features=3, random_state=0)
    assert {pair.left_index, pair.right_index} == {0, 2}
    assert {booster.n_classes_ for booster in boosters} == {10}
