"""The target reader for regression."""

from collections.abc import Sequence
from typing import override

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import ColumnParseError
from foldwise.data.sentinels import check_target_sentinels
from foldwise.errors import AmbiguousInputError, InputError
from foldwise.io.parsing import NULL_MARKERS
from foldwise.io.table import Table
from foldwise.tasks.base import TargetDescription, TargetReader
from foldwise.tasks.regression.strata import compute_target_strata
from foldwise.utils.formatting import format_number

# The absolute rank correlations with the target at which a column restates it, and at which it may leak it.
MIN_EQUIVALENCE_CORRELATION = 0.9995
MIN_LEAKAGE_CORRELATION = 0.98
# A high correlation on fewer rows may be a coincidence.
MIN_OBSERVED_COUNT = 30


class RegressionTargetReader(TargetReader):
    """Reads the target as numbers. Its list of classes is empty."""

    @override
    def read_column(self, table: Table, config: DataConfig) -> tuple[ColumnSchema, pd.Series]:
        column_config = config.columns.get(config.target, ColumnConfig())
        number_config = ColumnConfig(type="number", missing=column_config.missing + sorted(NULL_MARKERS))
        try:
            return infer_column(table, config.target, number_config, config.missing)
        except ColumnParseError as error:
            # Unlike a feature, the target cannot be declared a category.
            raise AmbiguousInputError(error.format_message(suggest_category=False)) from None

    @override
    def find_classes(self, labels: pd.Series, config: DataConfig, column: ColumnSchema) -> list[str]:
        if labels.nunique() < 2:
            problem = "one value only" if labels.count() else "no values"
            raise InputError(f"The target {config.target!r} has {problem}.")
        check_target_sentinels(labels.to_numpy(float), config)
        return []

    @override
    def encode(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        return np.asarray(labels.to_numpy(float))

    @override
    def decode(self, y: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        return y

    @override
    def get_strata(self, y: np.ndarray) -> np.ndarray:
        return compute_target_strata(y)

    @override
    def describe(self, y: np.ndarray, classes: Sequence[str], target_name: str) -> TargetDescription:
        minimum, median, maximum = map(format_number, np.quantile(y, [0, 0.5, 1]))
        return TargetDescription(
            class_counts=None,
            target_type="a numeric target",
            description=f"{target_name} is a number from {minimum} to {maximum}, with a median of {median}, so the "
            "task is regression.",
        )

    @override
    def describe_equivalence(self, values: pd.Series, y: np.ndarray, classes: Sequence[str]) -> str | None:
        """Detect the target in another unit or on another scale."""
        if _compute_rank_correlation(values, y) >= MIN_EQUIVALENCE_CORRELATION:
            return "it has the same rank order as the target"
        return None

    @override
    def find_leakage(self, features: pd.DataFrame, y: np.ndarray, classes: Sequence[str]) -> dict[str, str]:
        reasons = {}
        for name, values in features.items():
            correlation = _compute_rank_correlation(values, y)
            if correlation >= MIN_LEAKAGE_CORRELATION:
                reasons[str(name)] = f"its rank correlation with the target is {correlation:.3f}"
        return reasons


def _compute_rank_correlation(values: pd.Series, y: np.ndarray) -> float:
    """Return the absolute Spearman correlation, or 0 if `values` is non-numeric, constant or mostly missing."""
    is_observed = values.notna().to_numpy()
    if values.dtype != float or is_observed.sum() < max(MIN_OBSERVED_COUNT, len(y) / 2):
        return 0
    if values.nunique() < 2 or np.ptp(y[is_observed]) == 0:
        return 0
    value_ranks = values[is_observed].rank()
    target_ranks = pd.Series(y, values.index)[is_observed].rank()
    return abs(float(value_ranks.corr(target_ranks)))
