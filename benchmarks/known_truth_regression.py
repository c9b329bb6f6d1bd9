"""Grids with a numeric target whose true ranking by RMSE is known by construction, as in known_truth.py."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from known_truth import (
    EQUIVALENT_PIPELINE_NAMES,
    FEATURE_COUNT,
    IMPUTERS,
    MAX_SEED,
    RANKED_FEATURE_WEIGHTS,
    ROWS_PER_GROUP,
    SyntheticGrid,
    SyntheticPipeline,
    compute_symmetric_signal,
    make_ranked_pipelines,
    make_symmetric_pipelines,
)
from lightgbm import LGBMRegressor
from scipy.signal import lfilter
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import GammaRegressor, LinearRegression

from foldwise.metrics.regression import RMSE

# Maps a generator and a linear signal, with a standard deviation of about 1.7, to the target.
TargetSampler = Callable[[np.random.Generator, np.ndarray], np.ndarray]

EXTREME_ROW_FRACTION = 0.03


def draw_gaussian_target(rng: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    """Add normal noise."""
    return signal + rng.normal(size=len(signal))


def draw_heavy_tailed_target(rng: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    """Add noise that has a variance but no third moment."""
    return signal + rng.standard_t(2.5, size=len(signal))


def draw_skewed_target(rng: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    """Draw a log-normal target, whose noise grows with its mean."""
    return np.exp(draw_gaussian_target(rng, signal) / 2)


def draw_zero_inflated_target(rng: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    """Draw a log-normal target that is 0 in about 70% of the rows."""
    is_positive = draw_gaussian_target(rng, signal) > 1
    return is_positive * draw_skewed_target(rng, signal)


def generate_symmetric_grid(rng: np.random.Generator, row_count: int, *, draw_target: TargetSampler) -> SyntheticGrid:
    """Generate pipelines that differ only in features of equal weight."""
    X = rng.normal(size=(row_count, FEATURE_COUNT))
    y = draw_target(rng, compute_symmetric_signal(X))
    return SyntheticGrid(X, y, make_symmetric_pipelines(LinearRegression()), metric=RMSE)


def generate_seed_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate LightGBM models of a skewed target that differ only in their seeds."""
    X = rng.normal(size=(row_count, 4))
    y = draw_skewed_target(rng, 1.3 * X[:, 0] - 0.9 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3])
    pipelines = {}
    for name in EQUIVALENT_PIPELINE_NAMES:
        model = LGBMRegressor(n_estimators=15, learning_rate=0.3, num_leaves=8, subsample=0.6, subsample_freq=1)
        model.set_params(n_jobs=1, verbose=-1, random_state=int(rng.integers(MAX_SEED)))
        pipelines[name] = SyntheticPipeline(model, feature_indices=list(range(X.shape[1])))
    return SyntheticGrid(X, y, pipelines, metric=RMSE)


def generate_grouped_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate equivalent pipelines on groups of rows with similar features and similar values of a skewed target."""
    group_features = rng.normal(size=(row_count // ROWS_PER_GROUP, FEATURE_COUNT))
    group_means = draw_skewed_target(rng, compute_symmetric_signal(group_features))
    groups = np.arange(len(group_means)).repeat(ROWS_PER_GROUP)
    y = group_means[groups] * rng.lognormal(0, 0.2, len(groups))
    X = group_features[groups] + rng.normal(0, 0.3, (len(y), FEATURE_COUNT))
    return SyntheticGrid(X, y, make_symmetric_pipelines(LinearRegression()), groups=groups, metric=RMSE)


def generate_time_series_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate equivalent pipelines on rows whose features and noise are autocorrelated."""
    series = lfilter([0.44], [1, -0.9], rng.normal(size=(row_count, FEATURE_COUNT + 1)), axis=0)
    X = series[:, :FEATURE_COUNT]
    y = compute_symmetric_signal(X) + series[:, FEATURE_COUNT]
    return SyntheticGrid(X, y, make_symmetric_pipelines(LinearRegression()), times=np.arange(row_count), metric=RMSE)


def generate_ranked_grid(rng: np.random.Generator, row_count: int, *, draw_target: TargetSampler) -> SyntheticGrid:
    """Generate imputers and models that differ, and resamplers that are equivalent."""
    X = rng.normal(size=(row_count, len(RANKED_FEATURE_WEIGHTS)))
    y = draw_target(rng, X @ RANKED_FEATURE_WEIGHTS)
    return SyntheticGrid(X, y, make_ranked_pipelines(LinearRegression()), metric=RMSE)


def _make_two_model_grid(
    rng: np.random.Generator, X: np.ndarray, y: np.ndarray, *, better: SyntheticPipeline, worse: SyntheticPipeline
) -> SyntheticGrid:
    """Cross two models with equivalent imputers, each of which adds a noise feature."""
    pipelines = {}
    models = {"m0": (better, 1), "m1": (worse, 0)}
    for (noise_index, imputer), model_name in itertools.product(enumerate(IMPUTERS, start=X.shape[1]), models):
        pipeline, quality = models[model_name]
        feature_indices = [*pipeline.feature_indices, noise_index]
        pipelines[f"{imputer}/r0/{model_name}"] = SyntheticPipeline(pipeline.model, feature_indices, quality)
    noise_features = rng.normal(size=(len(y), len(IMPUTERS)))
    return SyntheticGrid(np.hstack([X, noise_features]), y, pipelines, metric=RMSE)


def generate_mean_against_median_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate a model of the mean, which has the better RMSE, and a model of the median, which has the better MAE.

    The skewness depends on a feature, so no linear correction turns one model into the other.
    """
    X = np.column_stack([rng.normal(size=row_count), rng.integers(2, size=row_count)])
    y = rng.lognormal(0.5 * X[:, 0], np.where(X[:, 1], 1.2, 0.4))
    mean_model = GammaRegressor(alpha=0, solver="newton-cholesky")
    median_model = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    return _make_two_model_grid(
        rng, X, y, better=SyntheticPipeline(mean_model, [0, 1]), worse=SyntheticPipeline(median_model, [0, 1])
    )


def generate_tail_against_bulk_grid(rng: np.random.Generator, row_count: int) -> SyntheticGrid:
    """Generate a model that has the better RMSE because of a few extreme rows, and is worse on all other rows.

    The rank-weighted error favors the wrong model, so this is its worst case.
    """
    is_extreme = rng.random(row_count) < EXTREME_ROW_FRACTION
    shared, bulk, tail = rng.normal(size=(3, row_count))
    X = np.column_stack([shared, is_extreme, bulk * ~is_extreme, tail * is_extreme])
    y = draw_gaussian_target(rng, X @ [2, 30, 0.7, 6])
    return _make_two_model_grid(
        rng,
        X,
        y,
        better=SyntheticPipeline(LinearRegression(), [0, 1, 3]),
        worse=SyntheticPipeline(LinearRegression(), [0, 1, 2]),
    )


# The keys are values of `--grids` in verdicts.py.
REGRESSION_GRIDS: dict[str, Callable[[np.random.Generator, int], SyntheticGrid]] = {
    "Gaussian": functools.partial(generate_symmetric_grid, draw_target=draw_gaussian_target),
    "heavy tails": functools.partial(generate_symmetric_grid, draw_target=draw_heavy_tailed_target),
    "skewed": functools.partial(generate_symmetric_grid, draw_target=draw_skewed_target),
    "zero-inflated": functools.partial(generate_symmetric_grid, draw_target=draw_zero_inflated_target),
    "skewed, other seeds": generate_seed_grid,
    "skewed, groups": generate_grouped_grid,
    "Gaussian, time": generate_time_series_grid,
    "Gaussian, differences": functools.partial(generate_ranked_grid, draw_target=draw_gaussian_target),
    "heavy tails, differences": functools.partial(generate_ranked_grid, draw_target=draw_heavy_tailed_target),
    "skewed, differences": functools.partial(generate_ranked_grid, draw_target=draw_skewed_target),
    "mean against median": generate_mean_against_median_grid,
    "tail against bulk": generate_tail_against_bulk_grid,
}
