"""The parameters of the libraries that refer to columns mean the user's columns and positive class."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear
from sklearn.linear_model import LinearRegression, LogisticRegression

from foldwise.errors import InputError
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.model_factory import make_model
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.regressors import EncodedRegressor
from tests.support.training import make_component

HISTOGRAM = "sklearn.ensemble.HistGradientBoostingClassifier"
FEATURE_NAMES = ("region", "noise", "debt")


def make_table():
    """Return rows whose `debt` raises the risk, with waves. Encoding moves `region` behind the numbers."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "region": pd.Categorical(rng.choice(["east", "north", "south"], 400)),
            "noise": rng.normal(size=400),
            "debt": rng.uniform(0, 10, 400),
        }
    )
    return X, (X["debt"] + 3 * np.sin(2 * X["debt"]) > 5).to_numpy()


def fit_classifier(component, *, positive_class=1, **context):
    X, is_positive = make_table()
    context = {"classes": ["a", "b"], "feature_names": FEATURE_NAMES, "positive_class": positive_class} | context
    model = make_model(make_component(component), StepContext(majority_class=0, **context))
    return model.fit(X, np.where(is_positive, positive_class, 1 - positive_class))


def get_bound_parameter(model, name):
    return model.estimator_.get_params()[name]


@pytest.mark.parametrize("positive_class", [0, 1])
@pytest.mark.parametrize(
    "component",
    [
        {"method": "random_forest", "n_estimators": 10, "monotonic_cst": [0, 0, 1]},
        {"method": "extra_trees", "n_estimators": 10, "monotonic_cst": {"debt": 1}},
        {"method": "lightgbm", "n_estimators": 20, "monotone_constraints": [0, 0, 1]},
        {"method": "lightgbm", "n_estimators": 20, "mc": {"debt": 1}},
        {"method": "xgboost", "n_estimators": 20, "monotone_constraints": "(0,0,1)"},
        {"method": "xgboost", "n_estimators": 20, "monotone_constraints": {"debt": 1}},
        {"method": HISTOGRAM, "max_iter": 20, "monotonic_cst": {"debt": 1}},
        {"method": HISTOGRAM, "max_iter": 20, "monotonic_cst": [0, 0, 1], "as_frame": True},
        {"method": "two_phase", "gate.monotone_constraints": {"debt": 1}},
    ],
    ids=str,
)
def test_library_constraint_raises_the_positive_class(component, positive_class):
    model = fit_classifier(component, positive_class=positive_class)
    sweep = make_table()[0].iloc[[0] * 50].assign(debt=np.linspace(0, 10, 50))
    probabilities = model.predict_proba(sweep)[:, positive_class]
    assert np.diff(probabilities).min() > -1e-9
    assert probabilities[-1] - probabilities[0] > 0.3


@pytest.mark.parametrize(
    ("method", "name", "value", "expected"),
    [
        ("lightgbm", "interaction_constraints", [["region", "debt"], ["noise"]], [[1, 2, 3, 4], [0]]),
        ("xgboost", "interaction_constraints", "[[0, 2], [1]]", "[[1, 2, 3, 4], [0]]"),
        (HISTOGRAM, "interaction_cst", [[0, 2]], [[1, 2, 3, 4]]),
        (HISTOGRAM, "interaction_cst", "pairwise", "pairwise"),
        ("xgboost", "feature_weights", [2, 3, 4], [3, 4, 2, 2, 2]),
        ("lightgbm", "feature_contri", {"region": 0.5}, [1, 1, 0.5, 0.5, 0.5]),
    ],
)
def test_column_parameter_is_bound_to_the_encoded_dimensions(method, name, value, expected):
    assert get_bound_parameter(fit_classifier({"method": method, name: value}), name) == expected


@pytest.mark.parametrize("bag_count", [0, 2])
@pytest.mark.parametrize("method", ["lightgbm", "xgboost"])
def test_constraint_reaches_the_boosters_of_a_large_table(method, bag_count):
    X, is_positive = make_table()
    arrears = np.where(is_positive, "no", np.resize(["(missing)", "no", "yes"], len(X)))
    X = X.assign(arrears=pd.Categorical(arrears))
    context = StepContext(
        classes=["a", "b"],
        positive_class=0,
        feature_signs={"debt": 1, "arrears": 1},
        large_table=LargeTable(row_count=10_000, is_time_ordered=False),
        bag_count=bag_count,
    )
    model = make_model(make_component({"method": method, "learning_rate": 0.5}), context).fit(X, 1 - is_positive)
    by_debt = [model.predict_proba(X.assign(debt=value))[:, 0] for value in np.linspace(-1, 11, 20)]
    by_arrears = [model.predict_proba(X.assign(arrears=value))[:, 0] for value in ("no", "yes")]
    assert np.diff(by_debt, axis=0).min() > -1e-9
    assert np.diff(by_arrears, axis=0).min() > -1e-9
    assert np.mean(by_debt[-1] - by_debt[0]) > 0.3


@pytest.mark.parametrize("positive_class", [0, 1])
def test_constraint_is_independent_of_scale_pos_weight(positive_class):
    component = {"method": "lightgbm", "n_estimators": 20, "scale_pos_weight": 3}
    model = fit_classifier(component, positive_class=positive_class, feature_signs={"debt": 1})
    low, high = model.predict_proba(make_table()[0].iloc[[0, 0]].assign(debt=[0, 10]))[:, positive_class]
    assert high - low > 0.3


def test_position_refers_to_the_features_before_selection():
    component = {"method": "lightgbm", "monotone_constraints": [0, -1, 0, 1]}
    model = fit_classifier(component, feature_names=("region", "unselected", "noise", "debt"))
    assert get_bound_parameter(model, "monotone_constraints") == (0, 1, 0, 0, 0)


@pytest.mark.parametrize(
    ("params", "context", "message"),
    [
        ({"monotone_constraints": {"dept": 1}}, {}, "'dept' is not a feature. Did you mean 'debt'"),
        ({"monotone_constraints": [0, 1]}, {}, "has 2 values, but there are 3 features: 'region', 'noise', 'debt'"),
        ({"monotone_constraints": {"debt": 2}}, {}, "must have the values -1, 0 or 1"),
        ({"monotone_constraints": {"debt": "increasing"}}, {"feature_names": ()}, "must have the values -1, 0 or 1"),
        ({"monotone_constraints": {"region": 1}}, {}, "'region' cannot be constrained"),
        ({"monotone_constraints": {"debt": 1}}, {"classes": ["a", "b", "c"]}, "need two classes, but there are 3"),
        ({"monotone_constraints": {"debt": 1}}, {"feature_signs": {"debt": -1}}, "opposite direction of `monotone`"),
        ({"interaction_constraints": [[0, 7]]}, {}, "position 7 is outside the 3 features"),
        ({"categorical_feature": [0]}, {}, "categorical_feature is not supported"),
    ],
)
def test_invalid_column_parameter_is_refused(params, context, message):
    with pytest.raises(InputError, match=message):
        fit_classifier({"method": "lightgbm"} | params, **context)


def test_library_constraint_is_combined_with_the_config():
    model = fit_classifier({"method": "lightgbm", "mc": {"noise": -1}}, positive_class=0, feature_signs={"debt": 1})
    assert get_bound_parameter(model, "monotone_constraints") == (1, -1, 0, 0, 0)


@pytest.mark.parametrize("categories", [["No", "Yes"], ["Yes", "(rare)"], ["(missing)", "false", "true"]])
def test_boolean_is_constrained_toward_yes(categories):
    [no, yes] = categories[::-1] if categories[0] == "Yes" else categories[-2:]
    X = pd.DataFrame({"arrears": pd.Categorical([*categories * 10], categories)})
    sweep = pd.DataFrame({"arrears": pd.Categorical([no, yes], categories)})
    y = X["arrears"] == yes
    differences = [
        np.diff(
            EncodedClassifier(LogisticRegression(), monotone={"arrears": sign}).fit(X, y).predict_proba(sweep)[:, 1]
        )
        for sign in (1, -1)
    ]
    assert differences[0] > 0.3
    assert differences[1] == pytest.approx(0)


@pytest.mark.parametrize("seed", range(10))
def test_linear_model_equals_bounded_least_squares(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 6)) + rng.normal(size=(200, 1))
    y = X @ rng.normal(size=6) + rng.normal(size=200)
    model = EncodedRegressor(LinearRegression(), monotone=dict.fromkeys(["x0", "x1", "x2", "x3", "x4"], 1)).fit(X, y)
    design = np.column_stack([X, np.ones(200)])
    expected = design @ lsq_linear(design, y, bounds=([0] * 5 + [-np.inf] * 2, np.inf), method="bvls").x
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-3)
