import numpy as np
import pandas as pd

from foldwise.inspection.subgroups import assign_subgroups, score_subgroups
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.task import ClassificationTask


def assign_by_row(values):
    return assign_subgroups(values, entities=np.arange(len(values)))


def test_discrete_numbers_are_subgroups():
    assert assign_by_row(pd.Series([1.0, 2.5, np.nan] * 5)).tolist()[:3] == ["1", "2.5", "(missing)"]


def test_continuous_numbers_are_binned_into_quartiles_without_their_extremes():
    counts = assign_by_row(pd.Series(np.arange(101.0))).value_counts(sort=False)
    assert counts[counts > 0].to_dict() == {"up to 25": 26, "25 to 50": 25, "50 to 75": 25, "over 75": 25}


def test_categories_beyond_the_most_frequent_are_pooled():
    values = pd.Series([*"mmmmm", *"abcdefghijkl" * 6], dtype="category")
    assert assign_by_row(values).tolist()[4:6] == ["(other)", "a"]


def test_value_of_fewer_than_five_entities_is_pooled():
    values = pd.Series(["shared"] * 5 + ["one person"] * 20, dtype="category")
    subgroups = assign_subgroups(values, entities=np.arange(25).clip(max=5))
    assert subgroups.unique().tolist() == ["shared", "(other)"]


def test_identifier_is_never_named():
    assert set(assign_by_row(pd.Series(np.arange(100.0), name="customer_id"))) == {"(other)"}


def test_subgroups_are_scored_separately_unless_they_are_tiny():
    y = np.tile([0, 1], 20)
    y_pred = np.concatenate([y[:30], 1 - y[30:]])
    task = ClassificationTask.from_labels(["no", "yes"], y)
    columns = pd.DataFrame({"site": pd.Categorical(["correct"] * 30 + ["wrong"] * 8 + ["rare"] * 2)})
    predictions = Predictions(np.eye(2)[y_pred], y_pred)
    scores = score_subgroups(columns, y, predictions, task=task, metric=task.metrics.get_metric("accuracy"))
    assert scores[["column", "level", "rows", "accuracy", "recall"]].to_numpy().tolist() == [
        ["site", "correct", 30, 1, 1],
        ["site", "wrong", 8, 0, 0],
    ]
