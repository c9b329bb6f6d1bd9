"""A study does not depend on the unit of its target."""

import numpy as np
import pandas as pd
import pytest

from foldwise.inspection.shap_values import ShapExplanation
from tests.support.studies import build_study

PIPELINE_NAMES = ["mean/none/extra_trees", "mean/log_target/lightgbm", "label_conditional/none/linear"]
ROW_COUNT = 300


def build_scaled_study(directory, scale):
    rng = np.random.default_rng(0)
    size, age, noise = rng.normal(size=(3, ROW_COUNT))
    town_codes = rng.integers(35, size=ROW_COUNT)
    y = np.exp(0.6 * size + 0.3 * age + 0.3 * np.sin(town_codes) + 0.3 * noise)
    age[::7] = np.nan
    table = pd.DataFrame({"size": size, "age": age, "town": [f"t{code}" for code in town_codes], "y": scale * y})
    return build_study(directory, table, pipeline_names=PIPELINE_NAMES, task="regression", metric="rmse", repeats=1)


@pytest.fixture(scope="module")
def reference_study(tmp_path_factory):
    return build_scaled_study(tmp_path_factory.mktemp("reference"), 1)


@pytest.fixture(scope="module", params=[1e-12, 1e40])
def scale(request):
    return request.param


@pytest.fixture(scope="module")
def scaled_study(tmp_path_factory, scale):
    return build_scaled_study(tmp_path_factory.mktemp("scaled"), scale)


def test_scores_are_proportional(reference_study, scaled_study, scale):
    expected = [result.overall_scores["rmse"] for result in reference_study.results]
    assert [result.overall_scores["rmse"] / scale for result in scaled_study.results] == pytest.approx(expected)


def test_verdict_is_the_same(reference_study, scaled_study):
    assert scaled_study.verdict.headline.startswith("Use the final model")
    assert scaled_study.verdict.contenders == reference_study.verdict.contenders
    assert scaled_study.verdict.pairs == reference_study.verdict.pairs


def test_rounded_predictions_and_intervals_are_proportional(reference_study, scaled_study, scale):
    def predict_rounded(study):
        predictions = study.model.predict(study.data.dataset.labelled.features)
        return study.model.task.formatter.round_predictions(predictions).y_score

    np.testing.assert_allclose(predict_rounded(scaled_study) / scale, predict_rounded(reference_study), atol=1e-4)


def test_shap_values_keep_their_magnitude(scaled_study, scale):
    table = pd.DataFrame({"size": [1.0, 2.0]})
    explanation = ShapExplanation.from_values(
        np.full((2, 1, 1), scale), unit="units", tables=[table], missing_mask=table.isna(), task=scaled_study.model.task
    )
    assert explanation.compute_importance().to_numpy() / scale == pytest.approx(1)
