"""The output of a model for a set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Predictions:
    """The scores of a model, and the predictions derived from them.

    Attributes
    ----------
    y_score : ndarray of shape (n_samples, n_outputs)
        For classification, the probability of each class. For regression, the predicted value in one column; the
        final model appends the lower and the upper bound of the prediction interval.
    y_pred : ndarray of shape (n_samples,)
        The index of the predicted class, or the predicted value.
    """

    y_score: np.ndarray
    y_pred: np.ndarray

    @classmethod
    def concatenate(cls, parts: Sequence[Predictions]) -> Self:
        """Stack the rows of `parts`, in order."""
        return cls(
            y_score=np.concatenate([part.y_score for part in parts]),
            y_pred=np.concatenate([part.y_pred for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.y_pred)

    def take(self, indices: np.ndarray | slice) -> Self:
        """Select rows by integer indices, a boolean mask or a slice."""
        return type(self)(self.y_score[indices], self.y_pred[indices])

    def equals(self, other: Predictions) -> bool:
        """Return whether `other` has exactly the same scores and predictions."""
        return np.array_equal(self.y_score, other.y_score) and np.array_equal(self.y_pred, other.y_pred)
