"""The SHAP values of the final model, and the reasons for single predictions."""

import functools
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from foldwise.ensemble.explanation import build_reason_table, explain_predictions, explain_sample, merge_shards


def test_sample_shrinks_on_a_wide_table(classification_study, monkeypatch):
    rows = classification_study.data.dataset.labelled
    monkeypatch.setattr("foldwise.ensemble.explanation.MAX_SAMPLE_VALUES", 1)
    monkeypatch.setattr("foldwise.ensemble.explanation.MAX_FULL_SAMPLE_COLUMNS", rows.features.shape[1] / 4)
    sample = explain_sample(classification_study.model, rows, rows, rows_per_pipeline=20, random_state=0)
    assert len(sample.features) == 5


def test_shap_values_sum_to_the_output_minus_a_constant(classification_study):
    features = classification_study.data.dataset.labelled.to_pipeline_input().head(10)
    explanation, _ = explain_predictions(classification_study.model, features)
    base_values = classification_study.model.predict(features).y_score - explanation.values.sum(axis=1)
    np.testing.assert_allclose(np.ptp(base_values, axis=0), 0, atol=1e-5)


@pytest.mark.parametrize(("new_row_count", "expected"), [(49, "labelled rows"), (50, "of the rows to predict")])
def test_new_rows_are_sampled_if_there_are_enough(classification_study, new_row_count, expected):
    rows = classification_study.data.dataset.labelled
    new_rows = replace(
        rows, ids=rows.ids.head(new_row_count), features=rows.features.head(new_row_count), unfilled_features=None
    )
    sample = explain_sample(classification_study.model, new_rows, rows, rows_per_pipeline=2, random_state=0)
    assert sample.sample_description == expected
    assert len(sample.features) == 10


@pytest.mark.parametrize("shard_count", [3, 7])
def test_merged_shards_equal_the_whole_sample(classification_study, shard_count):
    model = classification_study.model
    rows = classification_study.data.dataset.labelled
    explain_shard = functools.partial(explain_sample, model, rows, rows, rows_per_pipeline=1, random_state=0)
    shards = [explain_shard(shard_index=index, shard_count=shard_count) for index in range(shard_count)]
    merged = merge_shards(shards, model.task)
    expected = explain_shard()
    pd.testing.assert_frame_equal(merged.features, expected.features)
    for name in ("values", "value_ranks", "missing_mask"):
        np.testing.assert_allclose(getattr(merged.explanation, name), getattr(expected.explanation, name), atol=1e-6)


def test_first_reason_names_the_strongest_feature_with_its_value(classification_study):
    features = classification_study.data.dataset.labelled.to_pipeline_input().head(1).assign(a=6.51234567, b=np.nan)
    y_pred = classification_study.model.predict(features).y_pred
    reasons = build_reason_table(classification_study.model, features, y_pred)
    assert re.fullmatch(r"a = 6\.512 \(\+0\.\d+\)", reasons.loc[0, "reason_1"])


def test_regression_reasons_include_negative_effects(regression_study):
    features = regression_study.data.dataset.labelled.to_pipeline_input().head(1).assign(a=-4.0)
    y_pred = regression_study.model.predict(features).y_pred
    reasons = build_reason_table(regression_study.model, features, y_pred)
    assert re.fullmatch(r"a = -4 \([-−][\d,.]+\)", reasons.loc[0, "reason_1"])


def test_sample_shrinks_with_many_classes(classification_study, monkeypatch):
    model = classification_study.model
    rows = classification_study.data.dataset.labelled
    monkeypatch.setattr("foldwise.utils.class_count.MAX_ORDINARY_CLASS_COUNT", model.task.target.n_outputs / 50)
    assert len(explain_sample(model, rows, rows, rows_per_pipeline=100, random_state=0).features) == 10
