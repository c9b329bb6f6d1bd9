"""Snapshots of simulated runs, whose predictions are the true signal plus noise."""

import numpy as np
import pandas as pd
from scipy.special import expit

from foldwise.config.objective import Objective
from foldwise.diff.snapshot import FINAL_MODEL, ScoredRows, Snapshot, SnapshotHeader, TargetInfo, ValidationInfo
from foldwise.postprocessing.predictions import Predictions

POPULATION_SIZE = 3_000
SIGNAL = np.random.default_rng(0).normal(-1, 2, POPULATION_SIZE)
VALUES = SIGNAL + np.random.default_rng(1).logistic(size=POPULATION_SIZE)
LABELS = (VALUES > 0).astype(int)


def simulate_predictions(task, row_numbers, noise, seed):
    signal = (SIGNAL + noise * np.random.default_rng([seed, 2]).normal(size=POPULATION_SIZE))[row_numbers]
    if task == "regression":
        return Predictions(signal[:, None], signal)
    return Predictions(np.column_stack([expit(-signal), expit(signal)]), (signal > 0).astype(int))


def hash_column(name, row_numbers):
    return pd.util.hash_array(np.array([f"{name}{number}" for number in row_numbers], object))


def make_snapshot(
    row_numbers=range(1_000),
    *,
    noise=0.5,
    seed=0,
    task="classification",
    metric=None,
    pipeline_noises=frozendict(),
    repeat_count=1,
    column_names=("a", "b", "c"),
    rows=frozendict(),
    target=frozendict(),
    validation=frozendict(),
    **header,
):
    """Simulate a run on some rows of one population. `rows`, `target`, `validation` and `header` override fields."""
    row_numbers = np.asarray(row_numbers)
    is_regression = task == "regression"
    row_arrays = {
        "id_hashes": row_numbers,
        "column_names": np.array(column_names),
        "value_hashes": np.array([hash_column(name, row_numbers) for name in column_names]),
        "y": (VALUES if is_regression else LABELS)[row_numbers],
        "fold_assignments": np.random.default_rng(seed).integers(5, size=(repeat_count, len(row_numbers))),
    }
    classes = [] if is_regression else ["no", "yes"]
    defaults = {
        "target": TargetInfo(**{"task": task, "name": "y", "classes": classes, **target}),
        "validation": ValidationInfo(**{"scheme": "random", "training_fraction": 0.8, **validation}),
        "objective": Objective(metric=metric or ("rmse" if is_regression else "macro_f1")),
        "tune_decisions": True,
        "id_column": "id",
        "labelled_count": len(row_numbers),
        "feature_hashes": {},
        "leakage_candidates": [],
    }
    predictions = {
        name: [simulate_predictions(task, row_numbers, model_noise, seed + repeat) for repeat in range(repeat_count)]
        for name, model_noise in {FINAL_MODEL: noise, **pipeline_noises}.items()
    }
    return Snapshot(
        header=SnapshotHeader(**defaults | header), rows=ScoredRows(**{**row_arrays, **rows}), predictions=predictions
    )
