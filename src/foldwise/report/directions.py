"""The direction of a column's effect: its mean SHAP value by category or range of values, and where it is missing."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from foldwise.inspection.associations import OTHER_CATEGORIES
from foldwise.utils.formatting import format_number

MAX_BIN_COUNT = 5
# A numeric column with at most this many distinct values is not binned. Further categories are pooled.
MAX_CATEGORY_COUNT = 7
MIN_GROUP_SIZE = 3
MISSING_LABEL = "(missing)"
OTHER_CATEGORIES_LABEL = "(others)"
MIN_VALUE_WITHOUT_DECIMALS = 1_000
MIN_EFFECT_WITHOUT_DECIMALS = 100


def is_ordered_scale(values: pd.Series) -> bool:
    """Return whether `values` are numbers or dates with too many distinct values to list."""
    return values.dtype.kind in "fM" and values.nunique() > MAX_CATEGORY_COUNT


def compute_mean_effects(values: pd.Series, effects: np.ndarray) -> pd.DataFrame:
    """Average the effects of one column within groups of its values.

    Parameters
    ----------
    values : Series
        The values of the column. Floats and dates are binned where the effect changes, so that a short tail with
        another effect has its own bin. Other values are treated as categories.
    effects : ndarray of shape (n_samples,)
        The column's SHAP value for each row.

    Returns
    -------
    DataFrame
        The columns `value`, `rows` and `effect`, with one row per bin or category, and one for the missing values.
        Groups of fewer than `MIN_GROUP_SIZE` rows are omitted.
    """
    samples = pd.DataFrame({"value": values.reset_index(drop=True), "effect": effects})
    is_missing = samples["value"].isna()
    observed = samples[~is_missing]
    summaries = []
    if not observed.empty:
        if values.dtype.kind in "fM":
            groups = _assign_labelled_bins(observed["value"], observed["effect"])
        else:
            groups = _pool_rare_categories(observed["value"].astype(str))
        summaries.append(observed["effect"].groupby(groups, observed=True).agg(["size", "mean"]))
    missing_summary = {"size": is_missing.sum(), "mean": samples["effect"][is_missing].mean()}
    summaries.append(pd.DataFrame(missing_summary, index=[MISSING_LABEL]))
    table = pd.concat(summaries).set_axis(["rows", "effect"], axis=1).reset_index(names="value")
    return table[table["rows"] >= MIN_GROUP_SIZE]


def _assign_labelled_bins(values: pd.Series, effects: pd.Series) -> pd.Categorical:
    """Return the bins within which `effects` vary least, labelled by their bounds. Equal values share a bin."""
    bin_indices = values.rank(method="dense")
    if is_ordered_scale(values):
        # Ranks have the order of the values, and are numeric for dates too.
        ranks = bin_indices.to_frame().to_numpy()
        tree = DecisionTreeRegressor(max_leaf_nodes=MAX_BIN_COUNT, min_samples_leaf=MIN_GROUP_SIZE, random_state=0)
        leaf_indices = tree.fit(ranks, effects / (effects.abs().max() or 1)).apply(ranks)
        bin_indices = bin_indices.groupby(leaf_indices).transform("min")
    bounds = values.groupby(bin_indices).agg(["min", "max"]).map(_format_bound)
    labels = bounds["min"].where(bounds["min"] == bounds["max"], bounds["min"] + " to " + bounds["max"])
    return pd.Categorical(bin_indices.map(labels), labels.unique())


def _format_bound(value: float | pd.Timestamp) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return f"{value:,.0f}" if abs(value) >= MIN_VALUE_WITHOUT_DECIMALS else f"{value:.4g}"


def _pool_rare_categories(values: pd.Series) -> pd.Categorical:
    most_frequent = values[values != OTHER_CATEGORIES].value_counts().index[:MAX_CATEGORY_COUNT]
    pooled_values = values.where(values.isin(most_frequent), OTHER_CATEGORIES_LABEL)
    return pd.Categorical(pooled_values, most_frequent.union([OTHER_CATEGORIES_LABEL], sort=False))


def describe_mean_effects(mean_effects: pd.DataFrame, *, column: str, outcome: str) -> str:
    """Describe the largest positive and negative effects of observed values, and the effect of a missing value.

    `mean_effects` is the result of `compute_mean_effects`. `outcome` names what `column` affects, such as "the
    predicted price".
    """
    is_missing = mean_effects["value"] == MISSING_LABEL
    observed = mean_effects[~is_missing]
    groups = pd.concat(
        [
            observed[observed["effect"] > 0].nlargest(1, "effect"),
            observed[observed["effect"] < 0].nsmallest(1, "effect"),
            mean_effects[is_missing & (mean_effects["effect"] != 0)],
        ]
    )
    sentences: list[str] = []
    for _, group in groups.iterrows():
        if sentences:
            sentences.append(_describe_effect(group, subject="it", affected="that"))
        else:
            sentences.append(_describe_effect(group, subject=column, affected=outcome))
    return " ".join(sentences) or f"{column} has no effect on {outcome}."


def _describe_effect(group: pd.Series, *, subject: str, affected: str) -> str:
    value = "missing" if group["value"] == MISSING_LABEL else group["value"]
    verb = "raises" if group["effect"] > 0 else "lowers"
    magnitude = abs(group["effect"])
    amount = format_number(magnitude) if magnitude >= MIN_EFFECT_WITHOUT_DECIMALS else f"{magnitude:.2g}"
    return f"Where {subject} is {value}, it {verb} {affected} by {amount}."
