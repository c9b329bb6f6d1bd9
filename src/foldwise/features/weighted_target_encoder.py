"""Target encoding with row weights, which scikit-learn's `TargetEncoder` does not accept."""

from typing import Self

import numpy as np
from sklearn.preprocessing import LabelBinarizer

from foldwise.features.inner_folds import InnerFolds
from foldwise.utils.arrays import safe_divide
from foldwise.utils.weights import scale_to_effective_size


class WeightedTargetEncoder:
    """The equivalent of `TargetEncoder` for one column of integer codes, with rows that are repeated by their counts.

    Parameters
    ----------
    is_continuous : bool
        Whether the target is a number. Otherwise it is a class label, and the classes' proportions are encoded.
    smooth : float or "auto"
        The number of rows that the overall mean counts as in each category, or "auto" for an empirical Bayes estimate.

    Attributes
    ----------
    categories_ : ndarray of shape (n_categories,)
        The sorted codes.
    encodings_ : ndarray of shape (n_categories, n_outputs)
        Their shrunk means.
    target_mean_ : ndarray of shape (n_outputs,)
        The overall mean, which encodes any other code.
    """

    def __init__(self, *, is_continuous: bool, smooth: float | str) -> None:
        self.is_continuous = is_continuous
        self.smooth = smooth

    def fit(self, codes: np.ndarray, y: np.ndarray, counts: np.ndarray) -> Self:
        """Fit on `codes` of shape (n_samples, 1), the target `y`, and the number of rows that each row counts as."""
        return self._fit_targets(codes, self._convert_targets(y), counts)

    def cross_fit(self, codes: np.ndarray, y: np.ndarray, folds: InnerFolds) -> np.ndarray:
        """Fit with the weights of `folds`, and return the encoding of each row by the training rows of its fold."""
        assert folds.weights is not None, "Without weights, `TargetEncoder` is used."
        counts = scale_to_effective_size(folds.weights)
        targets = self._convert_targets(y)
        encoded = np.empty(targets.shape)
        for train_indices, test_indices in folds.splits:
            self._fit_targets(codes[train_indices], targets[train_indices], counts[train_indices])
            encoded[test_indices] = self.transform(codes[test_indices])
        self.fit(codes, y, counts)
        return encoded

    def transform(self, codes: np.ndarray) -> np.ndarray:
        """Return the encodings, of shape (n_samples, n_outputs), of `codes` of shape (n_samples, 1)."""
        indices = self.categories_.searchsorted(codes[:, 0]).clip(max=len(self.categories_) - 1)
        return np.where(self.categories_[indices, None] == codes, self.encodings_[indices], self.target_mean_)

    def _convert_targets(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(y[:, None] if self.is_continuous else LabelBinarizer().fit_transform(y), float)

    def _fit_targets(self, codes: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> Self:
        self.categories_, category_indices = np.unique(codes[:, 0], return_inverse=True)
        category_counts = np.bincount(category_indices, counts)[:, None]

        def average_by_category(values: np.ndarray) -> np.ndarray:
            sums = np.column_stack([np.bincount(category_indices, counts * column) for column in values.T])
            return np.asarray(sums / category_counts)

        self.target_mean_ = np.average(targets, axis=0, weights=counts)
        means = average_by_category(targets)
        if self.smooth == "auto":
            total_variance = np.average((targets - self.target_mean_) ** 2, axis=0, weights=counts)
            prior_count = safe_divide(average_by_category((targets - means[category_indices]) ** 2), total_variance)
        else:
            prior_count = np.asarray(self.smooth)
        shrinkage = category_counts / (category_counts + prior_count)
        self.encodings_ = self.target_mean_ + shrinkage * (means - self.target_mean_)
        return self
