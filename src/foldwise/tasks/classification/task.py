"""A classification task that is fitted to its classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, override

import numpy as np

from foldwise.errors import InputError
from foldwise.tasks.base import CLASSIFICATION
from foldwise.tasks.classification.formatter import ClassificationFormatter
from foldwise.tasks.classification.predictor import ClassificationPredictor
from foldwise.tasks.classification.scorer import ClassificationScorer
from foldwise.tasks.classification.summarizer import ClassificationSummarizer
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.task import Task
from foldwise.utils.text import find_class_index


@dataclass(frozen=True)
class ClassificationTask(Task):
    """A classification task that is fitted to its classes."""

    target: ClassificationTarget

    name = CLASSIFICATION

    @classmethod
    def from_labels(
        cls,
        classes: Sequence[str],
        y: np.ndarray,
        positive_class: object = None,
        *,
        sample_weight: np.ndarray | None = None,
    ) -> Self:
        """Create a task from the training labels.

        Parameters
        ----------
        classes : sequence of str
            The class labels.
        y : ndarray of shape (n_samples,)
            Indices into `classes`.
        positive_class : object, optional
            The config's `positive`. Of two classes, the default is the minority class.
        sample_weight : ndarray of shape (n_samples,), optional
            The row weights, by whose totals the minority class is determined.
        """
        if positive_class is None:
            majority_index = int(np.bincount(y, sample_weight, minlength=len(classes)).argmax())
            focus_index = 1 - majority_index if len(classes) == 2 else majority_index
            return cls(ClassificationTarget(list(classes), focus_index))
        try:
            positive_index = find_class_index(positive_class, classes)
        except InputError as error:
            raise InputError(f"config: positive: {error}") from None
        return cls(ClassificationTarget(list(classes), positive_index, has_configured_positive=True))

    @property
    @override
    def predictor(self) -> ClassificationPredictor:
        return ClassificationPredictor(self.target)

    @property
    @override
    def scorer(self) -> ClassificationScorer:
        return ClassificationScorer(self.target)

    @property
    @override
    def formatter(self) -> ClassificationFormatter:
        return ClassificationFormatter(self.target)

    @property
    @override
    def summarizer(self) -> ClassificationSummarizer:
        return ClassificationSummarizer(self.target)
