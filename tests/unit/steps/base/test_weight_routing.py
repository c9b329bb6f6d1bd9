"""Sample weights reach the predictors inside meta-estimators, with metadata routing on or off."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.errors import InputError
from foldwise.features.row_metadata import WEIGHT_COLUMN
from foldwise.steps.base.fitting import fit_weighted
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.weighting import ClassWeighted

# The feature is noise, so a model predicts the weighted class proportions.
X = np.random.default_rng(0).normal(3, size=(200, 1))
Y = (np.arange(200) % 10 == 0).astype(int)
BALANCING_WEIGHTS = np.where(Y, 9.0, 1.0)


def make_scaled_model():
    return Pipeline([("scaler", StandardScaler()), ("model", LogisticRegression())])


META_ESTIMATORS = {
    "pipeline": make_scaled_model(),
    "voting": VotingClassifier(
        [("a", LogisticRegression()), ("b", AdaBoostClassifier(n_estimators=1))], voting="soft", weights=[9, 1]
    ),
    "voting_of_pipeline": VotingClassifier([("a", make_scaled_model()), ("b", GaussianNB())], voting="soft"),
    "stacking": StackingClassifier([("a", LogisticRegression())], cv=2),
    "stacking_of_pipelines": StackingClassifier([("a", make_scaled_model())], make_scaled_model(), cv=2),
    "search": GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
    "search_of_pipeline": GridSearchCV(make_scaled_model(), {"model": [GaussianNB()]}, cv=2),
    "pipeline_of_search": make_pipeline(StandardScaler(), GridSearchCV(make_scaled_model(), {}, cv=2)),
    "one_vs_rest": OneVsRestClassifier(LogisticRegression()),
    "threshold": FixedThresholdClassifier(LogisticRegression()),
}


@pytest.mark.parametrize("is_routing_enabled", [False, True])
@pytest.mark.parametrize("name", META_ESTIMATORS)
def test_class_weights_balance_a_meta_estimator(name, is_routing_enabled):
    with config_context(enable_metadata_routing=is_routing_enabled):
        model = ClassWeighted(EncodedClassifier(META_ESTIMATORS[name])).fit(X, Y)
        assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("name", ["voting_of_pipeline", "stacking", "search_of_pipeline"])
def test_row_weights_reach_a_meta_estimator(name):
    table = pd.DataFrame({"a": X[:, 0]})
    model = EncodedClassifier(META_ESTIMATORS[name]).fit(table.assign(**{WEIGHT_COLUMN: BALANCING_WEIGHTS}), Y)
    assert model.predict_proba(table)[:, 1].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("scoring", [None, "accuracy", ["accuracy"]], ids=str)
@pytest.mark.parametrize("estimator", [LogisticRegression(C=1e-9), make_pipeline(LogisticRegression(C=1e-9))], ids=str)
def test_search_scores_with_the_weights(estimator, scoring):
    search = fit_weighted(GridSearchCV(estimator, {}, scoring=scoring, refit="accuracy", cv=2), X, Y, 1 + 26.0 * Y)
    assert search.best_score_ == pytest.approx(0.75)


def test_calibration_passes_the_weights_to_a_pipeline():
    model = fit_weighted(CalibratedClassifierCV(make_scaled_model(), ensemble=False, cv=2), X, Y, BALANCING_WEIGHTS)
    pipeline = model.calibrated_classifiers_[0].estimator
    assert pipeline.predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.1)


def test_regressors_in_an_ensemble_are_weighted():
    voting = VotingRegressor([("a", make_pipeline(StandardScaler(), LinearRegression()))])
    assert fit_weighted(voting, X, Y, BALANCING_WEIGHTS).predict(X).mean() == pytest.approx(0.5, abs=0.1)


def test_explicit_request_of_a_transformer_is_kept():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=True), LogisticRegression())
    fit_weighted(pipeline, X, Y, BALANCING_WEIGHTS)
    np.testing.assert_allclose(pipeline[0].mean_, np.average(X, axis=0, weights=BALANCING_WEIGHTS))


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (VotingClassifier([("a", GaussianNB()), ("b", KNeighborsClassifier())]), "KNeighborsClassifier"),
        (make_sampling_pipeline(SMOTE(), LogisticRegression()), "SMOTE"),
    ],
)
def test_error_names_the_part_that_accepts_no_weights(estimator, name):
    with pytest.raises(InputError, match=f"{name} does not accept sample_weight"):
        fit_weighted(estimator, X, Y, BALANCING_WEIGHTS)
