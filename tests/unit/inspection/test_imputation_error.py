import numpy as np
import pytest
from scipy import stats

from foldwise.features.schema import FLAG_DTYPE, FeatureSchema, FeatureSpec
from foldwise.inspection import imputation_error
from foldwise.inspection.imputation_error import evaluate_imputer, score_imputed_values
from foldwise.model_selection.training_data import TrainingData
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_component, make_dataset_folds

FEATURES = [FeatureSpec("a", "a"), FeatureSpec("b", "b"), FeatureSpec("c", "c", FLAG_DTYPE)]


@pytest.fixture
def masked_data():
    """Return three correlated columns, and a mask of half of their values."""
    rng = np.random.default_rng(0)
    a = rng.normal(size=400)
    true_values = np.column_stack([a, a + rng.normal(size=400), a > 0.5]).astype(np.float32)
    return true_values, rng.random((400, 3)) < 0.5


@pytest.fixture(scope="module")
def training_data(tmp_path_factory):
    dataset = build_dataset_from_tables(tmp_path_factory.mktemp("data"), make_classification_table(300), id="id")
    return TrainingData(dataset, make_dataset_folds(dataset))


def evaluate_on_first_fold(training_data, imputer):
    preprocessor = training_data.make_fold_preprocessor(
        make_component("all"), make_component(imputer), many_levels="target", seed=0
    )
    return evaluate_imputer(preprocessor, training_data.folds.splits[0])


def test_perfect_imputation_has_no_error(masked_data):
    true_values, is_masked = masked_data
    scores = score_imputed_values(true_values, np.where(is_masked, true_values, np.nan), FEATURES)
    assert not scores.column_errors[["error", "distribution_distance"]].any(axis=None)
    assert scores.correlation_error == 0


def test_errors_of_constant_imputation(masked_data):
    true_values, is_masked = masked_data
    scores = score_imputed_values(true_values, np.where(is_masked, 0, np.nan), FEATURES)
    positive_rate = true_values[is_masked[:, 2], 2].mean()
    expected_distance = stats.ks_2samp(true_values[is_masked[:, 0], 0], [0]).statistic
    assert scores.column_errors["error"].tolist() == pytest.approx([1, 1, positive_rate], abs=0.02)
    assert scores.column_errors["distribution_distance"][0] == pytest.approx(expected_distance)
    assert scores.correlation_error == pytest.approx(1)


def test_mean_imputer_errs_by_about_one_standard_deviation(training_data):
    column_errors = evaluate_on_first_fold(training_data, "mean").column_errors
    assert column_errors["column"].tolist() == ["a", "b", "count", "colour", "member"]
    assert column_errors.query("kind == 'number'")["error"].tolist() == pytest.approx([1, 1, 1], abs=0.15)


def test_imputer_that_leaves_missing_values_has_no_scores(training_data):
    assert evaluate_on_first_fold(training_data, "native") is None


def test_correlation_error_of_a_sample_of_dimensions_approximates_that_of_all(monkeypatch):
    rng = np.random.default_rng(0)
    true_values = rng.normal(size=(400, 1)) + rng.normal(size=(400, 40))
    noisy_values = true_values + rng.normal(scale=2, size=true_values.shape)
    imputed_values = np.where(rng.random(true_values.shape) < 0.5, noisy_values, np.nan)
    features = FeatureSchema.from_feature_count(40).features
    expected = score_imputed_values(true_values, imputed_values, features).correlation_error
    monkeypatch.setattr(imputation_error, "MAX_COMPARED_DIMENSIONS", 10)
    error = score_imputed_values(true_values, imputed_values, features).correlation_error
    assert error != expected
    assert error == pytest.approx(expected, abs=0.06)
