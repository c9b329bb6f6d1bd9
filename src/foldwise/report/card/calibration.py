"""The card's section on the calibration of the final model's nested out-of-fold predictions."""

from collections.abc import Callable
from typing import cast

from matplotlib.figure import Figure

from foldwise.report.blocks import EmbeddedFigure
from foldwise.report.card.entries import Entry, FigureEntry
from foldwise.report.glossary import get_heading
from foldwise.report.inputs import ReportInputs
from foldwise.report.plots.calibration import plot_calibration
from foldwise.report.plots.classification import compute_calibration_curve
from foldwise.report.plots.figures import render_figure
from foldwise.report.plots.style import truncate_label
from foldwise.report.sections.decisions import CALIBRATION_EXPLANATION
from foldwise.report.sections.residuals import describe_error_quantiles, summarize_errors_by_bin
from foldwise.tasks.base import ReportView
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.utils.formatting import format_number


def list_calibration_entries(inputs: ReportInputs) -> list[Entry]:
    """Return a figure of the observed against the predicted values, with the calibration scores in its caption."""
    selection = inputs.selection
    scores = inputs.task.summarizer.compute_calibration(
        selection.y_true, selection.predictions.y_score, inputs.sample_weight
    )
    scores_text = ", ".join(f"{get_heading(name)} {format_number(score)}" for name, score in scores.items())
    entries: list[Entry] = []
    for view in FIGURE_BUILDERS.keys() & inputs.task.definition.report_views:
        figure, explanation = FIGURE_BUILDERS[view](inputs)
        svg = render_figure(figure, "svg", is_generated=inputs.model_summary.is_generated)
        caption = f"On {len(selection.y_true):,} out-of-fold predictions: {scores_text}. {explanation}"
        entries.append(FigureEntry(EmbeddedFigure.from_svg(svg, caption=caption, width_inches=figure.get_figwidth())))
    return entries


def _plot_probabilities(inputs: ReportInputs) -> tuple[Figure, str]:
    target = cast(ClassificationTarget, inputs.task.target)
    y = inputs.selection.y_true
    y_score = inputs.selection.predictions.y_score
    curves = [
        compute_calibration_curve(target.is_event(y), target.get_event_probability(y_score), inputs.sample_weight)
    ]
    explanation = f"The scores and the solid curve are for {truncate_label(target.event_name, 40)}"
    if not target.is_binary:
        curves.append(compute_calibration_curve(y_score.argmax(axis=1) == y, y_score.max(axis=1), inputs.sample_weight))
        explanation += ", and the dashed curve is for each row's most probable class"
    figure = plot_calibration(curves, x_label="predicted probability", y_label="observed", limits=(0, 1))
    return figure, f"{explanation}. {CALIBRATION_EXPLANATION}"


def _plot_values(inputs: ReportInputs) -> tuple[Figure, str]:
    y = inputs.selection.y_true
    y_pred = inputs.selection.predictions.y_pred
    bins = summarize_errors_by_bin(y, y_pred, inputs.sample_weight)
    figure = plot_calibration([(bins["mean_predicted"], bins["mean_actual"])], x_label="predicted", y_label="actual")
    explanation = (
        "Each point has the means of a quantile bin of the predictions, and lies on the line if they are unbiased."
    )
    return figure, f"{describe_error_quantiles(y, y_pred, inputs.sample_weight)} {explanation}"


# Each task has one of these views.
FIGURE_BUILDERS: dict[ReportView, Callable[[ReportInputs], tuple[Figure, str]]] = {
    ReportView.DECISIONS: _plot_probabilities,
    ReportView.RESIDUALS: _plot_values,
}
