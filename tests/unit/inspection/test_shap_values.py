import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from foldwise.inspection.shap_values import ShapExplanation, explain_pipeline
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.classification.task import ClassificationTask
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_trainer, preprocess_fold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Without n_jobs, LightGBM starts a subprocess to count the cores.
LIGHTGBM_BY_IMPORT_PATH = {"method": "lightgbm.LGBMClassifier", "n_jobs": 1}


@pytest.fixture(scope="module", params=[["p", "q"], ["p", "q", "r"]], ids=["binary", "multiclass"])
def fold(request, tmp_path_factory):
    table = make_classification_table(150, classes=request.param)
    _, preprocessed_fold = preprocess_fold(build_dataset_from_tables(tmp_path_factory.mktemp("data"), table, id="id"))
    return preprocessed_fold


@pytest.mark.parametrize("resampler", ["none", "class_weight"])
@pytest.mark.parametrize("model", ["logistic", "xgboost", "lightgbm", LIGHTGBM_BY_IMPORT_PATH])
def test_exact_values_sum_to_the_log_odds(fold, model, resampler):
    fitted_model, result = make_trainer(model, resampler).fit_and_predict(fold)
    explanation = explain_pipeline(fitted_model, fold, max_rows=100)
    assert explanation.unit == "log-odds"

    totals = explanation.values.sum(axis=1, dtype=float)
    logit_changes = totals - totals[0]
    if fold.task.target.n_outputs == 2:  # each of the two classes has the whole log-odds
        logit_changes /= 2
    first_logits = np.log(fitted_model.predict_proba(fold.X_test)[0])
    np.testing.assert_allclose(softmax(first_logits + logit_changes, axis=1), result.y_score, atol=1e-4)


@pytest.mark.parametrize("resampler", ["none", "class_weight"])
def test_exact_values_of_a_forest_sum_to_the_probability(fold, resampler):
    fitted_model, result = make_trainer("random_forest", resampler).fit_and_predict(fold)
    explanation = explain_pipeline(fitted_model, fold, max_rows=100)
    assert explanation.unit == "probability"

    totals = explanation.values.sum(axis=1, dtype=float)
    np.testing.assert_allclose(totals - totals[0] + result.y_score[0], result.y_score, atol=1e-5)


@pytest.fixture
def explanation():
    table = pd.DataFrame({"number": [30.0, 10.0, 20.0], "category": pd.Categorical(["a", "b", "c"])})
    return ShapExplanation.from_values(
        np.tile([[1.0, -1.0], [-3.0, 3.0]], (3, 1, 1)),
        unit="log-odds",
        tables=[table],
        missing_mask=pd.DataFrame({"number": [False, False, True]}),
        task=ClassificationTask(ClassificationTarget(["no", "yes"])),
    )


def test_only_ordered_columns_have_ranks(explanation):
    np.testing.assert_array_equal(explanation.value_ranks, [[1, np.nan], [0, np.nan], [0.5, np.nan]])


def test_column_absent_from_the_missing_mask_is_complete(explanation):
    assert explanation.missing_mask.tolist() == [[False, False], [False, False], [True, False]]


def test_importance_is_the_mean_absolute_value_in_descending_order(explanation):
    assert list(explanation.compute_importance()["yes"].items()) == [("category", 3), ("number", 1)]
