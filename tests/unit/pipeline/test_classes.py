"""A library's parameter that refers to a class means the user's class. The library itself is the oracle."""

import copy

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from foldwise.errors import InputError
from foldwise.model_selection.pipeline_factory import PipelineFactory
from foldwise.pipeline import construction, model_factory
from foldwise.pipeline.coefficients import get_coefficients
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.factory import make_step
from foldwise.pipeline.model_factory import make_model
from foldwise.tasks.classification.task import ClassificationTask
from tests.support.training import make_component

RNG = np.random.default_rng(0)
IS_BAD = RNG.random(300) < 0.2
X = (RNG.normal(size=(300, 2)) + IS_BAD[:, None]).astype(np.float32)
Y = np.where(IS_BAD, 0, 1)
CONTEXT = StepContext(classes=["bad", "good"], majority_class=1, positive_class=0)

# The labels differ from their indices, and are valid indices too.
MULTICLASS_Y = np.repeat([0, 1, 2], [30, 90, 180])
MULTICLASS_CONTEXT = StepContext(classes=["1", "2", "3"], majority_class=2)


@pytest.fixture
def make_object_component(monkeypatch):
    """Return a function that makes a component of an estimator object, as `compare` does."""

    def make_estimator_component(estimator):
        for module in (construction, model_factory):
            monkeypatch.setattr(module, "import_object", lambda *_: estimator)
        return make_component("custom.estimator")

    return make_estimator_component


def make_configured_model(method, context=CONTEXT, **params):
    return make_model(make_component({"method": method} | params), context)


@pytest.mark.parametrize(("positive", "expected"), [(None, 0), ("good", 1)])
def test_context_has_the_positive_class(positive, expected):
    task = ClassificationTask.from_labels(CONTEXT.classes, Y, positive)
    factory = PipelineFactory(
        task=task, y=Y, classes=CONTEXT.classes, text_columns=(), choice_columns=(), unlabelled_features=None
    )
    assert factory.make_context(seed=0).positive_class == expected


@pytest.mark.parametrize("positive_class", [0, 1])
@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("xgboost", {"scale_pos_weight": 8}),
        ("xgboost", {"base_score": 0.02, "learning_rate": 0.01}),
        ("lightgbm", {"scale_pos_weight": 8}),
        ("lightgbm", {"neg_bagging": 0.2}),
        ("lightgbm", {"pos_bagging_fraction": 0.2}),
        ("lightgbm", {"is_unbalance": True}),
    ],
    ids=str,
)
def test_booster_parameter_acts_on_the_positive_class(method, params, positive_class):
    model = make_configured_model(
        method, copy.replace(CONTEXT, positive_class=positive_class), n_estimators=9, **params
    )
    reference = copy.deepcopy(model.estimator).fit(X, positive_class == Y)
    actual = model.fit(X, Y).predict_proba(X)[:, positive_class]
    np.testing.assert_allclose(actual, reference.predict_proba(X)[:, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("feature_signs", "params"), [({"a": 1}, {}), ({}, {"monotone_constraints": {"a": 1}})], ids=["config", "library"]
)
def test_constraint_keeps_its_direction_with_reversed_classes(feature_signs, params):
    context = copy.replace(CONTEXT, feature_names=("a", "b"), feature_signs=feature_signs)
    model = make_configured_model("xgboost", context, scale_pos_weight=4, n_estimators=9, **params)
    model.fit(pd.DataFrame(X, columns=["a", "b"]), Y)
    probabilities = model.predict_proba(pd.DataFrame({"a": np.linspace(-2, 3, 20), "b": 0.5}))[:, 0]
    assert np.diff(probabilities).min() >= 0
    assert np.ptp(probabilities) > 0.1


@pytest.mark.parametrize("bag_count", [0, 2])
@pytest.mark.parametrize("method", ["xgboost", "lightgbm"])
def test_early_stopped_booster_weights_the_positive_class(method, bag_count):
    context = copy.replace(CONTEXT, large_table=LargeTable(row_count=6000, is_time_ordered=False), bag_count=bag_count)
    model = make_configured_model(method, context, scale_pos_weight=9, max_depth=1).fit(X, Y)
    assert model.early_stopping is not None
    assert model.predict_proba(X)[:, 0].mean() > 0.3


def test_bagging_by_class_takes_effect():
    model = make_configured_model("lightgbm", neg_bagging_fraction=0.2, n_estimators=20).fit(X, Y)
    assert model.predict_proba(X)[:, 0].mean() > 0.35


@pytest.mark.parametrize(
    "estimator",
    [
        VotingClassifier(
            [("a", XGBClassifier(n_estimators=5, max_depth=1, scale_pos_weight=9, n_jobs=1))], voting="soft"
        ),
        GridSearchCV(
            LGBMClassifier(n_estimators=20, num_leaves=2, n_jobs=1, verbose=-1), {"scale_pos_weight": [9]}, cv=2
        ),
        GridSearchCV(LogisticRegression(), {"class_weight": [{"bad": 9}]}, cv=2),
        VotingClassifier(
            [
                (
                    "a",
                    GridSearchCV(
                        make_pipeline(LogisticRegression()), {"logisticregression__class_weight": [{"bad": 9}]}
                    ),
                )
            ],
            voting="soft",
        ),
        GridSearchCV(LogisticRegression(), [{"class_weight": [{"good": 9}, {"bad": 9}]}], scoring="recall", cv=2),
        GridSearchCV(
            LogisticRegression(),
            {"class_weight": [{"good": 9}, {"bad": 9}]},
            scoring=make_scorer(recall_score, pos_label="bad"),
            cv=2,
        ),
        BalancedRandomForestClassifier(5, sampling_strategy={"bad": 40, "good": 10}, max_depth=1),
        GaussianNB(priors=[0.9, 0.1]),
        GaussianNB(priors={"good": 0.1, "bad": 0.9}),
        DummyClassifier(strategy="constant", constant="bad"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimator_object_favors_the_named_class(make_object_component, estimator):
    model = make_model(make_object_component(estimator), CONTEXT).fit(X, Y)
    assert model.predict_proba(X)[:, 0].mean() > 0.45


def test_threshold_is_tuned_for_the_positive_class(make_object_component):
    estimator = TunedThresholdClassifierCV(GaussianNB(), scoring="f1", thresholds=10, cv=2)
    model = make_model(make_object_component(estimator), CONTEXT).fit(X, Y)
    assert model.estimator_.best_score_ == pytest.approx(estimator.fit(X, IS_BAD).best_score_)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_odds_ratios_and_shap_values_follow_reversed_classes(make_object_component):
    estimator = LogisticRegressionCV(Cs=[1], cv=2, scoring="average_precision")
    model = make_model(make_object_component(estimator), CONTEXT).fit(X, Y)
    assert model.reverse_classes
    _, *slopes = get_coefficients(model, CONTEXT.classes, focus_index=0)["bad"].values()
    assert min(slopes) > 0.5
    values, _ = model.align_shap_values(np.array([[0.5]]), "log-odds", n_outputs=2)
    assert values.tolist() == [[[0.5, -0.5]]]


@pytest.mark.parametrize("params", [{"scale_pos_weight": 9}, {"class_weight": {"bad": 9}}], ids=str)
@pytest.mark.parametrize("negative", ["bad", "good"])
def test_gate_weights_the_named_class(negative, params):
    gate = {"method": "lightgbm", "n_estimators": 20, "num_leaves": 2} | params
    model = make_configured_model("two_phase", gate=gate, negative=negative).fit(X, Y)
    assert model.predict_proba(X)[:, 0].mean() > 0.45


def test_gate_of_a_numeric_target_takes_class_weights():
    gate = {"method": "logistic", "class_weight": {"1": 9}}
    model = make_configured_model("two_phase", StepContext(task="regression"), gate=gate).fit(X, 5.0 * IS_BAD)
    assert model.gate_.estimator_.class_weight == {0: 1, 1: 9}


def test_priors_follow_the_classes_that_occur_in_training():
    model = make_configured_model("sklearn.naive_bayes.GaussianNB", MULTICLASS_CONTEXT, priors=[0.6, 0.3, 0.1])
    assert model.fit(X[30:], MULTICLASS_Y[30:]).estimator_.class_prior_ == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("xgboost", {"scale_pos_weight": 3}, "scale_pos_weight needs two classes, but there are 3"),
        ("logistic", {"class_weight": {"0": 1, "1": 5}}, "class_weight names the class 1 twice"),
        ("sklearn.dummy.DummyClassifier", {"constant": "7"}, "constant: 7 is not a class"),
    ],
)
def test_ambiguous_parameter_is_refused(method, params, message):
    with pytest.raises(InputError, match=message):
        make_configured_model(method, MULTICLASS_CONTEXT, **params)


@pytest.mark.parametrize("first_row", [0, 30], ids=["all_classes", "absent_class"])
@pytest.mark.parametrize("options", [{}, {"as_frame": True}, {"max_rows": 100}], ids=str)
def test_sampling_strategy_counts_rows_by_label(first_row, options):
    params = {"method": "imblearn.over_sampling.RandomOverSampler", "sampling_strategy": {"1": 40, "2": 120}}
    sampler = make_step("resampler", make_component(params | options), MULTICLASS_CONTEXT)
    _, y_resampled = sampler.fit_resample(X[first_row:], MULTICLASS_Y[first_row:])
    assert np.bincount(y_resampled).tolist() == [0 if first_row else 40, 120, 180]


def test_sampling_strategy_lists_classes_by_label():
    params = {"method": "imblearn.under_sampling.EditedNearestNeighbours", "sampling_strategy": [2]}
    _, y_resampled = make_step("resampler", make_component(params), MULTICLASS_CONTEXT).fit_resample(X, MULTICLASS_Y)
    assert (np.bincount(y_resampled) == [30, 90, 180]).tolist() == [True, False, True]


def test_callable_sampling_strategy_receives_labels(make_object_component):
    component = make_object_component(RandomUnderSampler(sampling_strategy=lambda y: {2: int(sum(y == 1))}))
    _, y_resampled = make_step("resampler", component, MULTICLASS_CONTEXT).fit_resample(X, MULTICLASS_Y)
    assert np.bincount(y_resampled).tolist() == [30, 30, 180]
