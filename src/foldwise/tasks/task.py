"""A task that is fitted to a target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from foldwise.metrics.collection import MetricCollection
from foldwise.tasks.base import TaskDefinition, TaskName
from foldwise.tasks.parts import Formatter, Predictor, Scorer, Summarizer, Target
from foldwise.tasks.registry import get_task


@dataclass(frozen=True)
class Task(ABC):
    """A task that is fitted to a target, as returned by `TaskDefinition.fit`.

    All of its state is in `target`. The other parts are views of that state, one for each type of caller.

    Attributes
    ----------
    target : Target
        The model's outputs, and the encoding and grouping of the target's values.
    """

    target: Target

    @property
    @abstractmethod
    def name(self) -> TaskName:
        """The value of the config key `task`."""

    @property
    def definition(self) -> TaskDefinition:
        """The stateless definition of this task."""
        return get_task(self.name)

    @property
    def metrics(self) -> MetricCollection:
        """The task's metrics."""
        return self.definition.metrics

    @property
    @abstractmethod
    def predictor(self) -> Predictor:
        """Turns a fitted model into scores, and scores into predictions."""

    @property
    @abstractmethod
    def scorer(self) -> Scorer:
        """Scores predictions, and provides the baseline."""

    @property
    @abstractmethod
    def formatter(self) -> Formatter:
        """Prepares predictions and SHAP values for output."""

    @property
    @abstractmethod
    def summarizer(self) -> Summarizer:
        """Computes descriptive statistics of predictions."""
