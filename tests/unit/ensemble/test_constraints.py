"""The config's `monotone` holds from the raw columns to the output, and is verified on the final model."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from foldwise.config.schema import load_config
from foldwise.diagnostics.model_description import describe_constraints
from foldwise.ensemble.constraints import verify_constraints
from foldwise.ensemble.refit import refit_pipeline
from foldwise.errors import InputError, NotApplicableError
from foldwise.execution.validation import validate_components
from foldwise.io.frames import read_frame
from foldwise.pipeline.grid import Grid
from foldwise.steps.base.imputer import BaseImputer
from tests.support.constraints import CREDIT_CONFIG, DIRECTIONS, compute_steps, make_credit_table, make_sweep
from tests.support.studies import build_study

TOLERANCE = 1e-9
SMALL_FOREST = {"n_estimators": 15}
MODELS = {
    "logistic": "logistic",
    "lightgbm": {"method": "lightgbm", "n_estimators": 30},
    "xgboost": {"method": "xgboost", "n_estimators": 30, "reg_alpha": 0, "reg_lambda": 1},
    "random_forest": {"method": "random_forest", **SMALL_FOREST},
    "extra_trees": {"method": "extra_trees", **SMALL_FOREST},
    "histogram": {"name": "histogram", "method": "sklearn.ensemble.HistGradientBoostingClassifier", "max_iter": 20},
    "two_phase": "two_phase",
}
# In the order of the class indices: the positive class `bad` is first, and `late` is second.
TARGETS = {
    "first": {"labels": ("good", "bad"), "config": {"positive": "bad"}},
    "second": {"labels": ("good", "late"), "config": {"positive": "late"}},
    "number": {"labels": None, "config": {"task": "regression"}},
}
RATIO_FEATURES = [
    {"name": "burden", "method": "ratio", "of": ["debt", "income"]},
    {"name": "exposure", "method": "product", "of": ["debt", "income"]},
]


def build_credit_study(directory, target, pipeline_names=(), *, seed=0, **config):
    table = make_credit_table(labels=TARGETS[target]["labels"], seed=seed)
    table.loc[:9, "y"] = None  # for imputers that learn from unlabelled rows
    config = CREDIT_CONFIG | TARGETS[target]["config"] | {"monotone": DIRECTIONS} | config
    return build_study(directory, table, pipeline_names=pipeline_names, **config)


def preprocess_sweep(preprocessor, column):
    rows = make_credit_table(row_count=40, seed=99).drop(columns="y")
    table = read_frame(make_sweep(rows, column), "sweep", preprocessor.input_columns_)
    return preprocessor.transform(table).to_pipeline_input()


def sweep_pipeline(directory, target, model, *, imputer="mean", resampler="none", feature_set="all", **config):
    """Fit one pipeline, and return the signed steps of its uncalibrated output by column."""
    axes = {"feature_sets": [feature_set], "imputers": [imputer], "resamplers": [resampler], "models": [model]}
    study = build_credit_study(directory, target, **axes | config)
    [spec] = Grid(study.config).pipelines.values()
    pipeline = refit_pipeline(spec, study.data)
    task = study.data.folds.task
    steps = {}
    for column in DIRECTIONS:
        X = pipeline.preprocessor.transform(preprocess_sweep(study.data.dataset.preprocessor, column))
        y_score = task.predictor.predict_scores(pipeline.estimator, X)
        steps[column] = compute_steps(y_score[:, task.target.focus_index], column)
    return steps


def list_violated_columns(steps):
    return [column for column, column_steps in steps.items() if column_steps.min() < -TOLERANCE]


def test_table_contradicts_every_constraint(tmp_path):
    steps = sweep_pipeline(tmp_path, "first", MODELS["lightgbm"], monotone={})
    assert list_violated_columns(steps) == list(DIRECTIONS)


@pytest.mark.parametrize(("seed", "target"), list(enumerate(TARGETS)))
@pytest.mark.parametrize("model", ["logistic", "lightgbm", "xgboost", "random_forest", "extra_trees"])
def test_model_is_monotone(tmp_path, model, seed, target):
    imputer = "mean" if model == "logistic" else "native"
    steps = sweep_pipeline(tmp_path, target, MODELS[model], imputer=imputer, seed=seed)
    assert list_violated_columns(steps) == []
    assert steps["debt"].sum(axis=0).mean() > 0.01


@pytest.mark.parametrize("target", ["first", "second"])
@pytest.mark.parametrize("model", ["histogram", "two_phase"])
def test_other_classifier_is_monotone(tmp_path, model, target):
    steps = sweep_pipeline(tmp_path, target, MODELS[model])
    assert list_violated_columns(steps) == []
    assert steps["debt"].sum(axis=0).mean() > 0.05


@pytest.mark.parametrize(
    "imputer",
    [
        "constant",
        "distribution",
        "label_conditional",
        "knn",
        "iterative",
        {"method": "mice", "m": 2},
        {"method": "missforest", "n_estimators": 5, "max_iter": 1},
        "boosted",
        "auto",
        "complete_case",
        {"method": "mean", "indicators": True},
        {"method": "iterative", "use_unlabelled": True},
        {"method": "per_column", "columns": {"spending": {"within": ["region"]}}},
        "sklearn.impute.KNNImputer",
    ],
    ids=str,
)
def test_imputer_passes_no_constrained_value_to_another_column(tmp_path, imputer):
    assert list_violated_columns(sweep_pipeline(tmp_path, "first", MODELS["lightgbm"], imputer=imputer)) == []


def test_imputer_that_reads_constrained_values_would_break_the_constraint(tmp_path, monkeypatch):
    monkeypatch.setattr(BaseImputer, "_mask_constrained", lambda self, matrix: matrix)
    assert "income" in list_violated_columns(sweep_pipeline(tmp_path, "first", MODELS["lightgbm"], imputer="iterative"))


@pytest.mark.parametrize(
    ("target", "resampler"), [("first", "smote"), ("first", "class_weight"), ("number", "log_target")]
)
def test_resampler_keeps_the_constraints(tmp_path, target, resampler):
    assert list_violated_columns(sweep_pipeline(tmp_path, target, "logistic", resampler=resampler)) == []


@pytest.mark.parametrize(
    "config",
    [
        {"feature_set": "pairs", "imputers": ["iterative"]},
        {"feature_set": "select", "imputers": ["iterative"]},
        {"features": RATIO_FEATURES},
        {"features": RATIO_FEATURES, "drop": ["income"]},
        {"features": [{"name": "margin", "method": "difference", "of": ["income", "spending", "debt"]}]},
        {"fills": [{"sum": "income", "plus": ["spending", "debt"]}]},
        {"fills": [{"if": {"income": {"above": 50}}, "then": {"spending": 70}, "else": {"spending": 5}}]},
    ],
    ids=str,
)
def test_dependent_column_keeps_the_constraints(tmp_path, config):
    steps = sweep_pipeline(tmp_path, "number", MODELS["lightgbm"], imputer="native", **config)
    assert list_violated_columns(steps) == []
    assert steps["income"].sum(axis=0).mean() > 0


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("mlp", "MLPRegressor cannot enforce `monotone`"),
        ("two_phase", "two_phase cannot enforce `monotone`"),
        ({"method": "xgboost", "objective": "reg:absoluteerror"}, "with objective='reg:absoluteerror'"),
        ({"method": "lightgbm", "linear_tree": True}, "with linear_tree=True"),
    ],
)
def test_model_that_cannot_be_constrained_is_skipped(tmp_path, model, reason):
    with pytest.raises(NotApplicableError, match=reason):
        sweep_pipeline(tmp_path, "number", model)


def test_config_without_a_constrainable_model_is_refused():
    config = {"train": "train.csv", "target": "y", "monotone": DIRECTIONS}
    validate_components(load_config(config | {"models": ["svm", "logistic"]}))
    with pytest.raises(InputError, match="no model remains: SVC cannot enforce `monotone`; MLPClassifier cannot"):
        validate_components(load_config(config | {"models": ["svm", "mlp"]}))


@pytest.fixture(scope="module", params=["first", "number"])
def study(request, tmp_path_factory):
    return build_credit_study(
        tmp_path_factory.mktemp("credit"),
        request.param,
        ["iterative/none/logistic", "native/none/lightgbm"],
        features=RATIO_FEATURES,
        fills=[{"if": {"region": "north"}, "then": {"spending": 30}}],
        monotone=DIRECTIONS | {"burden": "increasing"},
    )


@pytest.mark.parametrize("column", DIRECTIONS)
def test_final_model_is_monotone(study, column):
    target = study.model.task.target
    predictions = study.model.predict(preprocess_sweep(study.model.data_preprocessor, column))
    assert compute_steps(predictions.y_score[:, target.focus_index], column).min() > -TOLERANCE
    assert compute_steps(target.is_event(predictions.y_pred), column).min() >= 0


def test_checks_are_recorded_and_described(study):
    checks = verify_constraints(study.model, study.data.dataset, random_state=0)
    positive_class = study.model.task.target.positive_class
    summary = study.model_summary.model_copy(update={"constraints": checks})
    assert summary.to_dict()["constraints"] == [
        {"column": name, "direction": direction, "toward": positive_class or "y", "checked_rows": 200, "violations": 0}
        for name, direction in study.config.monotone.items()
    ]
    [paragraph] = describe_constraints(summary, positive_class)
    assert "never rises as 'income' rises, never falls as 'debt' rises" in paragraph
    assert "constraints" not in study.model_summary.to_dict()


@pytest.mark.parametrize("column", ["income", "grade", "burden"])
def test_violating_model_is_refused(study, column):
    model = copy.deepcopy(study.model)
    direction = {"increasing": "decreasing", "decreasing": "increasing"}[study.config.monotone[column]]
    preprocessor = model.data_preprocessor
    preprocessor.constraints_ = replace(preprocessor.constraints_, directions={column: direction})
    with pytest.raises(InputError, match=f"not {direction} in '{column}' on [1-9]"):
        verify_constraints(model, study.data.dataset, random_state=0)


def test_check_reads_panels_dates_flags_and_dropped_columns(tmp_path):
    table = make_credit_table(row_count=200).assign(
        customer=np.arange(200) // 5,
        month=pd.to_datetime("2024-01-01") + pd.to_timedelta(np.arange(200) % 5 * 31, "D"),
        guarantor=np.resize(["yes", "", ""], 200),
        fee=np.resize([25, np.nan], 200),
        weight=np.resize([1, 2, 5], 200),
    )
    monotone = DIRECTIONS | {"guarantor": "decreasing"}
    study = build_study(
        tmp_path,
        table,
        pipeline_names=["locf/none/logistic"],
        columns=CREDIT_CONFIG["columns"] | {"guarantor": "boolean"},
        group_by="customer",
        time_by=False,
        imputers=[{"method": "locf", "time_by": "month"}],
        monotone=monotone,
        features=RATIO_FEATURES,
        drop=["income"],
        sample_weight="weight",
    )
    checks = verify_constraints(study.model, study.data.dataset, random_state=0)
    assert study.model.data_preprocessor.raw_sources_
    assert {check.column: check.violations for check in checks} == dict.fromkeys(monotone, 0)
