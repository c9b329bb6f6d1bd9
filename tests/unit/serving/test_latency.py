"""The fixed costs of a small request, which are counted and not timed."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from foldwise.data.request_tables import preprocess_request
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.encoder import TableEncoder
from foldwise.steps.imputers import MeanImputer
from tests.support.datasets import build_dataset_from_tables

ROW_COUNT = 60


def count_constructions(directory, pair_count, pandas_type):
    """Return how often a repeated request creates `pandas_type`, with `pair_count` numeric and categorical columns."""
    rng = np.random.default_rng(0)
    numbers = {f"number{index}": rng.normal(size=ROW_COUNT) for index in range(pair_count)}
    categories = {f"color{index}": rng.choice(["red", "green", "blue"], ROW_COUNT) for index in range(pair_count)}
    table = pd.DataFrame(numbers | categories)
    y = np.resize(["a", "b"], ROW_COUNT)
    dataset = build_dataset_from_tables(directory, table.assign(y=y))
    pipeline = make_pipeline(TableEncoder(), MeanImputer(), EncodedClassifier(LogisticRegression()))
    pipeline.fit(dataset.labelled.to_pipeline_input(), y)

    def predict_row():
        rows, _ = preprocess_request(dataset.preprocessor, table.head(1), "The input")
        dataset.preprocessor.get_notes(rows)
        pipeline.predict_proba(rows.to_pipeline_input())

    predict_row()
    with mock.patch.object(pandas_type, "__init__", autospec=True, side_effect=pandas_type.__init__) as constructor:
        predict_row()
    return constructor.call_count


@pytest.mark.parametrize("pandas_type", [pd.core.generic.NDFrame, pd.CategoricalDtype])
def test_pandas_objects_of_a_request_do_not_grow_with_the_columns(tmp_path, pandas_type):
    assert count_constructions(tmp_path, 6, pandas_type) == count_constructions(tmp_path, 2, pandas_type)
