"""The table of all pipelines, best first, and the notes on those that were skipped or that dropped rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.comparison.contributions import UNCALIBRATED_SUFFIX
from foldwise.comparison.grid import GridComparison
from foldwise.config.axes import AXIS_NAMES, parse_pipeline_name
from foldwise.errors import InputError
from foldwise.metrics.base import Metric
from foldwise.model_selection.results import PipelineResult, PipelineStatus
from foldwise.tasks.registry import list_tasks
from foldwise.utils.formatting import format_count

COMPONENT_COLUMNS = [*AXIS_NAMES[1:], AXIS_NAMES[0]]  # the feature set comes last
ROW_COUNT_TOLERANCE = 0.01  # for comparing row counts that are means over folds


def build_leaderboard(results: Sequence[PipelineResult], metric: Metric) -> pd.DataFrame:
    """Rank the pipelines by `metric`.

    Returns
    -------
    DataFrame
        One row per pipeline that was not skipped, indexed by name. Stopped pipelines follow the others, since their
        scores are from fewer rows. Failed pipelines come last, with a `reason` and no scores.

    Raises
    ------
    InputError
        If no pipeline has a score.
    """
    first_score_columns = _list_first_score_columns(results, metric)
    rows = {result.pipeline_name: _build_row(result, metric, first_score_columns) for result in results}
    leaderboard = pd.DataFrame.from_dict(rows, orient="index").astype({metric.name: float})
    if not any(result.is_ok for result in results):
        first_result = results[0]
        raise InputError(
            f"No pipeline succeeded. The first, {first_result.pipeline_name}, reported: {first_result.reason}"
        )
    leaderboard["reason"] = leaderboard.pop("reason")  # moves it to the end
    leaderboard = leaderboard[leaderboard["status"] != PipelineStatus.SKIPPED]
    leaderboard = leaderboard.sort_values(metric.name, ascending=not metric.higher_is_better, kind="stable")
    return leaderboard.sort_values("status", key=lambda statuses: statuses != PipelineStatus.OK, kind="stable")


def select_scored_rows(leaderboard: pd.DataFrame) -> pd.DataFrame:
    """Return the leaderboard without the stopped and the failed pipelines."""
    return leaderboard[leaderboard["status"] == PipelineStatus.OK]


def mark_contenders(leaderboard: pd.DataFrame, comparison: GridComparison) -> pd.DataFrame:
    """Return a copy of the leaderboard with the columns `contender`, `beaten_by` and `beaten_in`.

    The last two name the pipeline and the metric of the most significant defeat, and are empty if there is none.
    """
    leaders = {name: defeat.leader for name, defeat in comparison.defeats.items()}
    metric_names = {name: defeat.criterion.name for name, defeat in comparison.defeats.items()}
    marked = leaderboard.copy()
    marked.insert(marked.columns.get_loc("status") + 1, "contender", marked.index.isin(comparison.contenders))
    marked["beaten_by"] = [leaders.get(name, "") for name in marked.index]
    marked["beaten_in"] = [metric_names.get(name, "") for name in marked.index]
    return marked


def get_best_result_per_model(results: Sequence[PipelineResult], metric: Metric) -> list[PipelineResult]:
    """Return the result of each model's best pipeline, best first."""
    results_by_name = {result.pipeline_name: result for result in results}
    best_rows = select_scored_rows(build_leaderboard(results, metric)).drop_duplicates("model")
    return [results_by_name[name] for name in best_rows.index]


def collect_skip_reasons(skipped_by_config: Mapping[str, str], results: Iterable[PipelineResult]) -> dict[str, str]:
    """Return the reason for each skipped pipeline, whether it follows from the config alone or from the data."""
    skipped_by_data = {
        result.pipeline_name: result.reason for result in results if result.status == PipelineStatus.SKIPPED
    }
    return {**skipped_by_config, **skipped_by_data}


def build_skipped_table(skip_reasons: Mapping[str, str]) -> pd.DataFrame:
    """Build the table of skipped pipelines from the result of `collect_skip_reasons`."""
    return pd.DataFrame(skip_reasons.items(), columns=["cell", "reason"])


def describe_skipped_pipelines(skip_reasons: Mapping[str, str]) -> list[str]:
    """Return one sentence per distinct reason, with the number of pipelines that it applies to."""
    counts = Counter(skip_reasons.values())
    return [f"Skipped {format_count(count, 'pipeline')}: {reason}." for reason, count in counts.items()]


def describe_dropped_rows(leaderboard: pd.DataFrame, training_row_count: float) -> list[str]:
    """Return one sentence per imputer that keeps fewer than `training_row_count`, the mean rows of a training fold."""
    kept_counts = leaderboard.groupby("imputer", sort=False)["rows_kept"].min()
    reduced_counts = kept_counts[kept_counts < training_row_count - ROW_COUNT_TOLERANCE]
    return [
        f"{imputer} kept {kept_count:,.0f} of the {training_row_count:,.0f} training rows of a fold "
        f"({kept_count / training_row_count:.0%})."
        for imputer, kept_count in reduced_counts.items()
    ]


def _list_first_score_columns(results: Sequence[PipelineResult], metric: Metric) -> list[str]:
    """List the score columns that precede the others: the standard metrics, then those of the primary metric."""
    standard_names: list[str] = []
    for task in list_tasks():
        standard_names.extend(standard_metric.name for standard_metric in task.metrics.standard)
    standard_names.append("average_precision")
    scored_names = {*result.overall_scores for result in results}
    columns = [name for name in standard_names if name in scored_names]
    return [*columns, metric.name, metric.name + UNCALIBRATED_SUFFIX, f"{metric.name}_sd"]


def _build_row(result: PipelineResult, metric: Metric, first_score_columns: Sequence[str]) -> dict[str, object]:
    components = parse_pipeline_name(result.pipeline_name)
    row: dict[str, object] = {axis: components[axis] for axis in COMPONENT_COLUMNS}
    row["status"] = result.status.value
    row |= dict.fromkeys(first_score_columns, np.nan)
    row |= {name: score for name, score in result.overall_scores.items() if not _is_per_class_score(name)}
    if result.overall_scores:
        row[f"{metric.name}_sd"] = pd.Series(result.fold_scores[metric.name], dtype=float).std()
    if result.fitted_fold_count:
        row["fitted_folds"] = result.fitted_fold_count
    row["reason"] = result.reason
    return row


def _is_per_class_score(name: str) -> bool:
    """Return whether `name` has the form `f1/CLASS`."""
    return "/" in name
