import numpy as np
import pandas as pd
import pytest
import shap

from foldwise.inspection import mixed_rows
from foldwise.inspection.permutation_shap import compute_permutation_shap

RNG = np.random.default_rng(0)
X = RNG.integers(3, size=(5, 4)).astype(float)
BACKGROUND = RNG.integers(3, size=(4, 4)).astype(float)


def predict(matrix):
    return matrix[:, 0] * matrix[:, 1] * matrix[:, 2] + np.sin(matrix[:, 3])


def compute_values(background):
    values = compute_permutation_shap(
        lambda tables: predict(tables[0].to_numpy())[:, None],
        [pd.DataFrame(X, columns=[*"abcd"])],
        [pd.DataFrame(background, columns=[*"abcd"])],
    )
    return values[:, :, 0]


@pytest.fixture(scope="module")
def shap_values():
    """Each background row is repeated, since each repetition gets another permutation."""
    return compute_values(BACKGROUND.repeat(60, axis=0))


def test_values_sum_to_the_output_minus_the_background_mean(shap_values):
    np.testing.assert_allclose(shap_values.sum(axis=1), predict(X) - predict(BACKGROUND).mean())


def test_values_approximate_the_exact_shapley_values(shap_values):
    expected = shap.ExactExplainer(predict, BACKGROUND)(X).values
    np.testing.assert_allclose(shap_values, expected, atol=0.15)


def test_values_equal_those_of_the_permutation_explainer_of_shap():
    def predict_masked(masks):
        return predict(np.where(masks, X[1], BACKGROUND[0]))

    explainer = shap.PermutationExplainer(predict_masked, np.zeros((1, 4)), seed=0)
    np.testing.assert_allclose(compute_values(BACKGROUND[:1])[1], explainer(np.ones((1, 4)), max_evals=9).values[0])


def test_values_do_not_depend_on_the_batch_size(monkeypatch):
    expected = compute_values(BACKGROUND)
    monkeypatch.setattr(mixed_rows, "MAX_BATCH_VALUES", 20)
    np.testing.assert_array_equal(compute_values(BACKGROUND), expected)


def explain_wide_linear_model(X, background, coefficients):
    """Return the SHAP values, and the number of rows that the model predicted."""
    row_counts = []

    def predict_linear(tables):
        row_counts.append(len(tables[0]))
        return tables[0].to_numpy() @ coefficients[:, None]

    values = compute_permutation_shap(predict_linear, [pd.DataFrame(X)], [pd.DataFrame(background)])
    return values[:, :, 0], sum(row_counts)


@pytest.fixture(scope="module")
def wide_problem():
    """Five strong columns among 400. Column 399 is a flag that is set in the first row only."""
    rng = np.random.default_rng(1)
    X, background = np.split(rng.normal(size=(22, 400)), [6])
    X[:, -1] = [1, 0, 0, 0, 0, 0]
    background[:, -1] = 0
    coefficients = rng.normal(scale=0.01, size=400)
    coefficients[[7, 130, 255, 398, 399]] = [1, -2, 1, 3, 9]
    return X, background, coefficients


def test_strong_columns_of_a_wide_table_get_their_exact_values(wide_problem):
    X, background, coefficients = wide_problem
    values, _ = explain_wide_linear_model(*wide_problem)
    expected = (X - background.mean(axis=0)) * coefficients
    is_strong = np.abs(coefficients) >= 1
    np.testing.assert_allclose(values[:, is_strong], expected[:, is_strong], atol=1e-9)
    np.testing.assert_allclose(values.sum(axis=1), expected.sum(axis=1))


def test_values_of_a_wide_row_do_not_depend_on_its_batch(wide_problem):
    X, background, coefficients = wide_problem
    expected, _ = explain_wide_linear_model(*wide_problem)
    values, _ = explain_wide_linear_model(X[[3]], background, coefficients)
    np.testing.assert_allclose(values, expected[[3]], atol=1e-9)


def test_wide_table_takes_far_fewer_predictions_than_a_permutation_of_all_columns(wide_problem):
    X, background, _ = wide_problem
    _, prediction_count = explain_wide_linear_model(*wide_problem)
    assert prediction_count < 2 * X.size * len(background) / 5


def test_all_background_rows_are_predicted_in_one_call():
    calls = []

    def predict_sum(tables):
        calls.append(len(tables[0]))
        return tables[0].to_numpy().sum(axis=1, keepdims=True)

    compute_permutation_shap(predict_sum, [pd.DataFrame(X + 0.5)], [pd.DataFrame(BACKGROUND)])
    # Each permutation of 4 columns has 6 inputs besides the row and the background row.
    assert calls == [len(X) + len(BACKGROUND) + 6 * len(X) * len(BACKGROUND)]
