"""Contracts that every imputer, resampler and model fulfils within a fold, whether built in or custom."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from foldwise.features.numeric import NumericEncoder
from foldwise.features.schema import FeatureSchema
from foldwise.inspection.shap_values import explain_pipeline
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.grid import SearchSpec
from foldwise.pipeline.model_factory import make_model
from foldwise.pipeline.registry import IMPUTERS, MODELS
from tests.support.datasets import build_dataset_from_tables
from tests.support.panels import PANEL_CONFIG, PANEL_IMPUTERS, add_panel_columns, add_panel_keys
from tests.support.steps import apply_resampler, make_mixed_frame
from tests.support.tables import make_classification_table
from tests.support.training import (
    CLASSIFICATION_RESAMPLERS,
    make_component,
    make_dataset_folds,
    make_trainer,
    preprocess_fold,
    to_matrix,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

BUILT_IN_IMPUTERS = sorted(set(IMPUTERS) - {"native"})
BUILT_IN_CLASSIFIERS = [name for name, spec in MODELS.items() if spec.supports_task("classification")]
CLASSIFIERS = [
    *BUILT_IN_CLASSIFIERS,
    "sklearn.neighbors.KNeighborsClassifier",
    "sklearn.linear_model.RidgeClassifier",
    {"method": "svm", "kernel": "linear"},
    {"method": "xgboost", "encoding": "ordinal"},
]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    table = make_classification_table(300, ["p", "q", "r"])
    table["town"] = [f"t{index % 50}" for index in range(300)]
    return build_dataset_from_tables(tmp_path_factory.mktemp("data"), add_panel_columns(table), id="id", **PANEL_CONFIG)


@pytest.fixture(scope="module")
def split(dataset):
    return make_dataset_folds(dataset).splits[0]


@pytest.fixture(scope="module")
def fold(dataset, split):
    _, fold = preprocess_fold(dataset, split=split)
    return fold


@pytest.fixture(scope="module", params=[*BUILT_IN_IMPUTERS, "sklearn.impute.SimpleImputer"])
def imputer_name(request):
    return request.param


@pytest.fixture(scope="module")
def imputed_fold(dataset, split, imputer_name):
    """The fitted preprocessor and the preprocessed fold."""
    return preprocess_fold(dataset, add_panel_keys(imputer_name), split)


def encode_rows(preprocessor, dataset, indices):
    return preprocessor["encoder"].transform(dataset.labelled.features.iloc[indices])


def test_imputer_leaves_no_missing_value(dataset, split, imputed_fold):
    preprocessor, fold = imputed_fold
    assert encode_rows(preprocessor, dataset, split.test_indices).isna().any(axis=None)
    assert fold.X_train.notna().all(axis=None)
    assert fold.X_test.notna().all(axis=None)


def test_imputer_keeps_observed_values(dataset, split, imputed_fold):
    preprocessor, fold = imputed_fold
    for name, values in encode_rows(preprocessor, dataset, split.test_indices).items():
        assert fold.X_test[name][values.notna()].tolist() == values.dropna().tolist()


def test_imputer_stays_within_training_values(dataset, split, imputer_name, imputed_fold):
    if imputer_name == "constant":
        pytest.skip("The constant is meant to differ from the training values.")
    if imputer_name in ("group_mean", "locf", "interpolate"):
        pytest.skip("Earlier test rows are read too, and may lie outside the training values.")
    preprocessor, fold = imputed_fold
    training_rows = encode_rows(preprocessor, dataset, split.train_indices)
    for name, values in encode_rows(preprocessor, dataset, split.test_indices).items():
        if values.dtype == float:
            imputed_values = fold.X_test[name][values.isna()]
            assert imputed_values.between(training_rows[name].min(), training_rows[name].max()).all()
        else:
            assert set(fold.X_test[name]) <= set(training_rows[name])


def test_unpickled_imputer_is_independent_of_batch(dataset, split, imputer_name, imputed_fold):
    """A panel imputer depends on the earlier rows of the batch, and on no others."""
    preprocessor, fold = imputed_fold
    restored = pickle.loads(pickle.dumps(preprocessor))
    rows = dataset.labelled.to_pipeline_input().iloc[split.test_indices]
    pd.testing.assert_frame_equal(restored.transform(rows.iloc[::-1]), fold.X_test[::-1], rtol=1e-12)
    batch_size = len(rows) if imputer_name in PANEL_IMPUTERS else 1
    row_by_row = pd.concat([restored.transform(rows.iloc[: index + 1].tail(batch_size)).tail(1) for index in range(20)])
    pd.testing.assert_frame_equal(row_by_row, fold.X_test[:20], rtol=1e-12)


@pytest.mark.parametrize("name", BUILT_IN_IMPUTERS)
def test_imputer_handles_empty_column_and_empty_row(dataset, name):
    features = dataset.labelled.to_pipeline_input()
    train_indices = np.flatnonzero(features["b"].isna())
    preprocessor, fold = preprocess_fold(dataset, add_panel_keys(name), (train_indices, np.arange(50)))
    rows = features.iloc[:5].reindex([0, 1, 2, 99])  # The last row is empty.
    imputed_alone = to_matrix(preprocessor.transform(rows.tail(1)))[-1]
    imputed_in_batch = to_matrix(preprocessor.transform(rows))[-1]
    assert np.isfinite(to_matrix(fold.X_train)).all()
    assert np.isfinite(to_matrix(fold.X_test)).all()
    assert np.isfinite(imputed_alone).all()
    np.testing.assert_allclose(imputed_alone, imputed_in_batch)


def build_high_cardinality_dataset(directory, seed):
    """One category of `country` has most rows, and no column is related to the class."""
    row_count = 6000
    rng = np.random.default_rng(seed)
    table = make_classification_table(row_count, missing_rate=0.02, seed=seed).drop(columns=["a", "b"])
    table["noise"] = rng.normal(size=row_count).round(2)
    table["y"] = np.where(rng.random(row_count) < 0.15, "yes", "no")
    country_codes = np.where(rng.random(row_count) < 0.9, 0, rng.integers(1, 60, row_count))
    table["country"] = [f"c{code}" for code in country_codes]
    return build_dataset_from_tables(directory, table, id="id")


@pytest.fixture(scope="module")
def high_cardinality_fold(tmp_path_factory):
    _, fold = preprocess_fold(build_high_cardinality_dataset(tmp_path_factory.mktemp("countries"), seed=0))
    return fold


def collect_distinct_rows(X, y):
    return set(map(tuple, np.column_stack([X, y])))


@pytest.mark.parametrize("name", [*CLASSIFICATION_RESAMPLERS, "imblearn.over_sampling.SVMSMOTE"])
def test_synthetic_row_copies_category_statistics_from_row_of_its_class(high_cardinality_fold, name):
    X = high_cardinality_fold.X_train
    y = high_cardinality_fold.y_train
    X_resampled, y_resampled, _ = apply_resampler(name, X, y)
    columns = [feature.name for feature in FeatureSchema.from_frame(X).features if feature.source == "country"]
    assert len(columns) == 2
    assert collect_distinct_rows(X_resampled[columns], y_resampled) <= collect_distinct_rows(X[columns], y)


@pytest.mark.parametrize("seed", range(4))
def test_smote_model_scores_frequent_category_alike_in_training_and_prediction(tmp_path, seed):
    dataset = build_high_cardinality_dataset(tmp_path, seed)
    for train_indices, _ in make_dataset_folds(dataset).splits:
        _, fold = preprocess_fold(dataset, split=(train_indices, train_indices))
        model, result = make_trainer("lightgbm", "smote").fit_and_predict(fold)
        mean_training_probability = model.predict_proba(fold.X_train)[:, 1].mean()
        assert result.y_score[:, 1].mean() == pytest.approx(mean_training_probability, abs=0.1)


@pytest.fixture(scope="module", params=CLASSIFIERS, ids=str)
def trainer(request):
    return make_trainer(request.param, "random_over")


@pytest.fixture(scope="module")
def trained_model(trainer, fold):
    """The fitted model and its result on the fold."""
    return trainer.fit_and_predict(fold)


def test_model_predicts_informative_probabilities(dataset, split, trained_model):
    _, result = trained_model
    assert np.mean(result.y_score.argmax(axis=1) == dataset.y[split.test_indices]) > 0.55
    np.testing.assert_allclose(result.y_score.sum(axis=1), 1, atol=1e-5)


def test_model_is_reproducible(trainer, fold, trained_model):
    _, result = trained_model
    _, repeated_result = trainer.fit_and_predict(fold)
    np.testing.assert_array_equal(repeated_result.y_score, result.y_score)


def test_model_is_independent_of_batch(fold, trained_model):
    model, _ = trained_model
    np.testing.assert_allclose(model.predict_proba(fold.X_test[:1]), model.predict_proba(fold.X_test)[:1], atol=1e-12)


def test_model_is_explained_by_informative_columns(fold, trained_model):
    model, _ = trained_model
    explanation = explain_pipeline(model, fold, max_rows=30)
    assert explanation.values.shape == (30, 6, 3)
    assert explanation.compute_importance().index[0] in ("a", "b")


def test_model_gives_zero_to_class_absent_in_training(dataset, trainer):
    _, fold = preprocess_fold(dataset, split=(np.flatnonzero(dataset.y != 1), np.arange(20)))
    model, result = trainer.fit_and_predict(fold)
    assert result.y_score.shape == (20, 3)
    assert not result.y_score[:, 1].any()
    assert not explain_pipeline(model, fold, max_rows=5).values[:, :, 1].any()


@pytest.mark.parametrize("name", [name for name in BUILT_IN_CLASSIFIERS if MODELS[name].accepts_missing])
def test_model_accepts_missing_values_as_declared(dataset, split, name):
    _, fold = preprocess_fold(dataset, "native", split)
    model, result = make_trainer(name, "class_weight").fit_and_predict(fold)
    assert fold.X_train.isna().any(axis=None)
    assert np.mean(result.y_score.argmax(axis=1) == dataset.y[split.test_indices]) > 0.55
    assert np.isfinite(explain_pipeline(model, fold, max_rows=10).values).all()


@pytest.mark.parametrize("name", BUILT_IN_CLASSIFIERS)
def test_model_works_on_plain_dataframe(name):
    table = make_mixed_frame().dropna()
    model = make_model(make_component(name), StepContext())
    assert cross_val_score(model, table.drop(columns="y"), table["y"], cv=3).mean() > 0.65


@pytest.mark.parametrize("name", BUILT_IN_CLASSIFIERS)
def test_default_search_space_is_valid(dataset, name):
    _, fold = preprocess_fold(dataset, inner_fold_count=2)
    _, result = make_trainer(name, search=SearchSpec(trials=1, folds=2, metric="log_loss")).fit_and_predict(fold)
    assert np.isfinite(result.y_score).all()


def test_two_phase_fits_reason_without_negative_class(fold):
    model, result = make_trainer({"method": "two_phase", "gate": "logistic"}, "smote").fit_and_predict(fold)
    assert model.reason_.classes_.tolist() == [1, 2]
    np.testing.assert_allclose(result.y_score[:, 0], model.gate_.predict_proba(fold.X_test)[:, 0], atol=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classes", [["p", "q"], ["p", "q", "r"]])
@pytest.mark.parametrize("params", [{}, {"solver": "lbfgs"}, {"fit_intercept": False}, {"l1_ratio": 1, "C": 1}])
def test_centering_does_not_change_logistic_regression(tmp_path, classes, params):
    _, fold = preprocess_fold(build_dataset_from_tables(tmp_path, make_classification_table(150, classes), id="id"))
    model, result = make_trainer({"method": "logistic", "tol": 1e-6, "max_iter": 5000} | params).fit_and_predict(fold)
    X_train = to_matrix(fold.X_train)
    encoder = NumericEncoder.from_matrix(X_train, model.schema_.features, scaling="standard")
    reference = model.estimator.fit(encoder.transform(X_train), fold.y_train)
    expected = reference.predict_proba(encoder.transform(to_matrix(fold.X_test)))
    np.testing.assert_allclose(result.y_score, expected, atol=2e-3)
