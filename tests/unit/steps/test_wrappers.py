"""Pooled and CompleteRows."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline

from foldwise.errors import NotApplicableError
from foldwise.steps.wrappers import CompleteRows, Pooled
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_trainer, preprocess_fold


def test_pooled_averages_probabilities_over_imputations(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_classification_table(missing_rate=0.3), id="id")
    _, fold = preprocess_fold(dataset, {"method": "mice", "m": 3})
    model, result = make_trainer("logistic").fit_and_predict(fold)
    column_names = list(fold.X_train.columns[:5])
    probabilities = []
    for pipeline, start in zip(model.estimators_, [0, 5, 10], strict=True):
        imputation = fold.X_test.iloc[:, start : start + 5].set_axis(column_names, axis=1)
        probabilities.append(pipeline.predict_proba(imputation))
    assert np.std(probabilities, axis=0).max() > 0.05
    np.testing.assert_allclose(result.y_score, np.mean(probabilities, axis=0), atol=1e-6)


def test_pooled_regressor_averages_predictions():
    model = Pooled(Pipeline([("model", LinearRegression())]), m=2).fit([[0, 0], [1, 1]], [0, 10])
    assert model.predict([[1, 3]]) == pytest.approx([20])
    assert not hasattr(model, "predict_proba")


def test_complete_case_trains_on_complete_rows_and_predicts_all(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_classification_table(300)[["a", "b", "y"]])
    indices = np.arange(300)
    _, fold = preprocess_fold(dataset, "complete_case", (indices, indices))
    _, result = make_trainer({"method": "logistic", "C": 1e6}).fit_and_predict(fold)
    complete_rows = dataset.labelled.features.dropna()
    reference = LogisticRegression(C=1e6, solver="newton-cholesky").fit(complete_rows, dataset.y[complete_rows.index])
    assert len(complete_rows) < 250
    assert result.row_counts["rows_kept"] == len(complete_rows)
    assert len(result.y_score) == 300
    np.testing.assert_allclose(result.y_score[complete_rows.index], reference.predict_proba(complete_rows), atol=5e-3)


@pytest.mark.parametrize(
    ("complete_count", "message"),
    [
        (29, "only 29 of the 100 training rows of a fold are complete"),
        (94, "the 94 complete rows of a fold's 100 include fewer than 5 of some class"),
    ],
)
def test_too_few_complete_rows_are_not_applicable(complete_count, message):
    indices = np.arange(100)
    X = np.column_stack([indices, indices < complete_count])
    with pytest.raises(NotApplicableError, match=message):
        CompleteRows(Pipeline([("model", LogisticRegression())])).fit(X, indices >= 90)


def test_pooled_refuses_an_m_that_does_not_divide_the_column_count():
    with pytest.raises(ValueError, match="12 columns, which is not a multiple of m=5"):
        Pooled(Pipeline([("model", LinearRegression())]), m=5).fit(np.eye(12), np.arange(12))


@pytest.mark.parametrize("wrapper_class", [Pooled, CompleteRows])
@pytest.mark.parametrize("estimator", [LinearRegression(), Pipeline([("regressor", LinearRegression())])])
def test_estimator_must_be_a_pipeline_with_a_model_step(wrapper_class, estimator):
    with pytest.raises(ValueError, match="must be a Pipeline with a step named 'model'"):
        wrapper_class(estimator).fit(np.eye(5), np.arange(5))


@pytest.mark.parametrize(("model", "expected"), [(LogisticRegression(), 0.75), (LinearRegression(), -1 / 3)])
def test_score_is_the_accuracy_or_r2(model, expected):
    X = [[0], [0], [1], [1]]
    pooled = Pooled(Pipeline([("model", model)]), m=1).fit(X, [0, 0, 1, 1])
    assert pooled.score(X, [0, 1, 1, 1]) == pytest.approx(expected)
