"""The final model requires only the columns that its pipelines depend on."""

import numpy as np
import pandas as pd
import pytest

from foldwise.io.frames import read_frame
from foldwise.serving.signature import make_input_example, make_signature
from tests.support.studies import build_study

ROW_COUNT = 90
CONFIG = {
    "fills": [{"if": {"plan": "free"}, "then": {"fee": "0"}}],
    "features": [{"name": "rate", "method": "ratio", "of": ["fee", "months"]}],
    "subgroups": ["plan"],
    "time_by": False,
    "group_by": False,
}


def make_table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROW_COUNT).round(2)
    plans = rng.choice(["free", "paid"], ROW_COUNT)
    start_dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=ROW_COUNT), "D")
    return pd.DataFrame(
        {
            "x": x,
            "plan": plans,
            "fee": np.where(plans == "free", np.nan, rng.integers(1, 9, ROW_COUNT)),
            "months": rng.integers(1, 9, ROW_COUNT),
            "start": start_dates,
            "end": start_dates + pd.to_timedelta(rng.integers(400, 900, ROW_COUNT), "D"),
            "constant": 1,
            "y": np.where(x + rng.normal(0, 0.5, ROW_COUNT) > 0, "yes", "no"),
        }
    )


@pytest.mark.parametrize(
    ("feature_set", "expected_names"),
    [
        ({"method": "select", "k": 1}, ["x"]),
        ({"keep": ["x", "start", "end"]}, ["x", "start", "end"]),
        ({"keep": ["x", "rate"]}, ["x", "plan", "fee", "months"]),
        ({"keep": ["x", "fee"], "certain_fills": False}, ["x", "fee"]),
    ],
)
def test_required_columns_alone_give_the_predictions_of_the_whole_table(tmp_path, feature_set, expected_names):
    table = make_table()
    feature_sets = [{"name": "some", **feature_set}]
    study = build_study(
        tmp_path, table, pipeline_names=["some/mean/none/logistic"], feature_sets=feature_sets, **CONFIG
    )
    model = study.model
    assert list(study.model_summary.columns) == expected_names
    assert list(make_input_example(model)) == expected_names
    assert make_signature(model).inputs.required_input_names() == expected_names

    rows = model.data_preprocessor.transform(read_frame(table[expected_names], "The input"))
    expected = model.predict(study.data.dataset.labelled.to_pipeline_input())
    np.testing.assert_array_equal(model.predict(rows.to_pipeline_input()).y_score, expected.y_score)
