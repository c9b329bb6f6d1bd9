"""The effect of resampling on the training rows."""

import numpy as np
import pandas as pd

from foldwise.comparison.findings import NO_RESAMPLING
from foldwise.comparison.results import ComparisonResults
from foldwise.errors import Failure
from foldwise.model_selection.preprocessing import PreprocessedFold
from foldwise.pipeline.factory import resample_rows
from foldwise.report.inputs import DraftInputs
from foldwise.report.page import Page
from foldwise.report.plots.distributions import WeightedSample, plot_resampled_feature
from foldwise.utils.frames import move_index_to_column
from foldwise.utils.sampling import sample_indices

MAX_RESAMPLED_ROWS = 5_000
# A column with more distinct values is preferred for the histogram.
MAX_DISCRETE_VALUE_COUNT = 10


def add_resampling(page: Page, inputs: DraftInputs) -> None:
    """Add the class counts and one feature's distribution after each resampler, if the grid rebalances classes."""
    classes = inputs.dataset.preprocessor.classes_
    if not classes or inputs.comparison_results.components_by_axis["resampler"] == [NO_RESAMPLING]:
        return
    page.add_subsection("Resampling")
    page.add_table(
        "class_counts",
        _build_class_count_table(inputs.comparison_results.shared_results, classes),
        caption="Training rows per class, averaged over the folds. A weighted row counts by its weight.",
        raw_headings=True,
    )
    if not isinstance(inputs.first_fold, Failure):
        _add_resampled_feature(page, inputs, inputs.first_fold[0])


def _build_class_count_table(results: ComparisonResults, classes: list[str]) -> pd.DataFrame:
    """Return the class counts before resampling and after each resampler, from the resampler's best pipeline."""
    leaderboard = results.scored_leaderboard
    counts: dict[str, list[float | None]] = {}
    for resampler in results.components_by_axis["resampler"]:
        best_pipeline = leaderboard.index[leaderboard["resampler"] == resampler][0]
        scores = results.pipeline_results[best_pipeline].overall_scores
        counts.setdefault("(before)", [scores[f"rows_before/{label}"] for label in classes])
        counts[resampler] = [scores[f"rows_after/{label}"] for label in classes]
    return move_index_to_column(pd.DataFrame(counts, index=classes).round().astype(int), "class")


def _add_resampled_feature(page: Page, inputs: DraftInputs, fold: PreprocessedFold) -> None:
    indices = sample_indices(len(fold.y_train), MAX_RESAMPLED_ROWS, fold.context.seed)
    X = fold.X_train.iloc[indices]
    y = fold.y_train[indices]
    numeric_features = X.select_dtypes("number").dropna(axis=1, how="all")
    if numeric_features.empty:
        return
    column = _select_most_separating_column(numeric_features, y)

    scored_resamplers = inputs.comparison_results.components_by_axis["resampler"]
    samples = {}
    for resampler in inputs.config.resamplers:
        if resampler.name in scored_resamplers and resampler.method != NO_RESAMPLING:
            X_resampled, sample_weight = resample_rows(resampler, X, y, fold.context)
            samples[resampler.name] = WeightedSample(X_resampled[column], sample_weight)
    page.add_figure(
        "resampled_feature",
        plot_resampled_feature(X[column], samples),
        caption="A column that separates the classes, in the imputed training rows of the first fold.",
    )


def _select_most_separating_column(features: pd.DataFrame, y: np.ndarray) -> str:
    """Return the column whose variance the class explains best, since rebalancing changes it most."""
    explained_variance = (features.groupby(y).transform("mean").var() / features.var()).fillna(0)
    is_continuous = features.nunique() > MAX_DISCRETE_VALUE_COUNT
    # The explained variance is at most 1, so a continuous column takes precedence.
    return (explained_variance + is_continuous).idxmax()
