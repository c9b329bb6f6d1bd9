"""Analysis of variance of the fold scores.

The fold scores have one row per pipeline, indexed by its components, and one column per fold.
"""

import itertools

import pandas as pd

from foldwise.comparison.paired_tests import ROUNDING_TOLERANCE


def select_complete_grid(fold_scores: pd.DataFrame) -> pd.DataFrame:
    """Drop the folds with a missing score, then drop components until every combination has a pipeline.

    For example, an imputer that only a few models accept is dropped.
    """
    fold_scores = fold_scores.dropna(axis=1)
    while True:
        components = fold_scores.index.to_frame(index=False)
        combination_count = components.nunique().prod()
        if combination_count == len(fold_scores):
            return fold_scores
        axis, component = _find_least_complete_component(components, combination_count)
        fold_scores = fold_scores.drop(component, level=axis)


def compute_anova(fold_scores: pd.DataFrame) -> pd.DataFrame:
    """Decompose the sum of squares of a complete grid by axis and pair of axes, with the fold as a blocking factor.

    Returns
    -------
    DataFrame
        One row per term that has a degree of freedom, with the columns `term`, `df`, `sum_of_squares` and `share`.
    """
    axes = fold_scores.index.names
    scores = fold_scores.rename_axis(columns="fold").stack()
    centered = scores - scores.mean()
    factor_sizes = centered.index.to_frame().nunique()
    main_terms = [(factor,) for factor in (*axes, "fold")]
    interaction_terms = list(itertools.combinations(axes, 2))

    effects: dict[tuple[str, ...], pd.Series] = {}
    rows = []
    residual_dof = len(scores) - 1
    for term in main_terms + interaction_terms:
        effect = centered.groupby(list(term)).transform("mean")
        if term in interaction_terms:
            effect -= sum(effects[(factor,)] for factor in term)
        effects[term] = effect
        dof = int((factor_sizes[list(term)] - 1).prod())
        residual_dof -= dof
        rows.append((" × ".join(term), dof, (effect**2).sum()))
    residuals = centered - sum(effects.values())
    rows.append(("residual", residual_dof, (residuals**2).sum()))

    table = pd.DataFrame(rows, columns=["term", "df", "sum_of_squares"]).query("df > 0")
    # Where all scores are equal, the sums of squares are floating-point error.
    total = max(table["sum_of_squares"].sum(), (ROUNDING_TOLERANCE * scores.abs().max()) ** 2) or 1
    return table.assign(share=table["sum_of_squares"] / total)


def _find_least_complete_component(components: pd.DataFrame, combination_count: int) -> tuple[str, str]:
    """Return the axis and the component with the smallest fraction of its combinations present."""
    completeness = {}
    for axis in components:
        component_count = components[axis].nunique()
        if component_count == 1:
            continue
        for component, pipeline_count in components[axis].value_counts().items():
            completeness[axis, component] = pipeline_count * component_count / combination_count
    return min(completeness, key=completeness.__getitem__)
