"""Small grids whose true ranking is known by construction, for verdicts.py.

The label depends on features that are independent and identically distributed, and differ only in their weights. So
two pipelines are equivalent if they differ only in a seed or in features of equal weight, and otherwise the one whose
features have the larger weights is better.

A pipeline is named like "i0/r1/m0". The first letter of a component is its axis: imputer, resampler or model.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from lightgbm import LGBMClassifier
from scipy.signal import lfilter
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from foldwise.metrics.base import Metric
from foldwise.metrics.classification import MACRO_F1

IMPUTERS = ("i0", "i1", "i2")
RESAMPLERS = ("r0", "r1")
MODELS = ("m0", "m1")
# The weight of each component's feature, in the grids whose pipelines differ.
COMPONENT_WEIGHTS = {"i0": 0.9, "i1": 0.6, "i2": 0, "r0": 0.5, "r1": 0.5, "m0": 0.45, "m1": 0}
RANKED_FEATURE_WEIGHTS = (1, *COMPONENT_WEIGHTS.values())

EQUIVALENT_PIPELINE_NAMES = [
    f"{imputer}/{resampler}/m0" for imputer, resampler in itertools.product(IMPUTERS, RESAMPLERS)
]
# One shared feature, and one for each of the equivalent pipelines.
FEATURE_COUNT = 1 + len(EQUIVALENT_PIPELINE_NAMES)
ROWS_PER_GROUP = 8
# The first time-ordered training set contains at least the first of this many equal periods.
PERIOD_COUNT = 7
MAX_SEED = 2**31


@dataclass
class SyntheticPipeline:
    """An unfitted model, the features that it uses, and its true quality, of which only the order matters."""

    model: BaseEstimator
    feature_indices: list[int]
    quality: float = 0


@dataclass
class SyntheticGrid:
    """A table, and the pipelines to compare on it.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        The features.
    y : ndarray of shape (n_samples,)
        The class indices, or the values of a numeric target.
    pipelines : dict of str to SyntheticPipeline
        By pipeline name.
    groups, times : ndarray of shape (n_samples,) or None
        The group codes and the time codes that the folds must respect.
    metric : Metric
        The primary metric, which also determines the task.
    """

    X: np.ndarray
    y: np.ndarray
    pipelines: dict[str, SyntheticPipeline]
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    metric: Metric = MACRO_F1


def _draw_labels(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    noise = rng.logistic(size=len(log_odds))
    return (log_odds + noise > 0).astype(int)


def compute_symmetric_signal(X: np.ndarray) -> np.ndarray:
    """Return a linear signal in which all features but the first have the same weight."""
    return X[:, 0] + 0.6 * X[:, 1:].sum(axis=1)


def _make_logistic_regression() -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky")


def _make_lightgbm(seed: int) -> LGBMClassifier:
    return LGBMClassifier(
        n_estimators=15,
        learning_rate=0.3,
        num_leaves=8,
        subsample=0.6,
        subsample_freq=1,
        n_jobs=1,
        verbose=-1,
        random_state=seed,
    )


def _make_small_forest(seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(n_estimators=3, max_features=1, random_state=seed)


def make_symmetric_pipelines(model: BaseEstimator) -> dict[str, SyntheticPipeline]:
    """Return pipelines that use the first feature and one other, which is different for each."""
    return {
        name: SyntheticPipeline(model, feature_indices=[0, feature_index])
        for feature_index, name in enumerate(EQUIVALENT_PIPELINE_NAMES, start=1)
    }


def _generate_seed_grid(
    rng: np.random.Generator, row_count: int, make_model: Callable[[int], BaseEstimator]
) -> SyntheticGrid:
    feature_count = 5
    X = rng.normal(size=(row_count, feature_count))
    y = _draw_labels(rng, 1.3 * X[:, 0] - 0.9 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3] - 1.3)
    pipelines = {}
    for name in EQUIVALENT_PIPELINE_NAMES:
        seed = int(rng.integers(MAX_SEED))
        pipelines[name] = SyntheticPipeline(make_model(seed), feature_indices=list(range(feature_count)))
    return SyntheticGrid(X, y, pipelines)


def generate_lightgbm_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate LightGBM models that differ only in their seeds."""
    return _generate_seed_grid(rng, row_count, _make_lightgbm)


def generate_forest_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate forests that differ only in their seeds, and have so few trees that the seed variance is high."""
    return _generate_seed_grid(rng, row_count, _make_small_forest)


def generate_symmetric_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate pipelines that differ only in features of equal weight."""
    X = rng.normal(size=(row_count, FEATURE_COUNT))
    y = _draw_labels(rng, compute_symmetric_signal(X) - 1.5)
    return SyntheticGrid(X, y, make_symmetric_pipelines(_make_logistic_regression()))


def generate_rare_class_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate two rare classes, and pipelines that differ only in a noise feature.

    Their scores differ only by the sampling error of their tuned decision weights.
    """
    X = rng.normal(size=(row_count, FEATURE_COUNT))
    slopes = np.array([0, 1.2, -1.2])
    intercepts = np.array([0, -2.2, -2.8])
    logits = X[:, :1] * slopes + intercepts
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return SyntheticGrid(X, y, make_symmetric_pipelines(_make_logistic_regression()))


def generate_grouped_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate equivalent pipelines on groups of similar rows that share a label."""
    group_features = rng.normal(size=(row_count // ROWS_PER_GROUP, FEATURE_COUNT))
    group_labels = _draw_labels(rng, compute_symmetric_signal(group_features) - 1)
    y = group_labels.repeat(ROWS_PER_GROUP)
    X = group_features.repeat(ROWS_PER_GROUP, axis=0) + rng.normal(0, 0.3, (len(y), FEATURE_COUNT))
    return SyntheticGrid(
        X, y, make_symmetric_pipelines(_make_logistic_regression()), groups=np.arange(len(y)) // ROWS_PER_GROUP
    )


def generate_time_series_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate equivalent pipelines on rows whose features and label noise, and so errors, are autocorrelated."""
    innovations = rng.normal(size=(row_count, FEATURE_COUNT + 1))
    series = lfilter([0.44], [1, -0.9], innovations, axis=0)
    X = series[:, :FEATURE_COUNT]
    label_noise = series[:, FEATURE_COUNT]
    y = (compute_symmetric_signal(X) + 1.5 * label_noise > 1).astype(int)

    first_period_has_one_class = np.ptp(y[: row_count // PERIOD_COUNT]) == 0
    if first_period_has_one_class:  # No model could be fitted on it.
        return generate_time_series_grid(rng, row_count)
    return SyntheticGrid(X, y, make_symmetric_pipelines(_make_logistic_regression()), times=np.arange(row_count))


def make_ranked_pipelines(model: BaseEstimator) -> dict[str, SyntheticPipeline]:
    """Return pipelines in which each component adds one feature, with its weight in `COMPONENT_WEIGHTS`."""
    feature_index_by_component = {component: index for index, component in enumerate(COMPONENT_WEIGHTS, start=1)}
    pipelines = {}
    for components in itertools.product(IMPUTERS, RESAMPLERS, MODELS):
        component_indices = [feature_index_by_component[component] for component in components]
        pipelines["/".join(components)] = SyntheticPipeline(
            model,
            feature_indices=[0, *component_indices],
            quality=sum(COMPONENT_WEIGHTS[component] ** 2 for component in components),
        )
    return pipelines


def _generate_ranked_grid(rng: np.random.Generator, row_count: int, *, signal_scale: float) -> SyntheticGrid:
    X = rng.normal(size=(row_count, len(RANKED_FEATURE_WEIGHTS)))
    y = _draw_labels(rng, signal_scale * (X @ RANKED_FEATURE_WEIGHTS - 1.7))
    return SyntheticGrid(X, y, make_ranked_pipelines(_make_logistic_regression()))


def generate_small_difference_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate imputers and models that differ slightly, and resamplers that are equivalent."""
    return _generate_ranked_grid(rng, row_count, signal_scale=1)


def generate_large_difference_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate imputers and models that differ clearly, and resamplers that are equivalent."""
    return _generate_ranked_grid(rng, row_count, signal_scale=3)


# The keys are the values of `--grids` in verdicts.py.
CLASSIFICATION_GRIDS: dict[str, Callable[[np.random.Generator, int], SyntheticGrid]] = {
    "other seeds": generate_lightgbm_grid,
    "mirrored columns": generate_symmetric_grid,
    "unstable forests": generate_forest_grid,
    "tuned decisions": generate_rare_class_grid,
    "groups": generate_grouped_grid,
    "time": generate_time_series_grid,
    "small differences": generate_small_difference_grid,
    "large differences": generate_large_difference_grid,
}
