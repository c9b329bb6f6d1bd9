"""Keys that may name groups of rows: a column whose values repeat, or the stem of an id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.data.grouping import merge_partitions
from foldwise.data.key_names import CATEGORY_NAME_PATTERN, ENTITY_NAME_PATTERN, SITE_NAME_PATTERN
from foldwise.data.schema.columns import ID_NAME_PATTERN, MAX_CATEGORY_COUNT
from foldwise.errors import InputError
from foldwise.validation.groups import round_seen_fraction
from foldwise.validation.rows import LabelledRows, Rows
from foldwise.validation.time_order import list_time_columns

# Each removes the part of an id that numbers the rows of a group: F10_2, 7-left-b and P12v3 become F10, 7 and P12.
STEM_PATTERNS = (r"^(.+)[-_./:#][^-_./:#]+$", r"^([^-_./:#]+)[-_./:#].+$", r"^(.*\d)[A-Za-z]+\d*$")
MIN_ID_DISTINCT_FRACTION = 0.5

MIN_GROUP_COUNT = 3
MAX_GROUP_ROW_FRACTION = 0.6
MIN_LINKED_FRACTION = 0.1
MAX_ALL_UNSEEN_PROBABILITY = 0.05


@dataclass(frozen=True)
class Key:
    """A value per row that may name its group.

    Attributes
    ----------
    title : str
        The key in a sentence, such as "value of 'shop'".
    values : Series of shape (n_samples,)
        The values of the labelled rows.
    new_values : Series or None
        Those of the rows to predict, if there are any. They are all missing if those rows lack the column.
    column : str or None
        The column, unless the key is the stem of one.
    """

    title: str
    values: pd.Series
    new_values: pd.Series | None
    column: str | None = None

    @cached_property
    def codes(self) -> np.ndarray:
        """The group of each row, from 0. A row with a missing value is a group of its own."""
        return merge_partitions([pd.factorize(self.values)[0]])

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows of each value."""
        return np.bincount(self.codes)[np.unique(self.codes[self.values.notna()])]

    @cached_property
    def seen_fraction(self) -> float | None:
        """As in `GroupStructure`."""
        if self.new_values is None:
            return None
        new_values = self.new_values.dropna()
        expected_fraction = self.sizes[self.sizes > 1].sum() / max(self.sizes.sum(), 1)
        # Rows that are drawn like the training rows must be unlikely to be all unseen.
        if (1 - expected_fraction) ** len(new_values) > MAX_ALL_UNSEEN_PROBABILITY:
            return None
        return round_seen_fraction(new_values.isin(self.values.dropna().unique()).mean() / expected_fraction)

    def has_name(self, pattern: re.Pattern[str]) -> bool:
        """Return whether the key is a column whose name matches `pattern`."""
        return bool(self.column and pattern.fullmatch(self.column))

    @property
    def is_number(self) -> bool:
        """Whether the values are integers, and not categories."""
        return bool(self.values.dtype == float)

    @property
    def has_many_values(self) -> bool:
        """Whether the key has high cardinality."""
        return len(self.sizes) > MAX_CATEGORY_COUNT

    @property
    def has_id_form(self) -> bool:
        """Whether the key is the stem of an id, or is named like an id."""
        return self.column is None or bool(ID_NAME_PATTERN.search(self.column))

    @property
    def is_label(self) -> bool:
        """Whether the values are only names, so that none says anything about another."""
        has_label_name = self.has_name(ENTITY_NAME_PATTERN) or self.has_name(CATEGORY_NAME_PATTERN)
        return not self.is_number or self.has_id_form or has_label_name

    @cached_property
    def is_contiguous(self) -> bool:
        """Whether the file lists the rows of each value together, as it often does those of an id."""
        values = self.values.dropna().sort_index().to_numpy()
        return bool(np.count_nonzero(values[1:] != values[:-1]) + 1 == len(self.sizes))

    @property
    def is_expected(self) -> bool:
        """Whether its name or the rows to predict say that new rows may be of other groups."""
        has_unseen_values = self.seen_fraction is not None and self.seen_fraction < 1
        return self.has_name(ENTITY_NAME_PATTERN) or has_unseen_values


def create_column_key(rows: LabelledRows, new_rows: Rows | None, name: str) -> Key:
    """Return the key of the column `name`."""
    new_values = None if new_rows is None else new_rows.frame.get(name, pd.Series(dtype=float))
    return Key(f"value of {name!r}", rows.frame[name], new_values, column=name)


def get_configured_key(rows: LabelledRows, new_rows: Rows | None, name: str) -> Key:
    """Return the key of the column `name`, which is the config's `group_by`."""
    if name not in rows.frame:
        raise InputError(f"config: group_by must be a column other than the id and the target, not {name!r}.")
    if rows.frame[name].isna().all():
        raise InputError(f"config: group_by: {name!r} is empty in every labelled row.")
    return create_column_key(rows, new_rows, name)


def propose_keys(rows: LabelledRows, new_rows: Rows | None, config: DataConfig) -> list[Key]:
    """Return the keys whose groups folds could separate: those with an entity's name first, and then the finest.

    A column with few categories is an ordinary feature, unless its name or the rows to predict say otherwise.
    """
    ignored_names = {config.group_by, config.time_by, *list_time_columns(rows, None)}
    keys = [
        create_column_key(rows, new_rows, name)
        for name, column in rows.direct_columns.items()
        if name not in ignored_names and _may_hold_labels(column.type, rows.frame[name])
    ]
    keys += _propose_stems(rows, new_rows, config)
    keys = [key for key in keys if _is_separable(key) and (key.has_many_values or _has_group_evidence(key))]
    return sorted(keys, key=lambda key: (not key.has_name(ENTITY_NAME_PATTERN), -len(key.sizes), key.is_number))


def _may_hold_labels(column_type: str, values: pd.Series) -> bool:
    if column_type == "number":
        return not (values.dropna() % 1).any()
    return column_type in ("category", "text")


def _propose_stems(rows: LabelledRows, new_rows: Rows | None, config: DataConfig) -> Iterator[Key]:
    """Yield the distinct stems of the `id`, and of the other columns whose values are mostly unique."""
    sources = {}
    if config.id:
        sources[config.id] = (rows.ids, None if new_rows is None else new_rows.ids)
    for name, column in rows.direct_columns.items():
        if column.type == "category" and rows.frame[name].nunique() > MIN_ID_DISTINCT_FRACTION * len(rows.frame):
            sources[name] = (rows.frame[name], None if new_rows is None else new_rows.frame.get(name))
    for name, (ids, new_ids) in sources.items():
        group_counts = set()
        for pattern in STEM_PATTERNS:
            stems = _extract_stems(ids, pattern)
            if stems.notna().any() and stems.nunique() not in group_counts:
                group_counts.add(stems.nunique())
                yield Key(f"stem of {name!r}", stems, None if new_ids is None else _extract_stems(new_ids, pattern))


def _extract_stems(ids: pd.Series, pattern: str) -> pd.Series:
    return ids.astype("str").str.lower().str.extract(pattern, expand=False)


def _is_separable(key: Key) -> bool:
    row_count = len(key.values)
    return bool(
        len(key.sizes) >= MIN_GROUP_COUNT
        and key.sizes.max() <= MAX_GROUP_ROW_FRACTION * row_count
        and key.sizes[key.sizes > 1].sum() >= MIN_LINKED_FRACTION * row_count
    )


def _has_group_evidence(key: Key) -> bool:
    """Return whether a key with few values is an id by its form or its name, or has new values to predict."""
    return key.has_id_form or key.is_expected or key.has_name(SITE_NAME_PATTERN)
