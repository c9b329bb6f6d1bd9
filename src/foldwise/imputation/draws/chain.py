"""The Markov chain of the chained equations."""

import math
from collections.abc import Iterator

import numpy as np

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.draws.column_sampler import ColumnSampler, Grouping
from foldwise.imputation.draws.joint_normal import JointNormalSampler
from foldwise.imputation.draws.table import CompletedTable

# The models are selected repeatedly, since values that a simpler model has imputed hide part of a relation.
SELECTION_COUNT = 2
MAX_AUTOCORRELATION = 0.05
MIN_ITERATIONS = 2
MAX_ITERATIONS = 10


def run_chain(
    matrix: np.ndarray,
    schema: FeatureSchema,
    groups: np.ndarray | None,
    times: np.ndarray | None,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Yield an endless sequence of nearly independent completions of `matrix`. Each overwrites the previous one."""
    groups = None if groups is None else _assign_group_codes(groups)
    panel = None if groups is None else _sort_panel(groups, times)
    table = CompletedTable(matrix, schema.features, groups, rng)
    samplers = [ColumnSampler(table, column, panel, rng) for column in table.columns if len(column.missing_indices)]
    joint_sampler = JointNormalSampler(table, rng)
    iteration_count = _get_iteration_count(table)

    def run_iterations() -> None:
        for _ in range(iteration_count):
            for sampler in samplers:
                sampler.redraw_values()

    joint_sampler.initialize_values()
    for _ in range(SELECTION_COUNT if len(samplers) > 1 else 1):
        for sampler in samplers:
            sampler.select_models()
            sampler.redraw_values()
        run_iterations()
    while True:
        joint_sampler.redraw_collinear_values()
        run_iterations()
        yield table.values


def _get_iteration_count(table: CompletedTable) -> int:
    """Return the iterations between two draws. Each reduces their correlation by about the missing fraction."""
    missing_counts = [len(column.missing_indices) for column in table.columns]
    if np.count_nonzero(missing_counts) < 2:
        return 1
    count = math.log(MAX_AUTOCORRELATION) / math.log(max(missing_counts) / len(table.values))
    return min(max(math.ceil(count), MIN_ITERATIONS), MAX_ITERATIONS)


def _assign_group_codes(groups: np.ndarray) -> np.ndarray | None:
    """Return consecutive codes, with one per row of an unknown group, or None if no rows share a code."""
    distinct = np.where(groups < 0, -1 - np.arange(len(groups)), groups)
    codes = np.unique(distinct, return_inverse=True)[1]
    return codes if len(np.unique(codes)) < len(codes) else None


def _sort_panel(groups: np.ndarray, times: np.ndarray | None) -> Grouping:
    """Sort the rows, and divide the times by their median step. An unknown time is far from all others."""
    if times is None:
        return Grouping(np.arange(len(groups)), groups, times=None)
    order = np.lexsort([times, groups])
    steps = np.diff(times[order])
    is_step = (np.diff(groups[order]) == 0) & (steps > 0) & np.isfinite(steps)
    if not is_step.any():
        return Grouping(order, groups[order], times=None)
    steps = np.where(np.isfinite(steps), steps / np.median(steps[is_step]), len(groups)).clip(0, len(groups))
    return Grouping(order, groups[order], np.append(0, steps.cumsum()))
