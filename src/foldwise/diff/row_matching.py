"""Finding the rows that two runs have both scored against the same labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.diff.snapshot import ScoredRows, Snapshot, TargetInfo
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.formatting import format_count, format_values

MIN_SHARED_ROW_COUNT = 20
# More changed labels than this fraction of the rows outside the most frequent label are not corrections, but another
# target or period. The rows that kept their label would then be a biased sample.
MAX_RELABELLED_FRACTION = 0.1
# A column that differs between fewer neighboring rows may be sorted or constant, and so equal in unrelated tables.
MIN_VARIATION_RATE = 0.1


class IncomparableRunsError(Exception):
    """Two runs cannot be paired. The message is a sentence that says why."""


@dataclass(frozen=True, kw_only=True)
class SharedRows:
    """The rows that two runs share.

    Attributes
    ----------
    indices_a, indices_b : ndarray of shape (n_shared,)
        Their positions among each run's scored rows.
    relabelled_count : int
        The number of further rows that match, but have different labels.
    """

    indices_a: np.ndarray
    indices_b: np.ndarray
    relabelled_count: int

    def __len__(self) -> int:
        return len(self.indices_a)


@dataclass(frozen=True)
class ClassMapping:
    """Converts run A's class indices and probability columns to the order of run B's classes.

    Attributes
    ----------
    indices_in_b : ndarray of shape (n_classes,) or None
        The index in B of each class of A, or None if no conversion is needed.
    """

    indices_in_b: np.ndarray | None

    def convert_labels(self, y: np.ndarray) -> np.ndarray:
        """Convert encoded labels."""
        return y if self.indices_in_b is None else self.indices_in_b[y]

    def convert_predictions(self, predictions: Predictions) -> Predictions:
        """Convert predictions."""
        if self.indices_in_b is None:
            return predictions
        return Predictions(predictions.y_score[:, np.argsort(self.indices_in_b)], self.indices_in_b[predictions.y_pred])


def map_classes(target_a: TargetInfo, target_b: TargetInfo) -> ClassMapping:
    """Return the conversion from A's classes to B's. Raise IncomparableRunsError unless they are the same set."""
    if target_a.task == target_b.task and set(target_a.classes) == set(target_b.classes):
        is_same_order = target_a.classes == target_b.classes
        return ClassMapping(None if is_same_order else pd.Index(target_b.classes).get_indexer(target_a.classes))
    _check_target_names(target_a, target_b)
    if target_a.task != target_b.task:
        raise IncomparableRunsError(f"The task changed from {target_a.task} to {target_b.task}.")
    raise IncomparableRunsError(
        f"The classes changed from {format_values(target_a.classes)} to {format_values(target_b.classes)}."
    )


def have_id_columns(snapshot_a: Snapshot, snapshot_b: Snapshot) -> bool:
    """Return whether the configs of both runs set `id`."""
    return snapshot_a.header.id_column is not None and snapshot_b.header.id_column is not None


def match_rows(snapshot_a: Snapshot, snapshot_b: Snapshot, class_mapping: ClassMapping) -> SharedRows:
    """Match rows by id, or else by their values or positions. Raise IncomparableRunsError if too few match."""
    header_a = snapshot_a.header
    header_b = snapshot_b.header
    rows_a = snapshot_a.rows
    rows_b = snapshot_b.rows
    y_a = class_mapping.convert_labels(rows_a.y)
    by_id = _match_hashes(rows_a.id_hashes, rows_b.id_hashes, y_a, rows_b.y)
    by_values = _match_hashes(*_hash_common_columns(rows_a, rows_b), y_a, rows_b.y)
    is_same_target = header_a.target.name == header_b.target.name
    has_ids = have_id_columns(snapshot_a, snapshot_b)

    def is_usable(shared_rows: SharedRows) -> bool:
        if len(shared_rows) < min(MIN_SHARED_ROW_COUNT, len(rows_a.y), len(rows_b.y)):
            return False
        if shared_rows is by_id and not has_ids:
            # A row number identifies nothing in another file. Equal labels are no proof, since they may be sorted.
            return not shared_rows.relabelled_count and has_unchanged_column(rows_a, rows_b, shared_rows)
        return not shared_rows.relabelled_count or (is_same_target and _are_corrections(shared_rows, rows_b.y))

    candidates = list(filter(is_usable, [by_id, by_values]))
    if candidates:
        return candidates[0] if has_ids else max(candidates, key=len)

    _check_target_names(header_a.target, header_b.target)
    identified_rows = by_id if has_ids else by_values
    if identified_rows.relabelled_count:
        matched_count = len(identified_rows) + identified_rows.relabelled_count
        raise IncomparableRunsError(
            f"The label differs in {identified_rows.relabelled_count:,} of the {matched_count:,} rows that the runs "
            "share, so they do not predict the same outcome."
        )
    advice = "" if has_ids else " Set `id` to match rows whose position and values have changed."
    raise IncomparableRunsError(
        f"The runs share {format_count(len(identified_rows), 'scored row')}, and a test needs {MIN_SHARED_ROW_COUNT}. "
        f"`foldwise evaluate --against` compares their models on new rows.{advice}"
    )


def has_unchanged_column(rows_a: ScoredRows, rows_b: ScoredRows, shared_rows: SharedRows) -> bool:
    """Return whether both runs have a column, under any name, with equal values that vary from row to row."""
    columns_a = {hashes.tobytes() for hashes in rows_a.value_hashes[:, shared_rows.indices_a]}
    return any(
        hashes.tobytes() in columns_a and np.mean(hashes[1:] != hashes[:-1]) > MIN_VARIATION_RATE
        for hashes in rows_b.value_hashes[:, shared_rows.indices_b]
    )


def _hash_common_columns(rows_a: ScoredRows, rows_b: ScoredRows) -> tuple[np.ndarray, np.ndarray]:
    """Return a hash per row of each run. Unless most columns are common to both, no two of the hashes are equal."""
    names, indices_a, indices_b = np.intersect1d(rows_a.column_names, rows_b.column_names, return_indices=True)
    if 2 * len(names) < max(len(rows_a.column_names), len(rows_b.column_names)) or not len(names):
        return np.zeros(len(rows_a.y)), np.ones(len(rows_b.y))
    weights = pd.util.hash_array(np.arange(1, len(names) + 1)) | 1
    return weights @ rows_a.value_hashes[indices_a], weights @ rows_b.value_hashes[indices_b]


def _check_target_names(target_a: TargetInfo, target_b: TargetInfo) -> None:
    if target_a.name != target_b.name:
        raise IncomparableRunsError(f"The target changed from {target_a.name!r} to {target_b.name!r}.")


def _match_hashes(hashes_a: np.ndarray, hashes_b: np.ndarray, y_a: np.ndarray, y_b: np.ndarray) -> SharedRows:
    """Match the n-th occurrence of a hash and a label in A with the n-th in B."""
    indices_a, indices_b = _match_occurrences([hashes_a, y_a], [hashes_b, y_b])
    matched_indices, _ = _match_occurrences([hashes_a], [hashes_b])
    return SharedRows(indices_a=indices_a, indices_b=indices_b, relabelled_count=len(matched_indices) - len(indices_a))


def _match_occurrences(columns_a: list[np.ndarray], columns_b: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    positions_in_a = _index_occurrences(columns_a).get_indexer(_index_occurrences(columns_b))
    indices_b = np.flatnonzero(positions_in_a >= 0)
    return positions_in_a[indices_b], indices_b


def _index_occurrences(columns: list[np.ndarray]) -> pd.MultiIndex:
    occurrences = pd.Series(columns[0]).groupby(columns).cumcount()
    return pd.MultiIndex.from_arrays([*columns, occurrences])


def _are_corrections(shared_rows: SharedRows, y_b: np.ndarray) -> bool:
    _, label_counts = np.unique_counts(y_b[shared_rows.indices_b])
    informative_count = len(shared_rows) - label_counts.max(initial=0)
    return bool(shared_rows.relabelled_count <= MAX_RELABELLED_FRACTION * informative_count)
