"""The properties of a study that are needed to construct its steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldwise.config.components import ComponentConfig
from foldwise.tasks.base import CLASSIFICATION, TaskName
from foldwise.utils.text import find_class_index


@dataclass(frozen=True, kw_only=True)
class LargeTable:
    """A table on which the boosters stop early: its number of labelled rows, and whether its folds are time-ordered."""

    row_count: int
    is_time_ordered: bool


@dataclass(frozen=True, kw_only=True)
class StepContext:
    """What the factories need besides a component's config.

    Attributes
    ----------
    classes : sequence of str
        The class names. Steps are fitted on indices into this sequence. It is empty for regression, and when a config
        is checked without data.
    majority_class : int or None
        The index of the most frequent class.
    positive_class : int or None
        The index of the positive class, if there is one.
    is_weighted : bool
        Whether the rows have unequal weights.
    seed : int
        The random state of every step.
    text_columns : tuple of str
        The features that hold free text.
    choice_columns : tuple of str
        The features that hold the answers to a multiple-choice question.
    feature_names : tuple of str
        The user's features, in the order that a parameter with a value per column refers to.
    feature_signs : mapping of str to int
        By constrained feature, 1 if it raises the probability of the positive class or the target, and -1 otherwise.
    project_directory : Path
        The directory that the paths of stored estimators are relative to.
    task : TaskName
        The task of the study.
    imputer : ComponentConfig or None
        The imputer whose output the resampler and the model receive.
    large_table : LargeTable or None
        None if the table is too small for early stopping.
    bag_count : int
        The number of boosters that a booster averages on a large table. 0 gives the form that the grid compares.
    """

    classes: Sequence[str] = ()
    majority_class: int | None = None
    positive_class: int | None = None
    is_weighted: bool = False
    seed: int = 0
    text_columns: tuple[str, ...] = ()
    choice_columns: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()
    feature_signs: Mapping[str, int] = frozendict()
    project_directory: Path = Path()
    task: TaskName = CLASSIFICATION
    imputer: ComponentConfig | None = None
    large_table: LargeTable | None = None
    bag_count: int = 0

    def get_class_index(self, label: Any) -> Any:
        """Return the index of the class that the config calls `label`. Without `classes`, return `label` itself."""
        if not self.classes:
            return label
        return find_class_index(label, self.classes)
