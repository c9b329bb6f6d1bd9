"""Selection of the columns that become features, with a reason for each exclusion."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.data.schema.columns import ID_NAME_PATTERN, ColumnSchema
from foldwise.data.schema.flags import convert_flag, fit_flag
from foldwise.errors import InputError
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_values
from foldwise.utils.frames import assign_columns
from foldwise.utils.limits import Limit, check_limit

# An id has more distinct values than this count, and, if it is a category, than this fraction of its observed values.
ID_DISTINCT_COUNT_THRESHOLD = 30
ID_DISTINCT_FRACTION_THRESHOLD = 0.95
# In a table with no more rows than this, every statistic is close to single rows' values.
MAX_TINY_TABLE_ROW_COUNT = 30


class ExclusionReason(Enum):
    """Why a column is not a feature."""

    DROPPED = auto()
    EMPTY = auto()
    UNLABELLED_ONLY = auto()
    CONSTANT = auto()
    ID_LIKE = auto()
    TIME_INDEX = auto()
    GROUP_KEY = auto()
    TARGET_EQUIVALENT = auto()
    FEW_ENTITIES = auto()
    NOT_MONOTONE = auto()

    @property
    def description(self) -> str:
        """A clause that completes "excluded because ..."."""
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = frozendict(
    {
        ExclusionReason.DROPPED: "it is in `drop`",
        ExclusionReason.EMPTY: "it is empty",
        ExclusionReason.UNLABELLED_ONLY: "it is observed only in unlabelled rows",
        ExclusionReason.CONSTANT: "it is constant",
        ExclusionReason.ID_LIKE: "it looks like an id",
        ExclusionReason.TIME_INDEX: "it is a time index, so new rows lie outside its training range",
        ExclusionReason.GROUP_KEY: "it only names a group, and new rows are of other groups",
        ExclusionReason.TARGET_EQUIVALENT: "it restates the target",
        ExclusionReason.FEW_ENTITIES: (
            f"fewer than {MIN_ENTITY_COUNT} entities have a value, which the model would disclose"
        ),
        ExclusionReason.NOT_MONOTONE: "it may both rise and fall with the columns that `monotone` constrains",
    }
)
_REASONS_WITH_NOTE = (
    ExclusionReason.EMPTY,
    ExclusionReason.UNLABELLED_ONLY,
    ExclusionReason.CONSTANT,
    ExclusionReason.ID_LIKE,
    ExclusionReason.TIME_INDEX,
    ExclusionReason.GROUP_KEY,
    ExclusionReason.FEW_ENTITIES,
    ExclusionReason.NOT_MONOTONE,
)


@dataclass(frozen=True)
class ColumnSelection:
    """The result of `select_columns`.

    Attributes
    ----------
    feature_columns : list of ColumnSchema
        The columns that the models use.
    exclusions : dict of str to ExclusionReason
        The reason for each of the other columns.
    warnings : list of str
        A message for each column that was excluded because it restates the target.
    """

    feature_columns: list[ColumnSchema]
    exclusions: dict[str, ExclusionReason]
    warnings: list[str]

    def exclude_columns(self, exclusions: Mapping[str, ExclusionReason]) -> Self:
        """Return a copy in which those of the given columns that are features are excluded too."""
        return replace(
            self,
            feature_columns=[column for column in self.feature_columns if column.name not in exclusions],
            exclusions=dict(exclusions) | self.exclusions,
        )

    def describe_exclusions(self) -> list[str]:
        """Return a note for each reason that is not set in the config and has no message of its own."""
        notes = []
        for reason in _REASONS_WITH_NOTE:
            names = [name for name, column_reason in self.exclusions.items() if column_reason is reason]
            if names:
                notes.append(f"Excluded because {reason.description}: {format_values(names, max_count=10)}.")
        return notes


def select_columns(
    frame: pd.DataFrame,
    y: np.ndarray,
    config: DataConfig,
    *,
    classes: list[str],
    columns: Mapping[str, ColumnSchema],
    nonempty_names: Collection[str],
) -> ColumnSelection:
    """Decide which columns become features.

    Parameters
    ----------
    frame : DataFrame of shape (n_samples, n_columns)
        The labelled rows.
    y : ndarray of shape (n_samples,)
        The encoded target.
    config : DataConfig
        The data config.
    classes : list of str
        The class labels; empty for regression.
    columns : mapping of str to ColumnSchema
        All columns of `frame`.
    nonempty_names : collection of str
        The columns that are observed in any row, labelled or not.

    Returns
    -------
    ColumnSelection
    """
    exclusions = _find_basic_exclusions(frame, columns, nonempty_names, config)
    flags = {name: flag for name in _get_remaining_names(columns, exclusions) if (flag := fit_flag(name, frame[name]))}
    columns = {**columns, **flags}
    frame = assign_columns(frame, {name: convert_flag(flag, frame[name]) for name, flag in flags.items()})
    equivalences = _find_target_equivalents(frame, _get_remaining_names(columns, exclusions), y, classes, config)
    exclusions |= dict.fromkeys(equivalences, ExclusionReason.TARGET_EQUIVALENT)

    feature_columns = [columns[name] for name in _get_remaining_names(columns, exclusions)]
    _check_features(frame, feature_columns, exclusions)
    warnings = [
        f"{name!r} is excluded because {ExclusionReason.TARGET_EQUIVALENT.description}: {evidence}. "
        "If it is known before the outcome, add it to `keep`."
        for name, evidence in equivalences.items()
    ]
    return ColumnSelection(feature_columns, exclusions, warnings)


def find_sparse_exclusions(
    frame: pd.DataFrame, feature_columns: Sequence[ColumnSchema], entities: np.ndarray, config: DataConfig
) -> dict[str, ExclusionReason]:
    """Return the numeric features that so few `entities` have that a median or a quantile is one entity's value."""
    if len(frame) <= MAX_TINY_TABLE_ROW_COUNT:
        return {}
    names = [column.name for column in feature_columns if column.is_numeric and column.name not in config.keep]
    entity_counts = frame[names].notna().groupby(entities, sort=False).any().sum()
    sparse_names = entity_counts.index[entity_counts < MIN_ENTITY_COUNT]
    # A model needs some feature.
    return (
        {} if len(sparse_names) == len(feature_columns) else dict.fromkeys(sparse_names, ExclusionReason.FEW_ENTITIES)
    )


def _get_remaining_names(columns: Mapping[str, ColumnSchema], exclusions: Collection[str]) -> list[str]:
    return [name for name in columns if name not in exclusions]


def _find_basic_exclusions(
    frame: pd.DataFrame, columns: Mapping[str, ColumnSchema], nonempty_names: Collection[str], config: DataConfig
) -> dict[str, ExclusionReason]:
    """Return the exclusions that follow from the config or from one column alone."""
    exclusions = {}
    for name, column in columns.items():
        reason = ExclusionReason.DROPPED if name in config.drop else find_uninformative_reason(column, frame[name])
        if reason is None or (reason is ExclusionReason.ID_LIKE and _is_explicitly_kept(name, config)):
            continue
        if reason is ExclusionReason.EMPTY and name in nonempty_names:
            reason = ExclusionReason.UNLABELLED_ONLY
        exclusions[name] = reason
    return exclusions


def _is_explicitly_kept(name: str, config: DataConfig) -> bool:
    has_declared_type = name in config.columns and config.columns[name].type is not None
    return name in config.keep or has_declared_type


def find_uninformative_reason(column: ColumnSchema, values: pd.Series) -> ExclusionReason | None:
    """Return why the parsed `values` of a column cannot predict anything, or None if they may."""
    observed_values = values.dropna()
    distinct_count = observed_values.nunique()
    if distinct_count == 0:
        return ExclusionReason.EMPTY
    if distinct_count == 1 and len(observed_values) == len(values):
        return ExclusionReason.CONSTANT
    if column.type == "category" and _is_categorical_id(distinct_count, len(observed_values)):
        return ExclusionReason.ID_LIKE
    if column.type == "number" and _is_numeric_id(column.name, values, distinct_count):
        return ExclusionReason.ID_LIKE
    return None


def _is_categorical_id(distinct_count: int, observed_count: int) -> bool:
    return distinct_count > max(ID_DISTINCT_FRACTION_THRESHOLD * observed_count, ID_DISTINCT_COUNT_THRESHOLD)


def _is_numeric_id(name: str, values: pd.Series, distinct_count: int) -> bool:
    """Return whether the values are unique integers that are consecutive or have the name of an id."""
    if distinct_count < len(values) or distinct_count <= ID_DISTINCT_COUNT_THRESHOLD or not (values % 1 == 0).all():
        return False
    are_consecutive = values.max() - values.min() == distinct_count - 1
    return bool(are_consecutive or ID_NAME_PATTERN.search(name))


def _find_target_equivalents(
    frame: pd.DataFrame, names: Sequence[str], y: np.ndarray, classes: list[str], config: DataConfig
) -> dict[str, str]:
    """Return the evidence for each of the named columns that restates the target."""
    target_reader = get_task(config.task).target_reader
    equivalences = {}
    for name in names:
        if name in config.keep:
            continue
        evidence = target_reader.describe_equivalence(frame[name], y, classes)
        if evidence:
            equivalences[name] = evidence
    # If every column restates the target, all are kept, and the run also reports a score without them.
    return {} if len(equivalences) == len(names) else equivalences


def _check_features(
    frame: pd.DataFrame, feature_columns: Sequence[ColumnSchema], exclusions: Mapping[str, ExclusionReason]
) -> None:
    if not feature_columns:
        reasons = "; ".join(f"{name}: {reason.description}" for name, reason in exclusions.items())
        raise InputError(f"No column is left to use as a feature ({reasons or 'the tables hold only the target'}).")
    for column in feature_columns:
        if column.type == "category":
            check_limit(Limit.CATEGORIES, frame[column.name].nunique(), f"The column {column.name!r}")
