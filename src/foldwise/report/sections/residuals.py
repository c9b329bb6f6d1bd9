"""The final model's errors on a numeric target."""

import numpy as np
import pandas as pd

from foldwise.metrics.sample_weights import compute_group_means, compute_quantile
from foldwise.postprocessing.predictions import Predictions
from foldwise.report.page import Page
from foldwise.report.plots.regression import plot_residuals
from foldwise.tasks.regression.task import RegressionTask
from foldwise.utils.binning import compute_quantile_strata
from foldwise.utils.formatting import format_number
from foldwise.utils.sampling import sample_indices
from foldwise.utils.weights import take_weights

MAX_PLOTTED_ROWS = 1_500
MAX_BIN_COUNT = 10
MIN_BIN_SIZE = 25


def add_residuals_section(
    page: Page, task: RegressionTask, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
) -> None:
    """Add the quantiles of the absolute error, the coverage of the prediction intervals, and the residual plot."""
    y_pred = predictions.y_pred
    page.add_section("Errors", describe_error_quantiles(y, y_pred, sample_weight))
    coverage = task.summarizer.compute_calibration(y, predictions.y_score, sample_weight).get("coverage")
    if coverage:
        page.add_text(f"The prediction intervals cover {coverage:.1%} of the true values.")

    marker_note = "" if sample_weight is None else ", with an area proportional to its weight"
    indices = sample_indices(len(y), MAX_PLOTTED_ROWS, random_state=0)
    page.add_figure(
        "residuals",
        plot_residuals(y[indices], y_pred[indices], take_weights(sample_weight, indices), title=task.target.name),
        caption=f"One point per row{marker_note}. A perfect prediction lies on the line.",
    )
    page.add_table(
        "errors_by_size",
        summarize_errors_by_bin(y, y_pred, sample_weight),
        caption="Errors by quantile bin of the predictions, in ascending order",
        collapsed=True,
    )


def describe_error_quantiles(y_true: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None) -> str:
    """Return a sentence with the median and the 90% quantile of the absolute error."""
    errors = np.abs(y_true - y_pred)
    median_error, high_error = [compute_quantile(errors, level, sample_weight) for level in (0.5, 0.9)]
    return (
        f"50% of the predictions are within {format_number(median_error)} of the true value, and 90% are within "
        f"{format_number(high_error)}."
    )


def summarize_errors_by_bin(y_true: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None) -> pd.DataFrame:
    """Return the mean prediction, actual value and absolute error, and the row count, by quantile bin of `y_pred`."""
    samples = pd.DataFrame({"predicted": y_pred, "actual": y_true, "error": np.abs(y_true - y_pred)})
    bins = compute_quantile_strata(y_pred, max_bin_count=MAX_BIN_COUNT, min_bin_size=MIN_BIN_SIZE)
    return compute_group_means(samples, bins, sample_weight).add_prefix("mean_").assign(rows=np.bincount(bins))
