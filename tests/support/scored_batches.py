"""Simulated predictions of two fixed models for one labelled batch."""

import numpy as np
import pandas as pd
from scipy.special import expit

from foldwise.serving.results import ModelReference
from foldwise.serving.scored_batch import ScoredBatch


def make_batch(name, features, labels, y_score, *, classes=None, **fields):
    """Return a classifier's batch if there are `classes`, and otherwise a regressor's."""
    defaults = {
        "model": ModelReference(name=name, model_id=name),
        "task_name": "classification" if classes else "regression",
        "target_name": "y",
        "output_names": classes or ["y"],
        "id_column": None,
        "metric_name": "macro_f1" if classes else "rmse",
        "ids": pd.Series(np.arange(1, len(features) + 1)).astype("str"),
        "features": features,
        "auxiliary": pd.DataFrame({"y": labels}),
        "y_score": y_score,
        "y_pred": y_score.argmax(axis=1) if classes else y_score[:, 0],
    }
    return ScoredBatch(**defaults | fields)


def simulate_batches(
    seed, *, task="classification", row_count=300, group_count=None, error_scales=(1, 1), is_skewed=False
):
    """Return the batches of `new` and `old`, whose errors are independent and have `error_scales`.

    With `group_count`, the groups have log-normal sizes, and half of each model's error variance is shared within a
    group. `is_skewed` makes one class rare, or the numeric target log-normal.
    """
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=row_count)
    features = pd.DataFrame({"x": signal})
    errors = rng.normal(size=(2, row_count))
    if group_count:
        weights = rng.lognormal(sigma=0.7, size=group_count)
        groups = rng.choice(group_count, row_count, p=weights / weights.sum())
        features["site"] = groups.astype(float)
        errors = (errors + rng.normal(size=(2, group_count))[:, groups]) / np.sqrt(2)
    estimates = signal + 0.5 * np.array(error_scales)[:, None] * errors

    if task == "classification":
        intercept = -3 if is_skewed else 0
        labels = pd.Categorical(np.where(rng.random(row_count) < expit(2 * signal + intercept), "yes", "no"))
        y_scores = [np.column_stack([1 - values, values]) for values in expit(2 * estimates + intercept)]
        classes = ["no", "yes"]
    else:
        transform = np.exp if is_skewed else np.asarray
        labels = transform(signal + 0.5 * rng.normal(size=row_count))
        y_scores = transform(estimates)[:, :, None]
        classes = None
    group_column = "site" if group_count else None
    return [
        make_batch(name, features, labels, y_score, classes=classes, group_column=group_column)
        for name, y_score in zip(["new", "old"], y_scores, strict=True)
    ]
