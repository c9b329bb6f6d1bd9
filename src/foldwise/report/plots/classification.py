"""Plots of a classifier's errors: the confusion matrix, and the ROC, precision-recall and calibration curves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from foldwise.metrics.sample_weights import compute_group_means
from foldwise.report.plots.figures import create_figure
from foldwise.report.plots.heatmap import plot_heatmap
from foldwise.report.plots.style import GRAY, get_line_style, truncate_label
from foldwise.utils.arrays import safe_divide

# With more classes, the zeros of a confusion matrix are left blank.
MAX_CLASSES_WITH_ZEROS = 8
COUNT_DECIMALS = 1  # for weighted counts
MAX_CURVE_CLASSES = 20
MAX_CURVE_POINTS = 200
LEGEND_COLUMN_COUNT = 3
# Just under ten, so that a probability of 1 falls into the tenth bin.
CALIBRATION_BIN_SCALE = 9.999
MIN_CALIBRATION_BIN_SIZE = 10


class CurveFigures(NamedTuple):
    """The one-vs-rest curves of a classifier."""

    roc: Figure
    precision_recall: Figure
    calibration: Figure


def plot_confusion_matrix(confusion: np.ndarray, classes: Sequence[str], *, title: str) -> Figure:
    """Plot a confusion matrix of counts. The colors are normalized by true class, so that rare classes are visible."""
    proportions = safe_divide(confusion, confusion.sum(axis=1, keepdims=True))
    annotations = confusion.round(COUNT_DECIMALS).astype(str)
    if len(classes) > MAX_CLASSES_WITH_ZEROS:
        annotations = np.where(confusion > 0, annotations, "")
    figure = plot_heatmap(proportions, annotations, row_labels=classes, column_labels=classes, title=title)
    bounds = figure.axes[0].get_position()
    figure.text(0.08 / figure.get_figwidth(), (bounds.y0 + bounds.y1) / 2, "true class", rotation=90, va="center")
    figure.text((bounds.x0 + bounds.x1) / 2, 0.17 / figure.get_figheight(), "predicted class", ha="center")
    return figure


def plot_class_curves(
    y: np.ndarray, y_score: np.ndarray, classes: Sequence[str], sample_weight: np.ndarray | None = None
) -> CurveFigures:
    """Plot one-vs-rest curves of the most frequent classes. `y_score` has shape (n_samples, n_classes)."""
    class_indices = np.sort(pd.Series(y).value_counts().index[:MAX_CURVE_CLASSES])
    height = 3.3 + 0.17 * math.ceil(len(class_indices) / LEGEND_COLUMN_COUNT)
    figures = CurveFigures(create_figure(4, height), create_figure(4, height), create_figure(4, height))
    roc_axes = figures.roc.subplots()
    precision_axes = figures.precision_recall.subplots()
    calibration_axes = figures.calibration.subplots()

    for class_index in class_indices:
        is_class = y == class_index
        if is_class.all():
            continue
        probability = y_score[:, class_index]
        style = get_line_style(class_index)
        false_positive_rate, true_positive_rate, _ = roc_curve(is_class, probability, sample_weight=sample_weight)
        label = truncate_label(classes[class_index], 14)
        roc_axes.plot(*_downsample_curve(false_positive_rate, true_positive_rate), label=label, **style)
        precision, recall, _ = precision_recall_curve(
            is_class, probability, sample_weight=sample_weight, drop_intermediate=True
        )
        precision_axes.plot(*_downsample_curve(recall[:-1], precision[:-1]), **style)
        calibration_curve = compute_calibration_curve(is_class, probability, sample_weight)
        calibration_axes.plot(*calibration_curve, marker="o", markersize=3, **style)

    roc_axes.set(title="ROC", xlabel="false positive rate", ylabel="true positive rate")
    precision_axes.set(title="Precision and recall", xlabel="recall", ylabel="precision", ylim=(-0.03, 1.03))
    calibration_axes.set(title="Calibration", xlabel="predicted probability", ylabel="observed frequency")
    for axes in (roc_axes, calibration_axes):
        axes.plot([0, 1], [0, 1], color=GRAY, linewidth=0.8, zorder=0)
    handles, labels = roc_axes.get_legend_handles_labels()
    for figure in figures:
        figure.legend(
            handles, labels, loc="outside lower center", ncols=LEGEND_COLUMN_COUNT, columnspacing=0.8, handlelength=1.2
        )
    return figures


def _downsample_curve(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Select points at equal arc lengths, so that the file size does not grow with the number of rows."""
    arc_lengths = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    target_lengths = np.linspace(0, arc_lengths[-1], MAX_CURVE_POINTS)
    indices = np.unique(np.searchsorted(arc_lengths, target_lengths).clip(max=len(x) - 1))
    return x[indices], y[indices]


def compute_calibration_curve(
    is_class: np.ndarray, probability: np.ndarray, sample_weight: np.ndarray | None
) -> tuple[pd.Series, pd.Series]:
    """Return the mean probability and the observed frequency of each equal-width bin that has enough rows."""
    bin_indices = (probability * CALIBRATION_BIN_SCALE).astype(int)
    means = compute_group_means(
        pd.DataFrame({"predicted": probability, "observed": is_class}), bin_indices, sample_weight
    )
    points = means[np.unique_counts(bin_indices).counts >= MIN_CALIBRATION_BIN_SIZE]
    return points["predicted"], points["observed"]
