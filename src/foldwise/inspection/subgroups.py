"""Scores within the subgroups that a column defines."""

import numpy as np
import pandas as pd

from foldwise.data.anonymity import find_frequent_values, find_shared_values, names_entities, resolve_entities
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT
from foldwise.inspection.bin_labels import describe_bins
from foldwise.metrics.base import Metric
from foldwise.metrics.estimation import estimate_score
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.task import Task
from foldwise.utils.binning import assign_quantile_intervals
from foldwise.utils.weights import take_weights

MAX_SUBGROUP_COUNT = 12
QUANTILE_BIN_COUNT = 4
OTHER_SUBGROUP = "(other)"
MISSING_SUBGROUP = "(missing)"


def assign_subgroups(values: pd.Series, entities: np.ndarray) -> pd.Series:
    """Return the name of each row's subgroup, as a categorical series.

    Numbers and dates with many distinct values are binned into quartiles. Missing values form a subgroup. Rare
    categories are pooled, and so are those that may identify one of the `entities`, which has a code per row.
    """
    is_identifier = values.nunique() > MAX_SUBGROUP_COUNT and names_entities([str(values.name)], None)
    values = _convert_to_categorical(values)
    categories = values.cat.categories
    is_retained = categories.isin(values.value_counts().index[: 0 if is_identifier else MAX_SUBGROUP_COUNT])
    is_retained &= categories.isin(find_shared_values(values, entities))
    if values.nunique() > MAX_CATEGORY_COUNT:
        is_retained &= categories.isin(find_frequent_values(values))
    retained_categories = categories[is_retained]
    names = values.astype(object).where(values.isin(retained_categories), OTHER_SUBGROUP)
    names = names.where(values.notna(), MISSING_SUBGROUP).astype("str")
    ordered_names = dict.fromkeys([*map(str, retained_categories), OTHER_SUBGROUP, MISSING_SUBGROUP])
    return names.astype(pd.CategoricalDtype(list(ordered_names)))


def _convert_to_categorical(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    if values.nunique() <= MAX_SUBGROUP_COUNT:
        return values.astype("category").cat.rename_categories(lambda value: str(value).removesuffix(".0"))
    intervals = assign_quantile_intervals(values, QUANTILE_BIN_COUNT)
    labels = describe_bins(intervals.cat.categories)
    # Bins whose rounded bounds are equal are merged.
    return intervals.cat.codes.map(dict(enumerate(labels))).astype(pd.CategoricalDtype(list(dict.fromkeys(labels))))


def score_subgroups(
    columns: pd.DataFrame,
    y: np.ndarray,
    predictions: Predictions,
    *,
    task: Task,
    metric: Metric,
    groups: np.ndarray | None = None,
    entities: np.ndarray | None = None,
    sample_weight: np.ndarray | None = None,
) -> pd.DataFrame:
    """Score the predictions within each subgroup of each column.

    Parameters
    ----------
    columns : DataFrame
        The columns that define the subgroups.
    y : ndarray of shape (n_samples,)
        The encoded target.
    predictions : Predictions
        The predictions for the same rows.
    task : Task
        The task, which adds its own rates, such as recall.
    metric : Metric
        The metric to estimate.
    groups : ndarray of shape (n_samples,), optional
        The groups of dependent rows, which the bootstrap resamples as units.
    entities : ndarray of shape (n_samples,), optional
        The entity that each row describes. By default it follows from `groups`; see `resolve_entities`.
    sample_weight : ndarray of shape (n_samples,), optional
        The weight of each row in the scores and rates. `rows` is unweighted.

    Returns
    -------
    DataFrame
        One row per subgroup, with the columns `column`, `level`, `rows`, the metric's name, `low`, `high` and the
        task's rates. A subgroup with fewer than `MIN_ENTITY_COUNT` entities, even after pooling, is omitted.
    """
    if entities is None:
        entities = resolve_entities(groups, len(y))
    rows = []
    for name, values in columns.items():
        subgroups = assign_subgroups(values, entities)
        names = subgroups.cat.categories
        for subgroup in names[names.isin(find_shared_values(subgroups, entities))]:
            indices = np.flatnonzero(subgroups == subgroup)
            subgroup_predictions = predictions.take(indices)
            subgroup_groups = None if groups is None else groups[indices]
            subgroup_weights = take_weights(sample_weight, indices)
            estimate = estimate_score(
                metric,
                y[indices],
                [subgroup_predictions],
                groups=subgroup_groups,
                sample_weight=subgroup_weights,
                random_state=0,
            )
            low, high = estimate.get_bounds()
            rows.append(
                {
                    "column": name,
                    "level": subgroup,
                    "rows": len(indices),
                    metric.name: estimate.score,
                    "low": low,
                    "high": high,
                    **task.summarizer.compute_subgroup_rates(y[indices], subgroup_predictions, subgroup_weights),
                }
            )
    return pd.DataFrame(rows)
