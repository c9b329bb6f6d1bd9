import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from foldwise.ensemble.holdout import predict_holdout
from tests.support.studies import build_study


@pytest.fixture(scope="module")
def table():
    """The target rises by 20 in the latest fifth of the rows, which is the holdout set."""
    rng = np.random.default_rng(0)
    day = np.arange(300)
    x = rng.normal(size=300)
    return pd.DataFrame({"day": day, "x": x, "y": 5 * x + 20 * (day >= 240) + rng.normal(size=300)})


@pytest.fixture(scope="module")
def study(tmp_path_factory, table):
    config = {"task": "regression", "time_by": "day", "drop": ["day"], "holdout": 0.2, "decisions": False}
    return build_study(tmp_path_factory.mktemp("holdout"), table, pipeline_names=["mean/none/linear"], **config)


def test_holdout_score_is_that_of_a_fit_without_the_holdout_set(study, table):
    y_pred = LinearRegression().fit(table[["x"]][:240], table["y"][:240]).predict(table[["x"]][240:])
    holdout = study.model_summary.holdout
    assert holdout.row_count == 60
    assert holdout.score == pytest.approx(root_mean_squared_error(table["y"][240:], y_pred), rel=0.01)


def test_final_model_is_fitted_on_the_holdout_set_too(study, table):
    y_pred = study.model.predict(study.data.dataset.labelled.to_pipeline_input()).y_pred
    assert y_pred.mean() == pytest.approx(table["y"].mean(), abs=0.1)


def test_no_additional_fit_without_a_holdout_set(tmp_path, table):
    study = build_study(tmp_path, table, pipeline_names=["mean/none/linear"], task="regression", drop=["day"])
    assert predict_holdout(study.selection.pipelines[0], study.data) is None
