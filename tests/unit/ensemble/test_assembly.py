"""The assembled model and its summary."""

import copy

import pytest
from sklearn.metrics import f1_score, recall_score

from foldwise.ensemble.refit import refit_pipeline
from foldwise.ensemble.summary import ModelSummary

COMMON_KEYS = [
    "format",
    "generated",
    "model_id",
    "metric",
    "estimate",
    "blind",
    "holdout",
    "operating_point",
    "members",
    "holds_training_rows",
    "contents",
    "columns",
    "passed_over",
    "chosen_columns",
    "searched_settings",
]


def test_model_requires_and_profiles_only_the_used_columns(classification_study):
    model = classification_study.model
    assert model.data_preprocessor.required_inputs == ["a", "b", "colour"]
    assert list(model.training_profile.columns) == ["a", "b", "colour"]


def test_assembly_does_not_modify_the_preprocessor_of_the_dataset(classification_study):
    assert "count" not in classification_study.model.data_preprocessor.required_inputs
    assert "count" in classification_study.data.dataset.preprocessor.required_inputs


def test_holdout_score_is_that_of_the_ensemble_fitted_on_the_development_set(classification_study):
    data = classification_study.data
    indices = data.folds.holdout_indices
    fitted_pipelines = [refit_pipeline(pipeline, data) for pipeline in classification_study.selection.pipelines]
    model = copy.replace(classification_study.model, fitted_pipelines=fitted_pipelines)
    y_pred = model.predict(data.dataset.labelled.to_pipeline_input().iloc[indices]).y_pred
    holdout = classification_study.model_summary.holdout
    assert holdout.row_count == 40
    assert holdout.score == pytest.approx(f1_score(data.folds.y[indices], y_pred, average="macro"))


def test_operating_point_is_scored_on_nested_predictions(classification_study):
    selection = classification_study.selection
    expected = recall_score(selection.y_true, selection.predictions.y_pred)
    assert classification_study.model_summary.operating_point.recall == pytest.approx(expected)


def test_regression_baseline_predicts_the_mean(regression_study):
    assert regression_study.model_summary.baseline.score == pytest.approx(regression_study.data.folds.y.std())


def test_classification_summary_has_the_stored_keys(classification_study):
    stored = classification_study.model_summary.to_dict()
    assert list(stored) == [*COMMON_KEYS, "weights", "thresholds"]
    assert list(stored["operating_point"]) == ["recall", "precision", "share"]


def test_regression_summary_has_the_stored_keys(regression_study):
    stored = regression_study.model_summary.to_dict()
    assert list(stored) == [*COMMON_KEYS, "coverage", "median_width"]
    assert stored["holdout"] is None
    assert stored["operating_point"] is None


def test_summary_is_unchanged_by_a_json_round_trip(classification_study, tmp_path):
    classification_study.model_summary.write(tmp_path / "final.json")
    assert ModelSummary.read(tmp_path / "final.json") == classification_study.model_summary


def test_model_id_is_equal_after_a_refit_and_differs_with_state_that_no_prediction_shows(classification_study):
    def refit_model(**config):
        study = copy.copy(classification_study)
        study.config = study.config.model_copy(update=config)
        for cached_name in ("fitted_pipelines", "model"):
            vars(study).pop(cached_name, None)
        return study.model

    original_id = classification_study.model.model_id
    assert refit_model().model_id == original_id
    assert refit_model(subgroups=[*classification_study.config.subgroups, "a"]).model_id != original_id
