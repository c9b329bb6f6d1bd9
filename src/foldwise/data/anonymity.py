"""Which values are shared by enough entities that a saved model may store them.

An entity is what a row describes, such as a customer. Functions that take `entities` expect an integer code per row,
as `resolve_entities` returns.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from foldwise.data.key_names import ENTITY_NAME_PATTERN
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT

MIN_ENTITY_COUNT = 5
# Among many distinct values, one with fewer rows may be an entity that nothing else identifies.
MIN_HIGH_CARDINALITY_ROW_COUNT = 30
# The category that stands for all those with fewer than MIN_ENTITY_COUNT entities.
RARE_CATEGORY = "(rare)"


def resolve_entities(codes: np.ndarray | None, row_count: int) -> np.ndarray:
    """Return the entity of each row: `codes`, or else the row's index. Few distinct codes are sites, not entities."""
    if codes is None or len(pd.unique(codes)) <= MAX_CATEGORY_COUNT:
        return np.arange(row_count)
    return codes


def count_entities_by_value(values: pd.Series, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct observed values, as objects, and the number of entities that have each."""
    value_codes, distinct_values = values.array.factorize()
    is_observed = value_codes >= 0
    entity_count = entities.max(initial=0) + 1
    pairs = pd.unique(value_codes[is_observed].astype(np.int64) * entity_count + entities[is_observed])
    return np.asarray(distinct_values.astype(object)), np.bincount(pairs // entity_count)


def count_entities(values: pd.Series, entities: np.ndarray) -> pd.Series:
    """Return the number of entities that have each observed value, indexed by value."""
    distinct_values, counts = count_entities_by_value(values, entities)
    return pd.Series(counts, index=pd.Index(distinct_values, dtype=object))


def find_shared_values(values: pd.Series, entities: np.ndarray) -> list[Hashable]:
    """Return the values that at least `MIN_ENTITY_COUNT` entities have."""
    distinct_values, counts = count_entities_by_value(values, entities)
    return list(distinct_values[counts >= MIN_ENTITY_COUNT])


def find_shared_terms(values: pd.Series, entities: np.ndarray, split: Callable[[str], Iterable[str]]) -> list[str]:
    """Return the sorted terms that `split` extracts from `values` and that `MIN_ENTITY_COUNT` entities share."""
    rows = pd.DataFrame({"text": values.array, "entity": entities}).dropna().drop_duplicates()
    # Further entities with the same text cannot change the result.
    rows = rows.groupby("text", observed=True).head(MIN_ENTITY_COUNT)
    terms = pd.Series([list(split(str(text))) for text in rows["text"].tolist()], dtype=object).explode()
    return sorted(map(str, find_shared_values(terms, rows["entity"].to_numpy()[terms.index])))


def find_frequent_values(values: pd.Series) -> list[Hashable]:
    """Return the values with at least `MIN_HIGH_CARDINALITY_ROW_COUNT` rows."""
    counts = values.value_counts()
    return list(counts.index[counts >= MIN_HIGH_CARDINALITY_ROW_COUNT])


def names_entities(key_names: Sequence[str], entity_column: str | None) -> bool:
    """Return whether any of the key columns is `entity_column`, or is named like an entity."""
    return any(name == entity_column or ENTITY_NAME_PATTERN.fullmatch(name) for name in key_names)


def compute_inner_quantiles(values: np.ndarray, probabilities: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return quantiles of `values` that disclose no single row's measurement.

    The `MIN_ENTITY_COUNT // 2` lowest and highest values are excluded, and the others are passed to `blur_values`.
    """
    margin = min(MIN_ENTITY_COUNT // 2, (len(values) - 1) // 2)
    ranks = (np.asarray(probabilities) * len(values)).astype(int).clip(margin, len(values) - 1 - margin)
    return blur_values(np.sort(values), ranks)


def blur_values(sorted_values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Return the values at `ranks`, moving a fraction that only one row has halfway to its neighbor towards the median.

    Integers are unchanged, since they may be counts or category codes. Missing values must be last.
    """
    values = sorted_values[ranks]
    is_unique = np.searchsorted(sorted_values, values, side="right") - np.searchsorted(sorted_values, values) == 1
    steps = np.where(ranks < np.count_nonzero(~np.isnan(sorted_values)) / 2, 1, -1)
    neighbors = sorted_values[(ranks + steps).clip(0, len(sorted_values) - 1)]
    is_blurred = is_unique & (values % 1 != 0) & ~np.isnan(neighbors)
    return np.where(is_blurred, values / 2 + neighbors / 2, values)
