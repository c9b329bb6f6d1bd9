"""The SHAP values of the final model. Every table and figure has the columns in the order of one ranking."""

from collections.abc import Sequence

import pandas as pd

from foldwise.ensemble.explanation import ModelExplanation
from foldwise.errors import Failure
from foldwise.inspection.associations import pool_identifying_categories
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.report.directions import compute_mean_effects, describe_mean_effects, is_ordered_scale
from foldwise.report.inputs import ReportInputs
from foldwise.report.page import Page
from foldwise.report.plots.dependence import plot_dependence, plot_mean_effects
from foldwise.report.plots.shap_values import plot_beeswarm
from foldwise.utils.formatting import join_words
from foldwise.utils.frames import move_index_to_column

MAX_NAMED_COLUMNS = 3
MAX_DEPENDENCE_COLUMNS = 6
MAX_RANKED_COLUMNS = 12


def add_feature_importance_section(page: Page, inputs: ReportInputs) -> None:
    """Add the ranking of the columns by the final model's SHAP values, and the effect of the first ones."""
    final_explanation = inputs.final_explanation
    if isinstance(final_explanation, Failure):
        page.add_section("Importance", f"The final model could not be explained: {final_explanation.format_reason()}")
        return
    explanation = final_explanation.explanation
    importance = explanation.compute_importance()
    ranking = importance.mean(axis=1)
    page.add_section("Importance", describe_ranking(ranking))
    page.add_text(
        "A SHAP value is the contribution of one column to one row's prediction. The bars are each column's mean "
        f"absolute SHAP value on {len(explanation.values)} {final_explanation.sample_description}. They show what the "
        "model uses, not what causes the outcome."
    )
    page.add_bar_chart(ranking.head(MAX_RANKED_COLUMNS).to_dict())
    page.add_table(
        "importance",
        move_index_to_column(importance, "column"),
        caption="The mean absolute SHAP value of every column",
        collapsed=True,
        raw_headings=True,
    )
    _add_dependence_plots(page, inputs, final_explanation, ranking.index[:MAX_DEPENDENCE_COLUMNS])
    _add_beeswarms(page, inputs, explanation, ranking.index[:MAX_RANKED_COLUMNS])


def describe_ranking(ranking: pd.Series) -> str:
    """Name the first columns of `ranking`, which holds the importances in descending order."""
    shares = (ranking[ranking > 0] / ranking.sum()).head(MAX_NAMED_COLUMNS)
    if shares.empty:
        return "No column affects the final model's predictions."
    columns = join_words([f"{column!r} ({share:.0%})" for column, share in shares.items()])
    return f"The final model relies most on {columns}, by share of the total feature importance."


def _add_dependence_plots(
    page: Page, inputs: ReportInputs, model_explanation: ModelExplanation, columns: Sequence[str]
) -> None:
    explanation = model_explanation.explanation
    all_effects, outcome = inputs.task.formatter.aggregate_shap_values(explanation.values)
    text_columns = inputs.get_column_names("text")
    dataset = inputs.dataset
    entities = dataset.grouping.get_row_entities(len(dataset.y))
    page.add_subsection("Dependence plots")
    page.add_text(f"How the value of each leading column changes {outcome}.")
    effects_by_column = {}
    for column in columns:
        effects = all_effects[:, explanation.columns.index(column)]
        features = model_explanation.features[[column]]
        values = pool_identifying_categories(features, dataset.labelled.features, entities)[column]
        if column in text_columns:  # free text is grouped only by whether it is present
            values = pd.Series("some text", values.index).where(values.notna())
        mean_effects = compute_mean_effects(values, effects)
        if mean_effects.empty:
            continue
        effects_by_column[column] = mean_effects
        if is_ordered_scale(values):
            figure = plot_dependence(values, effects, column=column)
        else:
            figure = plot_mean_effects(mean_effects, column=column)
        caption = describe_mean_effects(mean_effects, column=column, outcome=outcome)
        page.add_figure(f"direction_{len(effects_by_column)}", figure, caption=caption)
    if effects_by_column:
        page.write_table("directions", pd.concat(effects_by_column, names=["column"]).reset_index("column"))


def _add_beeswarms(page: Page, inputs: ReportInputs, explanation: ShapExplanation, columns: Sequence[str]) -> None:
    page.add_subsection("SHAP values by row")
    target = inputs.config.target
    for output_index in inputs.task.formatter.select_plotted_outputs(inputs.dataset.y):
        output_name = explanation.output_names[output_index]
        title = target if output_name == target else f"{target} = {output_name}"
        page.add_figure(
            f"beeswarm_{output_index}",
            plot_beeswarm(explanation, output_index=output_index, title=title, columns=columns),
            caption="One point per row, colored by the column's value.",
        )
