"""A regression task that is fitted to its target."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np

from foldwise.tasks.base import REGRESSION
from foldwise.tasks.regression.formatter import RegressionFormatter
from foldwise.tasks.regression.predictor import RegressionPredictor
from foldwise.tasks.regression.scorer import RegressionScorer
from foldwise.tasks.regression.summarizer import RegressionSummarizer
from foldwise.tasks.regression.target import RegressionTarget
from foldwise.tasks.task import Task

# Predictions are written with this many digits beyond the leading digit of the target's typical spread.
EXTRA_DIGITS = 5


@dataclass(frozen=True)
class RegressionTask(Task):
    """A regression task that is fitted to its target."""

    target: RegressionTarget

    name = REGRESSION

    @classmethod
    def from_values(cls, target_name: str, y: np.ndarray) -> Self:
        """Create a task from the training values `y`, which must not be constant."""
        quartiles = tuple(np.unique(np.quantile(y, [0.25, 0.5, 0.75])).tolist())
        quartile_widths = np.diff(np.quantile(np.unique(y), [0, 0.25, 0.5, 0.75, 1]))
        order_of_magnitude = int(np.floor(np.log10(np.median(quartile_widths))))
        return cls(RegressionTarget(target_name, quartiles, decimals=EXTRA_DIGITS - order_of_magnitude))

    @property
    @override
    def predictor(self) -> RegressionPredictor:
        return RegressionPredictor()

    @property
    @override
    def scorer(self) -> RegressionScorer:
        return RegressionScorer()

    @property
    @override
    def formatter(self) -> RegressionFormatter:
        return RegressionFormatter(self.target)

    @property
    @override
    def summarizer(self) -> RegressionSummarizer:
        return RegressionSummarizer(self.target)
