"""The classes of a fitted classification task."""

from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd

from foldwise.tasks.parts import Target


@dataclass(frozen=True)
class ClassificationTarget(Target):
    """The classes, and the class of interest.

    The *event* is the positive class if there is one, and otherwise any class but the majority class.

    Attributes
    ----------
    classes : list of str
        The labels, in the order of the probability columns.
    focus_index : int
        The index of the positive class if there is one, and otherwise that of the majority class.
    has_configured_positive : bool
        Whether the config's `positive` determined `focus_index`.
    """

    classes: list[str]
    focus_index: int = 0
    has_configured_positive: bool = False

    output_unit = "probability"
    fold_unit = "rows in the largest class"

    @property
    def is_binary(self) -> bool:
        """Whether there are exactly two classes."""
        return len(self.classes) == 2

    @property
    @override
    def output_names(self) -> list[str]:
        return self.classes

    @property
    @override
    def positive_class(self) -> str | None:
        if self.is_binary or self.has_configured_positive:
            return self.classes[self.focus_index]
        return None

    @property
    @override
    def event_name(self) -> str:
        if self.positive_class:
            return f"class {self.positive_class!r}"
        return f"any class but {self.classes[self.focus_index]!r}"

    @property
    def event_mask(self) -> np.ndarray:
        """Whether each class belongs to the event, of shape (n_classes,)."""
        return self.is_event(np.arange(self.n_outputs))

    @override
    def is_event(self, y: np.ndarray) -> np.ndarray:
        is_focus_class = np.asarray(y == self.focus_index)
        return is_focus_class if self.positive_class else ~is_focus_class

    def get_event_probability(self, y_score: np.ndarray) -> np.ndarray:
        """Return each row's probability of the event."""
        return np.asarray(y_score[:, self.event_mask].sum(axis=1))

    @override
    def encode(self, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        y = pd.Index(self.classes).get_indexer(labels.astype(object))
        y = np.where(y >= 0, y, _match_numeric_labels(labels, self.classes))
        return y, y >= 0

    @override
    def decode(self, y: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(y, self.classes)

    @override
    def get_strata(self, y: np.ndarray, min_stratum_size: int = 1) -> np.ndarray:
        return y

    @override
    def get_outcome_groups(self, y: np.ndarray) -> tuple[np.ndarray, list[str]]:
        return y, self.classes

    @override
    def get_fold_warnings(self, y: np.ndarray, fold_count: int) -> list[str]:
        return [
            f"The class {label!r} has {row_count} labelled row(s), fewer than the {fold_count} folds, so its scores "
            "are unreliable."
            for label, row_count in zip(self.classes, self.count_classes(y), strict=True)
            if row_count < fold_count
        ]

    def count_classes(self, y: np.ndarray) -> np.ndarray:
        """Return the number of rows of each class, of shape (n_classes,)."""
        return np.bincount(y, minlength=self.n_outputs)

    def label_class_values(self, name: str, values: np.ndarray) -> dict[str, float]:
        """Key one value per class by `NAME/LABEL`."""
        return {f"{name}/{label}": float(value) for label, value in zip(self.classes, values, strict=True)}


def _match_numeric_labels(labels: pd.Series, classes: list[str]) -> np.ndarray:
    """Return the index of the only class with each label's numeric value, such as `1` for `+1`, or else -1."""
    class_values = pd.to_numeric(pd.Series(classes), errors="coerce").dropna().drop_duplicates(keep=False)
    label_values = pd.to_numeric(labels.astype(object), errors="coerce")
    class_indices = pd.Series(class_values.index, index=class_values)
    return np.asarray(label_values.map(class_indices).fillna(-1), int)
