"""Definitions of the report's terms, and display names for the columns and values of its tables.

Methods and metrics are described by their specs, in `foldwise.pipeline.registry` and `foldwise.metrics`.
"""

from foldwise.config.components import ComponentConfig
from foldwise.metrics.base import Metric
from foldwise.pipeline.lookup import get_method_spec

AXIS_DESCRIPTIONS = {
    "feature_set": "which columns the model uses",
    "imputer": "how missing values are imputed",
    "resampler": "how the training rows are resampled, weighted or transformed",
    "model": "which estimator is trained",
}
PIPELINE_DEFINITION = (
    "A pipeline is one combination of an imputer, a resampler and a model, as in `native/none/xgboost`."
)
TERM_DEFINITIONS = {
    "pipeline": f"{PIPELINE_DEFINITION} A feature set other than `all` comes first in its name. CSV files call "
    "it `cell`.",
    "component": "One feature set, imputer, resampler or model. Those four are the axes of the grid. CSV files call a "
    "component, and also a category of a column, `level`.",
    "fold": "Cross-validation splits the rows into folds. Each fold in turn is the test set of a model that is trained "
    "without it.",
    "calibrated, uncalibrated": "A calibrated score is computed after the predictions are adjusted for the metric, for "
    "example by moving a threshold. The adjustment is fitted on other folds. An uncalibrated score, `plain` in CSV "
    "files, uses the model's raw predictions.",
    "may be best": "No other pipeline is significantly better. Such a pipeline is also called a contender.",
    "matched pipelines": "Pipelines that differ on one axis only, so that a score difference between them is due to "
    "that axis.",
    "margin": "The largest score difference that has no practical importance. The config key `margin` sets it.",
    "95% interval": "A confidence interval. Such intervals contain the true value in 95% of samples.",
    "adjusted p": "The p-value: how often sampling error alone would produce an association this strong. Holm's method "
    "adjusts it for the number of tests. Below 0.05 is statistically significant. CSV files call it `p_holm`.",
    "SHAP value": "The contribution of one column to one row's prediction.",
}

# Headings by CSV column name. Any other column is shown with spaces in place of underscores.
HEADINGS = {
    "cell": "pipeline",
    "matched_cells": "matched pipelines",
    "contender": "may be best",
    "ensemble_weight": "weight in final model",
    "behind_the_top": "behind the best",
    "ahead": "leader",
    "behind": "trailer",
    "measure": "metric",
    "level": "category",
    "kind": "type",
    "gaps": "missing values",
    "gaps_after_fills": "missing after rules",
    "left_out": "exclusion reason",
    "filled": "imputed",
    "disagrees": "conflicts",
    "cells": "masked values",
    "number_error": "numeric error",
    "category_error": "categorical error",
    "relative_error": "relative error",
    "relation_error": "correlation error",
    "held_out": "test",
    "most_taken_for": "most confused with",
    "how_often": "confusion rate",
    "false_alarms": "false positives",
    "false_alarm_rate": "false positive rate",
    "missed": "false negatives",
    "p_holm": "adjusted p",
    "brier_score": "Brier score",
    "df": "degrees of freedom",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "macro_f1": "macro F1",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "rank_weighted_error": "rank-weighted error",
    "low": "95% from",
    "high": "95% to",
    "sd": "SD over folds",
}
# A column such as `macro_f1_low` follows its metric's column, so its heading omits the metric.
STATISTIC_SUFFIXES = ("low", "high", "sd")

# Display names of the stored values of the columns `standing` and `outcome`.
VALUE_LABELS = {"the same": "equivalent", "not yet known": "inconclusive"}


def get_heading(column_name: str) -> str:
    """Return the heading for a column that foldwise names, such as `macro_f1_plain`."""
    if column_name in HEADINGS:
        return HEADINGS[column_name]
    prefix, _, suffix = column_name.rpartition("_")
    if suffix in STATISTIC_SUFFIXES:
        return HEADINGS[suffix]
    if suffix == "plain":
        return f"uncalibrated {get_heading(prefix)}"
    return column_name.replace("_", " ")


def get_value_label(stored_value: str) -> str:
    """Return the display name of a comparison's standing or outcome."""
    return VALUE_LABELS.get(stored_value, str(stored_value))


def describe_metric(metric: Metric) -> str:
    """Return the sentences that define `metric`, or its direction if it has no description."""
    description = metric.description or f"is better when it is {'higher' if metric.higher_is_better else 'lower'}."
    return f"{metric.title[0].upper()}{metric.title[1:]} {description}"


def describe_component(axis: str, component: ComponentConfig) -> str:
    """Return a verb phrase that says what `component` does, such as "averages many decision trees"."""
    if component.params.get("keep") or component.params.get("drop"):
        return "uses a custom selection of columns"
    return get_method_spec(axis, component).description
