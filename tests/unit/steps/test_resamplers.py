"""The samplers, and the contract that all resamplers share."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN

from foldwise.steps.resamplers import Adasyn, Smote
from tests.support.steps import SAMPLERS, apply_resampler, make_mixed_frame, make_resampler
from tests.support.training import CLASSIFICATION_RESAMPLERS


def make_edge_cases():
    """Return `X` and `y` by name of the case."""
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 3], [80, 25, 12])
    categorical = pd.DataFrame(rng.choice([*"abc"], (117, 3)), columns=[*"cde"]).astype("category")
    mixed = pd.DataFrame({"n": rng.integers(0, 50, 117) * 2, "c": categorical["c"]})
    return {
        "mixed": (mixed, y),
        "numeric": (pd.DataFrame(rng.normal(size=(117, 2)), columns=["m", "n"]), y),
        "categorical": (categorical, y),
        "tiny_classes": (mixed, np.repeat([0, 1, 2], [114, 2, 1])),
        "separable": (pd.DataFrame({"n": y * 100 + rng.normal(size=117)}), y),
        "nearly_balanced": (mixed, np.repeat([0, 1], [59, 58])),
    }


EDGE_CASES = make_edge_cases()


def compute_class_sizes(name, case):
    X, y = EDGE_CASES[case]
    _, y_resampled, sample_weight = apply_resampler(name, X, y)
    return np.bincount(y_resampled, weights=sample_weight)[np.unique(y)]


@pytest.mark.parametrize("case", EDGE_CASES)
@pytest.mark.parametrize("name", [*CLASSIFICATION_RESAMPLERS, "imblearn.under_sampling.TomekLinks"])
def test_resampler_reproducibly_returns_valid_rows(name, case):
    X, y = EDGE_CASES[case]
    X_resampled, y_resampled, _ = apply_resampler(name, X, y)
    X_repeated, _, _ = apply_resampler(name, X, y)
    pd.testing.assert_frame_equal(X_resampled, X_repeated)
    assert set(y_resampled) == set(y)
    assert X_resampled.dtypes.equals(X.dtypes)
    for column_name in X:
        assert set(X_resampled[column_name]) <= set(X[column_name])


@pytest.mark.parametrize("case", EDGE_CASES)
@pytest.mark.parametrize("name", ["class_weight", "random_over", "random_under", "smote"])
def test_exact_resampler_balances_classes(name, case):
    class_sizes = compute_class_sizes(name, case)
    assert class_sizes == pytest.approx(class_sizes[0])


@pytest.mark.parametrize("name", ["borderline_smote", "adasyn", "smote_enn"])
def test_adaptive_resampler_reduces_imbalance(name):
    majority_size, _, minority_size = compute_class_sizes(name, "mixed")
    assert minority_size / majority_size > 12 / 80


@pytest.mark.parametrize("name", SAMPLERS)
def test_sampler_keeps_dtypes_and_values_of_dataframe(name):
    table = make_mixed_frame().dropna()
    X = table.drop(columns="y")
    X_resampled, y_resampled = make_resampler(name).fit_resample(X, table["y"])
    assert X_resampled.dtypes.equals(X.dtypes)
    assert len(X_resampled) == len(y_resampled)
    assert len(X_resampled) != len(X)
    assert set(y_resampled) == {"p", "q", "r"}
    for column_name in X:
        assert set(X_resampled[column_name]) <= set(X[column_name])


def test_partitioned_smote_keeps_every_row():
    X = np.arange(1000, dtype=np.float32)[:, None]
    y = (np.arange(1000) % 10 == 0).astype(int)
    X_resampled, y_resampled = make_resampler("smote", max_rows=250).fit_resample(X, y)
    assert np.bincount(y_resampled).tolist() == [900, 900]
    assert set(zip(X.ravel(), y, strict=True)) <= set(zip(X_resampled.ravel(), y_resampled, strict=True))


@pytest.mark.parametrize("class_sizes", [[5, 3], [5, 4, 2], [2, 1]])
@pytest.mark.parametrize("name", ["smote", "borderline_smote", "adasyn"])
def test_largest_class_is_unchanged_if_it_has_too_few_rows_for_k_neighbors(name, class_sizes):
    y = np.repeat(range(len(class_sizes)), class_sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    X_resampled, y_resampled = make_resampler(name, k_neighbors=5).fit_resample(X, y)
    np.testing.assert_array_equal(X_resampled[y_resampled == 0], X[y == 0])
    assert set(np.bincount(y_resampled)[1:]) == {6}


def test_smote_restores_clipped_outlier():
    X = np.append(np.arange(29.0), 1e12)[:, None]
    X_resampled, _ = make_resampler("smote").fit_resample(X, np.repeat([0, 1], [20, 10]))
    np.testing.assert_array_equal(X_resampled[:30], X)


@pytest.mark.parametrize("case", ["separable", "nearly_balanced"])
def test_adasyn_skips_class_that_cannot_be_oversampled(case):
    X, y = EDGE_CASES[case]
    _, y_resampled = Adasyn(random_state=0).fit_resample(X, y)
    np.testing.assert_array_equal(y_resampled, y)


def test_adasyn_propagates_other_errors(monkeypatch):
    def raise_error(self, X, y):
        raise ValueError("unrelated failure")

    monkeypatch.setattr(ADASYN, "fit_resample", raise_error)
    with pytest.raises(ValueError, match="unrelated failure"):
        Adasyn(random_state=0).fit_resample(*EDGE_CASES["mixed"])


@pytest.mark.parametrize(
    ("class_count", "max_growth", "expected_row_count"),
    [(10, None, 10 * 600), (25, None, 600 + 24 * 115), (60, None, 600 + 59 * 30), (60, 100, 60 * 600)],
)
def test_smote_limits_the_growth_of_a_table_with_many_classes(class_count, max_growth, expected_row_count):
    class_counts = [600, *[10] * (class_count - 1)]
    y = np.repeat(np.arange(class_count), class_counts)
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    _, y_resampled = Smote(max_growth=max_growth, random_state=0).fit_resample(X, y)
    assert len(y_resampled) == expected_row_count
