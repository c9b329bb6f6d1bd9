"""Refitting, and the synthetic rows of the SHAP background."""

import numpy as np
import pandas as pd

from foldwise.ensemble.synthetic_rows import make_synthetic_rows
from foldwise.inspection.permutation_shap import FINAL_BACKGROUND_SIZE


def test_pipeline_is_fitted_on_all_labelled_rows(classification_study):
    for pipeline in classification_study.fitted_pipelines:
        assert pipeline.estimator.class_count_.sum() == 200


def test_background_has_no_missing_value(classification_study):
    for pipeline in classification_study.fitted_pipelines:
        assert pipeline.background.notna().all(axis=None)


def test_synthetic_rows_are_independently_shuffled_quantiles():
    values = np.arange(10.0 * FINAL_BACKGROUND_SIZE)
    rows = make_synthetic_rows(pd.DataFrame({"a": values, "b": values}), random_state=0)
    np.testing.assert_allclose(np.sort(rows["a"]), values[5::10], atol=1)
    assert sorted(rows["b"]) == sorted(rows["a"])
    assert not rows["b"].equals(rows["a"])


def test_synthetic_rows_keep_the_missing_rate():
    table = pd.DataFrame({"a": [1.0, np.nan] * 100})
    assert make_synthetic_rows(table, random_state=0)["a"].isna().mean() == 0.5
