"""The target of a fitted regression task."""

import itertools
from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd

from foldwise.tasks.parts import Target
from foldwise.tasks.regression.strata import MAX_STRATUM_COUNT, compute_target_strata
from foldwise.utils.formatting import format_number


@dataclass(frozen=True)
class RegressionTarget(Target):
    """The name and the scale of a numeric target. The *event* is a value above the upper quartile.

    Attributes
    ----------
    name : str
        The name of the target column.
    quartiles : tuple of float
        The distinct quartiles of the training values, in increasing order.
    decimals : int
        The number of decimals with which predictions are written.
    """

    name: str
    quartiles: tuple[float, ...]
    decimals: int

    output_unit = "units"
    fold_unit = "rows"
    focus_index = 0

    @property
    @override
    def output_names(self) -> list[str]:
        return [self.name]

    @property
    @override
    def event_name(self) -> str:
        return f"{self.name} over {format_number(self.quartiles[-1])}"

    @override
    def is_event(self, y: np.ndarray) -> np.ndarray:
        return y > self.quartiles[-1]

    @override
    def encode(self, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return labels.to_numpy(float), labels.notna().to_numpy()

    @override
    def decode(self, y: np.ndarray) -> np.ndarray:
        return y.astype(float)

    @override
    def get_strata(self, y: np.ndarray, min_stratum_size: int = 1) -> np.ndarray:
        max_stratum_count = int(np.clip(len(y) // (2 * min_stratum_size), 1, MAX_STRATUM_COUNT))
        return compute_target_strata(y, max_stratum_count)

    @override
    def get_outcome_groups(self, y: np.ndarray) -> tuple[np.ndarray, list[str]]:
        edges = [format_number(quartile) for quartile in self.quartiles]
        inner_names = [f"{low} to {high}" for low, high in itertools.pairwise(edges)]
        names = [f"up to {edges[0]}", *inner_names, f"over {edges[-1]}"]
        return np.searchsorted(self.quartiles, y), names
