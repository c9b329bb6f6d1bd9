"""The results of all pipelines of a grid, with their ranking and their statistical comparison."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from foldwise.comparison.grid import GridComparison
from foldwise.comparison.leaderboard import build_leaderboard, mark_contenders, select_scored_rows
from foldwise.config.axes import AXIS_NAMES, parse_pipeline_name
from foldwise.config.objective import Objective
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.utils.serialization import load_pickle

DURATION_COLUMNS = ["impute_seconds", "fit_seconds", "predict_seconds"]


@dataclass
class ComparisonResults:
    """Everything that the verdict, the report and the tracking read about the compared pipelines.

    Attributes
    ----------
    pipeline_results : dict of str to PipelineResult
        By pipeline name, in grid order.
    folds : Folds
        The splits that the pipelines were scored on.
    metric : Metric
        The primary metric.
    comparison : GridComparison
        The outcome of the paired tests.
    """

    pipeline_results: dict[str, PipelineResult]
    folds: Folds
    metric: Metric
    comparison: GridComparison

    @classmethod
    def from_paths(
        cls, *, result_paths: Iterable[Path], folds_path: Path, comparison_path: Path, objective: Objective
    ) -> Self:
        """Load the results from the files of a run.

        Parameters
        ----------
        result_paths : iterable of Path
            The `metrics.json` of each pipeline, in grid order.
        folds_path : Path
            The pickled `Folds`.
        comparison_path : Path
            The pickled `GridComparison`.
        objective : Objective
            The definition of the primary metric.
        """
        results = [PipelineResult.read(path) for path in result_paths]
        folds: Folds = load_pickle(folds_path)
        return cls(
            pipeline_results={result.pipeline_name: result for result in results},
            folds=folds,
            metric=folds.task.scorer.create_metric(objective),
            comparison=load_pickle(comparison_path),
        )

    @cached_property
    def shared_results(self) -> ComparisonResults:
        """The results on the rows that all pipelines were scored on. Unless racing has stopped one, they are these."""
        shared_rows = self.comparison.shared_rows
        if shared_rows is None:
            return self
        return ComparisonResults(
            pipeline_results={name: scores.result for name, scores in shared_rows.scores.items()},
            folds=shared_rows.folds,
            metric=self.metric,
            comparison=replace(self.comparison, contributions=shared_rows.contributions, defeats={}, shared_rows=None),
        )

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The leaderboard, with the contenders marked."""
        leaderboard = build_leaderboard(list(self.pipeline_results.values()), self.metric)
        return mark_contenders(leaderboard, self.comparison)

    @cached_property
    def scored_leaderboard(self) -> pd.DataFrame:
        """The leaderboard without the stopped and failed pipelines, and with the total `seconds` per fold."""
        scored_rows = select_scored_rows(self.leaderboard)
        return scored_rows.assign(seconds=scored_rows[DURATION_COLUMNS].sum(axis=1))

    @cached_property
    def components_by_axis(self) -> dict[str, list[str]]:
        """The components of each axis that are part of a scored pipeline, in grid order."""
        pipelines = [parse_pipeline_name(name) for name, result in self.pipeline_results.items() if result.has_scores]
        components_by_axis = {}
        for axis in AXIS_NAMES:
            components_by_axis[axis] = list(dict.fromkeys(components[axis] for components in pipelines))
        return components_by_axis

    def get_fold_scores(self) -> pd.DataFrame:
        """Return the primary scores: one row per scored pipeline, indexed by its components, one column per fold."""
        scores = [self.pipeline_results[name].fold_scores[self.metric.name] for name in self.scored_leaderboard.index]
        index = pd.MultiIndex.from_frame(self.scored_leaderboard[AXIS_NAMES])
        return pd.DataFrame(scores, index=index, dtype=float)
