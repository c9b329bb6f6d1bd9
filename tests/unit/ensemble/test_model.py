"""Prediction with the final model."""

import pickle

import numpy as np
import pytest


def get_features(study):
    return study.data.dataset.labelled.to_pipeline_input()


def test_probabilities_are_the_ensemble_of_the_fitted_pipelines(classification_study):
    features = get_features(classification_study)
    y_scores = {
        pipeline.spec.name: pipeline.estimator.predict_proba(pipeline.preprocessor.transform(features))
        for pipeline in classification_study.fitted_pipelines
    }
    expected = classification_study.selection.ensemble.predict(y_scores)

    actual = classification_study.model.predict(features)

    assert len(y_scores) == 2
    np.testing.assert_allclose(actual.y_score, expected.y_score)
    np.testing.assert_array_equal(actual.y_pred, expected.y_pred)


def test_chunks_and_threads_do_not_change_predictions(classification_study, monkeypatch):
    features = get_features(classification_study)
    expected = classification_study.model.predict(features)
    monkeypatch.setattr("foldwise.ensemble.model.PREDICTION_CHUNK_ROWS", 70)
    actual = classification_study.model.predict(features, n_threads=2)
    np.testing.assert_allclose(actual.y_score, expected.y_score, atol=1e-6)


def test_pickled_model_predicts_the_same(classification_study):
    features = get_features(classification_study)
    restored = pickle.loads(pickle.dumps(classification_study.model))
    assert restored.predict(features).equals(classification_study.model.predict(features))


def test_regression_intervals_have_about_the_nominal_coverage(regression_study):
    _, low, high = regression_study.model.predict(get_features(regression_study)).y_score.T
    y = regression_study.data.folds.y
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.9, abs=0.07)


@pytest.mark.parametrize(("study_name", "column_count"), [("classification_study", 2), ("regression_study", 3)])
def test_empty_table_has_empty_predictions(request, study_name, column_count):
    study = request.getfixturevalue(study_name)
    assert study.model.predict(get_features(study).head(0)).y_score.shape == (0, column_count)
