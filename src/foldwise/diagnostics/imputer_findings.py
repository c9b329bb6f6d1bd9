"""The verdict's statement on the imputer that predicts best and the one that restores best."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from foldwise.comparison.grid import GridComparison
from foldwise.diagnostics.best_imputers import (
    PredictionRanking,
    RestorationRanking,
    rank_by_prediction,
    rank_by_restoration,
)
from foldwise.diagnostics.verdict import ImputerComparison
from foldwise.errors import Failure
from foldwise.inspection.imputation_error import ImputationScores
from foldwise.utils.formatting import format_values, join_words

MAX_LISTED_COLUMNS = 3
IMPUTE_ADVICE = "For the imputed table itself, use `foldwise impute` or `study.impute`."


class ImputerFindings(NamedTuple):
    """The values of the verdict's `best_predicting_imputer`, `best_restoring_imputer` and `imputers`."""

    best_predicting: str | None
    best_restoring: str | None
    comparison: ImputerComparison


def compare_imputers(
    comparison: GridComparison,
    imputation_scores: Mapping[str, ImputationScores | Failure | None],
    missing_counts: pd.Series,
) -> ImputerFindings:
    """Name the best imputer for prediction and for restoration, and state both in sentences.

    Parameters
    ----------
    comparison : GridComparison
        The outcome of the paired tests.
    imputation_scores : mapping of str to ImputationScores, Failure or None
        By imputer, the result of `evaluate_imputer` or the failure of its job.
    missing_counts : Series
        The number of missing values of each feature of the labelled rows.
    """
    losses_by_imputer = {
        imputer: scores.masked_losses
        for imputer, scores in imputation_scores.items()
        if isinstance(scores, ImputationScores) and scores.masked_losses is not None
    }
    failed_imputers = [
        imputer
        for imputer, scores in imputation_scores.items()
        if isinstance(scores, Failure) and (scores.over_budget or not scores.not_applicable)
    ]
    preserving_imputers = [imputer for imputer, scores in imputation_scores.items() if scores is None]
    prediction = rank_by_prediction(comparison) if missing_counts.any() else None
    restoration = rank_by_restoration(losses_by_imputer, missing_counts)

    sentences = [_describe_prediction(prediction), *_describe_restoration(restoration)]
    if preserving_imputers:
        verb = "restores" if len(preserving_imputers) == 1 else "restore"
        sentences.append(f"{join_words(preserving_imputers)} {verb} nothing.")
    sentences += _describe_unmeasured(failed_imputers, restoration.unmeasured_columns)
    if missing_counts.any():
        sentences.append(IMPUTE_ADVICE)
    return ImputerFindings(
        best_predicting=prediction.best if prediction else None,
        best_restoring=restoration.best,
        comparison=ImputerComparison(
            tied_predicting=prediction.tied if prediction else [],
            tied_restoring=restoration.tied,
            relative_errors=restoration.relative_errors,
            summary=" ".join(sentences),
        ),
    )


def _describe_prediction(ranking: PredictionRanking | None) -> str:
    if ranking is None:
        return "The labelled rows have no missing values to impute, so no imputer predicts best."
    if ranking.imputer_count == 1:
        return f"For prediction, {ranking.best} is the only imputer with a score."
    if ranking.tied:
        return f"For prediction, {ranking.best} leads, but is tied with {join_words(ranking.tied)}."
    return f"For prediction, {ranking.best} is the best imputer."


def _describe_restoration(ranking: RestorationRanking) -> list[str]:
    if not ranking.relative_errors:
        return []
    if ranking.best is None:
        return ["No measured imputer restores masked values significantly better than the mean."]
    error = f"{ranking.relative_errors[ranking.best]:.2f} times the mean's error"
    if ranking.tied:
        return [
            f"For restoring masked values, {ranking.best} leads with {error}, but is tied with "
            f"{join_words(ranking.tied)} within sampling error."
        ]
    if len(ranking.relative_errors) == 1:
        return [f"{ranking.best} restores masked values with {error}."]
    return [f"For restoring masked values, {ranking.best} is the best, with {error}."]


def _describe_unmeasured(failed_imputers: Sequence[str], columns: Sequence[str]) -> list[str]:
    sentences = []
    if failed_imputers:
        sentences.append(f"The imputation error of {join_words(failed_imputers)} could not be measured.")
    if columns:
        sentences.append(f"The imputation error could not be measured in {format_values(columns, MAX_LISTED_COLUMNS)}.")
    return sentences
