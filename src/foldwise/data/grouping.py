"""The constraints on the folds: which rows must stay together, and their order in time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from foldwise.data.anonymity import resolve_entities
from foldwise.data.scheme import Scheme


@dataclass(frozen=True, kw_only=True)
class Grouping:
    """The dependence between the labelled rows that a set of folds respects.

    Attributes
    ----------
    groups : ndarray of shape (n_samples,) or None
        A code that is shared by the rows that stay on one side of every split.
    group_column : str or None
        The column that identifies the groups, if there is one.
    time_codes : ndarray of shape (n_samples,) or None
        The rank of each row's value in `time_column`.
    time_column : str or None
        The column by which every test row is later than its training rows.
    is_inferred : bool
        Whether the config does not name the column. The number of folds may then be lowered to fit.
    entities : ndarray of shape (n_samples,) or None
        The entity of each row, if a column identifies entities with several rows. It does not constrain the folds.
    """

    groups: np.ndarray | None = None
    group_column: str | None = None
    time_codes: np.ndarray | None = None
    time_column: str | None = None
    is_inferred: bool = False
    entities: np.ndarray | None = None

    @property
    def scheme(self) -> Scheme:
        """The kind of folds."""
        if self.time_codes is not None:
            return Scheme.TIME
        return Scheme.RANDOM if self.groups is None else Scheme.GROUPED

    def get_row_entities(self, row_count: int) -> np.ndarray:
        """Return the entity of each row: `entities`, or else the result of `resolve_entities` for the groups."""
        return resolve_entities(self.groups, row_count) if self.entities is None else self.entities

    def select_rows(self, mask: np.ndarray) -> Self:
        """Return the grouping of the rows in `mask`."""
        return replace(
            self,
            groups=None if self.groups is None else self.groups[mask],
            time_codes=None if self.time_codes is None else self.time_codes[mask],
            entities=None if self.entities is None else self.entities[mask],
        )


@dataclass(frozen=True)
class AlternativeGrouping:
    """A scheme that was not selected, with the rows that its score is for and the config that selects it."""

    grouping: Grouping
    scope: str
    config_text: str


@dataclass(frozen=True, kw_only=True)
class ValidationPlan:
    """The selected validation scheme, and the others that give a different score.

    Attributes
    ----------
    grouping : Grouping
        What the folds respect.
    reason : str
        Why, in sentences.
    scope : str
        The rows that the score is for, such as "rows that are later by 'sold'"; empty if no structure matters.
    alternatives : list of AlternativeGrouping
        At most one for each other scheme.
    warnings : list of str
        The dependence that the folds cannot account for.
    """

    grouping: Grouping = field(default_factory=Grouping)
    reason: str = ""
    scope: str = ""
    alternatives: list[AlternativeGrouping] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def select_rows(self, mask: np.ndarray) -> Self:
        """Return the plan for the rows in `mask`."""
        alternatives = [replace(item, grouping=item.grouping.select_rows(mask)) for item in self.alternatives]
        return replace(self, grouping=self.grouping.select_rows(mask), alternatives=alternatives)

    def with_entities(self, entities: np.ndarray | None) -> Self:
        """Return a copy in which every grouping has `entities`."""
        alternatives = [replace(item, grouping=replace(item.grouping, entities=entities)) for item in self.alternatives]
        return replace(self, grouping=replace(self.grouping, entities=entities), alternatives=alternatives)


def merge_partitions(partitions: Sequence[np.ndarray]) -> np.ndarray:
    """Return the connected components of rows that share a code in any partition. The code -1 links no rows.

    Each partition and the result have shape (n_samples,).
    """
    row_count = len(partitions[0])
    edge_starts = []
    edge_ends = []
    for codes in partitions:
        # Link each row to the first row with the same code.
        _, first_indices, inverse = np.unique(codes, return_index=True, return_inverse=True)
        edge_starts.append(np.flatnonzero(codes >= 0))
        edge_ends.append(first_indices[inverse][codes >= 0])
    starts = np.concatenate(edge_starts)
    ends = np.concatenate(edge_ends)
    graph = coo_array((np.ones(len(starts)), (starts, ends)), shape=(row_count, row_count))
    _, component_codes = connected_components(graph, directed=False)
    return np.asarray(component_codes)
