"""The part of the first screen that shows which methods matter."""

from foldwise.comparison.findings import describe_racing
from foldwise.config.axes import AXES, Axis
from foldwise.report.blocks import EffectRow, EffectsBlock, TextStyle
from foldwise.report.forest_plot import DifferenceAxis, build_effect_row, sum_component_weights
from foldwise.report.glossary import AXIS_DESCRIPTIONS, describe_component, describe_metric
from foldwise.report.inputs import ReportInputs
from foldwise.report.page import Page

PLOT_LEGEND = (
    "A pipeline combines one method of each kind. These are averages over pipelines that differ in one method only, so "
    "a method that is worse on average can still improve the final model. Right of the reference is better. A line is "
    "a 95% interval, and a significant difference is drawn only in the metrics that decide it. The gray band is the "
    "margin, within which a difference is negligible."
)


def add_effects(page: Page, inputs: ReportInputs) -> None:
    """Add each component with its description, its weight in the final model, and its average effect."""
    page.add_subsection("Which methods matter, on average")
    means = [mean for mean in inputs.marginal_means if mean.axis in inputs.relevant_axis_names]
    criteria = inputs.comparison_results.comparison.criteria if means else []
    difference_axes = [DifferenceAxis(criterion, means) for criterion in criteria]
    rows_by_title = {}
    for axis in AXES:
        if axis.name in inputs.relevant_axis_names:
            title = f"{axis.title.capitalize()}: {AXIS_DESCRIPTIONS[axis.name]}"
            rows_by_title[title] = _build_rows(inputs, axis, difference_axes)
    page.add_block(EffectsBlock([axis.build_scale() for axis in difference_axes], rows_by_title))
    for note in inputs.verdict.answer.describe_effects():
        page.add_text(note)
    if means:
        page.add_text(" ".join([PLOT_LEGEND, *_describe_secondary_metrics(inputs)]), TextStyle.ASIDE)
        for note in describe_racing(inputs.comparison_results.comparison):
            page.add_text(note, TextStyle.ASIDE)


def _describe_secondary_metrics(inputs: ReportInputs) -> list[str]:
    drawn_names = {criterion.name for criterion in inputs.comparison_results.comparison.criteria}
    _, *metrics = inputs.task.metrics.list_compared(inputs.metric)
    return [describe_metric(metric) for metric in metrics if metric.name in drawn_names]


def _build_rows(inputs: ReportInputs, axis: Axis, difference_axes: list[DifferenceAxis]) -> list[EffectRow]:
    means = {mean.component: mean for mean in inputs.marginal_means if mean.axis == axis.name}
    weights = sum_component_weights(inputs.model_summary.pipeline_weights, axis.name)
    return [
        build_effect_row(
            component.name,
            means.get(component.name),
            difference_axes,
            description=describe_component(axis.name, component),
            model_weight=weights[component.name],
        )
        for component in inputs.get_scored_components(axis)
    ]
