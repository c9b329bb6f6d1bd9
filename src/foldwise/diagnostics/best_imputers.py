"""Selection of the imputer that predicts best, and of the one that restores masked values best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.grid import GridComparison
from foldwise.comparison.paired_tests import ALPHA, compute_pairwise_differences
from foldwise.config.axes import parse_pipeline_name
from foldwise.inspection.masked_losses import MaskedLosses

# A relative error within this distance of the baseline's has no practical importance.
RESTORATION_MARGIN = 0.01


@dataclass(frozen=True)
class PredictionRanking:
    """The imputers by the scores of their pipelines.

    Attributes
    ----------
    best : str
        Of the imputers that are not significantly worse than another, the one with the best pipeline.
    tied : list of str
        The other imputers that are not significantly worse than another.
    imputer_count : int
        The number of imputers that have a scored pipeline.
    """

    best: str
    tied: list[str]
    imputer_count: int


@dataclass(frozen=True)
class RestorationRanking:
    """The imputers by their error on masked values.

    Attributes
    ----------
    best : str or None
        The imputer with the lowest error, if that is significantly below the baseline's.
    tied : list of str
        The other imputers whose error is not significantly above that of `best`.
    relative_errors : dict of str to float
        The error divided by the baseline's, by imputer, lowest first. Empty if no column could be measured.
    unmeasured_columns : list of str
        The columns that have missing values and are not part of `relative_errors`.
    """

    best: str | None = None
    tied: list[str] = field(default_factory=list)
    relative_errors: dict[str, float] = field(default_factory=dict)
    unmeasured_columns: list[str] = field(default_factory=list)


def rank_by_prediction(comparison: GridComparison) -> PredictionRanking:
    """Rank the imputers by the paired tests of `comparison`, which are on matched pipelines."""

    def get_sort_key(pipeline_name: str) -> tuple[bool, float]:
        is_defeated = pipeline_name in comparison.defeats
        return is_defeated, -comparison.get_signed_score(pipeline_name, comparison.ranking_criterion)

    pipeline_names = [*sorted(comparison.contributions, key=get_sort_key), *comparison.stopped_names]
    imputers = list(dict.fromkeys(parse_pipeline_name(name)["imputer"] for name in pipeline_names))
    defeated_imputers = {
        pair.get_opponent(pair.winner) for pair in comparison.component_pairs if pair.axis == "imputer" and pair.winner
    }
    # Pairs that are matched on different pipelines can form a cycle, in which every imputer is defeated.
    best, *tied = [imputer for imputer in imputers if imputer not in defeated_imputers] or imputers
    return PredictionRanking(best, tied, imputer_count=len(imputers))


def rank_by_restoration(losses_by_imputer: Mapping[str, MaskedLosses], missing_counts: pd.Series) -> RestorationRanking:
    """Rank the imputers by their relative error, with simultaneous paired tests among them and the baseline.

    Parameters
    ----------
    losses_by_imputer : mapping of str to MaskedLosses
        The losses of each imputer, on the same masked values.
    missing_counts : Series
        The number of missing values by column name, which is the column's weight. If all are 0, the weights are equal.
    """
    if not losses_by_imputer:
        return RestorationRanking()
    is_measured = np.all([missing_counts.index.isin(losses.columns) for losses in losses_by_imputer.values()], axis=0)
    unmeasured_columns = list(missing_counts.index[~is_measured & (missing_counts > 0)])
    weights = missing_counts if missing_counts.any() else missing_counts + 1
    weights = weights[is_measured & (weights > 0)]
    if weights.empty:
        return RestorationRanking(unmeasured_columns=unmeasured_columns)

    scores = {imputer: losses.compute_relative_error(weights) for imputer, losses in losses_by_imputer.items()}
    imputers = sorted(scores, key=lambda imputer: -scores[imputer].signed_score)
    relative_errors = {imputer: -scores[imputer].signed_score for imputer in imputers}
    leader, *alternatives = imputers
    baseline = ScoreContributions(
        signed_score=-1, by_block=[np.zeros_like(terms) for terms in scores[leader].by_block], by_fold=np.empty(0)
    )
    sides = [*(scores[imputer] for imputer in imputers), baseline]
    differences, half_widths = compute_pairwise_differences(sides, ALPHA / math.comb(len(sides), 2))
    if not differences[0, -1] > max(half_widths[0, -1], RESTORATION_MARGIN):
        return RestorationRanking(relative_errors=relative_errors, unmeasured_columns=unmeasured_columns)
    is_worse = differences[0, 1:-1] > half_widths[0, 1:-1]
    tied = [imputer for imputer, is_defeated in zip(alternatives, is_worse, strict=True) if not is_defeated]
    return RestorationRanking(leader, tied, relative_errors, unmeasured_columns)
