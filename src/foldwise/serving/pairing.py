"""Aligning the rows and the classes of two models' predictions for one batch."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.data.joins.keys import normalize_ids
from foldwise.errors import InputError
from foldwise.serving.scored_batch import ScoredBatch
from foldwise.utils.formatting import format_values
from foldwise.utils.text import normalize_category


def create_incomparable_error(batch: ScoredBatch, other: ScoredBatch, reason: str) -> InputError:
    """Return the error which says that the models of two batches cannot be compared, because of `reason`."""
    return InputError(f"Cannot compare {batch.model.name} with {other.model.name}: {reason}")


def check_same_target(batch: ScoredBatch, other: ScoredBatch) -> None:
    """Raise InputError unless the two models have the same task and target column."""
    if batch.target_name != other.target_name:
        reason = f"their targets are {batch.target_name!r} and {other.target_name!r}."
        raise create_incomparable_error(batch, other, reason)
    if batch.task_name != other.task_name:
        raise create_incomparable_error(batch, other, f"their tasks are {batch.task_name} and {other.task_name}.")


def align_rows(batch: ScoredBatch, other: ScoredBatch) -> tuple[ScoredBatch, ScoredBatch]:
    """Return the rows that both models have read, in the same order. `batch` must have labels.

    Rows are paired by id if the models have the same `id`, and otherwise by position.
    """
    ids = pd.Index(normalize_ids(batch.ids))
    other_ids = pd.Index(normalize_ids(other.ids))
    if batch.id_column and batch.id_column == other.id_column and ids.is_unique and other_ids.is_unique:
        other_indices = other_ids.get_indexer(ids)
        return batch.take(np.flatnonzero(other_indices >= 0)), other.take(other_indices[other_indices >= 0])
    if batch.labels is not None and other.labels is not None:
        # Blank rows are dropped by a model with an `id`, and kept by one without.
        batch = batch.take(np.flatnonzero(batch.labels.notna()))
        other = other.take(np.flatnonzero(other.labels.notna()))
    if len(batch.ids) != len(other.ids):
        reason = f"they read {len(batch.ids):,} and {len(other.ids):,} rows, and no shared `id` pairs them."
        raise create_incomparable_error(batch, other, reason)
    return batch, other


def _get_label_key(label: object) -> object:
    """Return a value that is equal for two formats of one label, such as `Yes` and `yes`, or `1` and `1.0`."""
    try:
        return float(str(label))
    except ValueError:
        return normalize_category(str(label))


def check_same_labels(batch: ScoredBatch, other: ScoredBatch) -> None:
    """Raise InputError if the two models have read different labels for aligned rows."""
    if batch.labels is None or other.labels is None:
        return
    pairs = pd.DataFrame({"label": batch.labels, "other": other.labels}).dropna().drop_duplicates()
    for label, other_label in pairs.itertuples(index=False):
        if _get_label_key(label) != _get_label_key(other_label):
            reason = f"they read different labels for one row, {label!r} and {other_label!r}."
            raise create_incomparable_error(batch, other, reason)


def rename_outputs(other: ScoredBatch, output_names: list[str]) -> ScoredBatch:
    """Give each class of `other` the name that it has in `output_names`, if it is among them in any format."""
    names_by_key = {_get_label_key(name): name for name in output_names if name not in other.output_names}
    names = [
        name if name in output_names else names_by_key.pop(_get_label_key(name), name) for name in other.output_names
    ]
    return replace(other, output_names=names)


def merge_output_names(batch: ScoredBatch, other: ScoredBatch) -> list[str]:
    """Return the classes of `batch`, followed by those that only `other` has. One set must include the other."""
    own_names = [name for name in batch.output_names if name not in other.output_names]
    other_names = [name for name in other.output_names if name not in batch.output_names]
    if own_names and other_names:
        reason = (
            f"their classes are defined differently. Only the first has {format_values(own_names)}, and only the "
            f"second has {format_values(other_names)}."
        )
        raise create_incomparable_error(batch, other, reason)
    return [*batch.output_names, *other_names]


def reorder_outputs(batch: ScoredBatch, output_names: list[str]) -> ScoredBatch:
    """Return `batch` with its predictions in terms of `output_names`, and without any bounds.

    A class that the model lacks has probability 0. `batch.output_names` remains the list of the model's own classes.
    """
    if batch.output_names == output_names:
        return replace(batch, y_score=batch.y_score[:, : len(output_names)])
    output_indices = pd.Index(output_names).get_indexer(batch.output_names)
    y_score = np.zeros((len(batch.y_score), len(output_names)))
    y_score[:, output_indices] = batch.y_score
    return replace(batch, y_score=y_score, y_pred=output_indices[batch.y_pred])
