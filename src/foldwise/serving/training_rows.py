"""Finding the rows of a batch that either of two compared models was trained on.

A model's own filter cannot identify a row, by design. So rows are looked up in the project's training table and in
the digests of its earlier ones, and the filter only tests those that remain.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from foldwise import paths
from foldwise.errors import InputError
from foldwise.inspection.overlap import hash_rows
from foldwise.serving.metadata import MODEL_FILE, read_model_metadata
from foldwise.serving.scored_batch import ScoredBatch
from foldwise.serving.training_digests import TrainingDigest, hash_ids

TRAINING_TABLE_NAME = "merged.parquet"
# Features are coarse if this fraction of the training rows equal another one, and some of them differ in their labels.
COARSE_DUPLICATE_FRACTION = 0.5
COARSE_CONFLICT_FRACTION = 0.01
# With coarse features, this many consecutive rows must equal consecutive training rows.
SEQUENCE_LENGTH = 16
# Shared ids denote the same rows if their labels differ in at most this fraction of the cases that unrelated rows
# would, and those are at least this many.
MAX_LABEL_MISMATCH_RATIO = 0.1
MIN_EXPECTED_MISMATCH_COUNT = 5
# From this many rows on, a filter reliably detects a batch of its training rows.
MIN_FILTERED_ROW_COUNT = 200


@dataclass(frozen=True)
class TrainingTable:
    """A project's labelled rows, with the id first and the target second, and the id of the model fitted to them."""

    frame: pd.DataFrame
    model_id: str | None


@dataclass
class TrainingRows:
    """The mask of a batch's training rows, and a warning for each way in which it may be incomplete."""

    mask: np.ndarray
    warnings: list[str] = field(default_factory=list)


def load_training_tables(model_directories: Sequence[Path]) -> list[TrainingTable]:
    """Read the tables of the project in the working directory, and of the projects that hold `model_directories`."""
    results_directories = [paths.RESULTS_DIRECTORY.resolve(), *(path.resolve().parent for path in model_directories)]
    tables = []
    for directory in dict.fromkeys(results_directories):
        if not (directory / TRAINING_TABLE_NAME).is_file():
            continue
        model_directory = directory / paths.MODEL_DIRECTORY.name
        model_id = read_model_metadata(model_directory).model_id if (model_directory / MODEL_FILE).is_file() else None
        tables.append(TrainingTable(pd.read_parquet(directory / TRAINING_TABLE_NAME), model_id))
    return tables


def find_training_rows(
    batches: Sequence[ScoredBatch],
    labels: pd.Series,
    tables: Sequence[TrainingTable],
    digests: Mapping[str, TrainingDigest] = frozendict(),
) -> TrainingRows:
    """Identify the training rows among aligned rows.

    Parameters
    ----------
    batches : sequence of ScoredBatch
        The rows, as each model has read them.
    labels : Series of shape (n_samples,)
        Their labels, of which none is missing.
    tables : sequence of TrainingTable
        The result of `load_training_tables`. The rows of a table that belongs to neither model count as training
        rows too, unless the filters of both models rule that out.
    digests : mapping of str to TrainingDigest
        By model id. That of a model is used if none of `tables` is its own.

    Raises
    ------
    InputError
        If a model's filter detects training rows among the other rows.
    """
    result = TrainingRows(np.zeros(len(labels), bool))
    tables = [table for table in tables if table.frame.columns[1] == batches[0].target_name]
    for table in tables:
        owners = [batch for batch in batches if batch.model.model_id == table.model_id]
        reader = max(owners or batches, key=lambda batch: len(_list_shared_columns(batch, table.frame)))
        matches = _match_digest(
            reader, labels, TrainingDigest.from_frame(table.frame, _list_shared_columns(reader, table.frame))
        )
        if owners or not all(_is_new_to_model(batch, matches.mask) for batch in batches):
            result.mask |= matches.mask
            result.warnings += matches.warnings

    table_model_ids = {table.model_id for table in tables}
    other_batches = {batch.model.model_id: batch for batch in batches if batch.model.model_id not in table_model_ids}
    for model_id in other_batches.keys() & digests.keys():
        matches = _match_digest(other_batches.pop(model_id), labels, digests[model_id])
        result.mask |= matches.mask
        result.warnings += matches.warnings
    for batch in other_batches.values():
        result.warnings += _check_remaining_rows(batch, ~result.mask, has_tables=bool(tables))
    result.warnings = list(dict.fromkeys(result.warnings))
    return result


def _is_new_to_model(batch: ScoredBatch, mask: np.ndarray) -> bool:
    if batch.filter_matches is None or mask.sum() < MIN_FILTERED_ROW_COUNT:
        return False
    return not batch.filter_matches.take(mask).estimate_overlap()


def _check_remaining_rows(batch: ScoredBatch, mask: np.ndarray, *, has_tables: bool) -> list[str]:
    """Test the rows in `mask` with the filter of a model whose training table is not available. Return the warnings."""
    name = batch.model.name
    if batch.filter_matches is None:
        scope = "other than those of the project's present table" if has_tables else "in this file"
        return [f"The training rows of {name} {scope} cannot be detected, since its format has no record of them."]
    if mask.any() and batch.filter_matches.take(mask).estimate_overlap():
        raise InputError(
            f"Many of the {mask.sum():,} rows to compare are training rows of {name}, which would "
            "favor it. They cannot be identified without its training table. Compare on later rows."
        )
    if has_tables and mask.all():
        return []
    return [
        f"This directory has no record of the training rows of {name}, so a small fraction of them cannot be "
        "detected, and would favor it. Compare on a file of later rows only."
    ]


def _list_shared_columns(batch: ScoredBatch, training_frame: pd.DataFrame) -> list[str]:
    """Return the features of the table that the batch has. An unused one may be absent, and is then all missing."""
    return [
        name for name in training_frame.columns[2:] if name in batch.features and batch.features[name].notna().any()
    ]


def _match_digest(batch: ScoredBatch, labels: pd.Series, digest: TrainingDigest) -> TrainingRows:
    hashes = hash_rows(batch.features[digest.column_names])
    label_hashes = hash_rows(labels.to_frame())
    training_hashes = digest.row_hashes
    training_label_hashes = digest.label_hashes

    matches = TrainingRows(np.isin(hashes, training_hashes))
    if _has_coarse_features(training_hashes, training_label_hashes):
        matches.mask = _match_sequences(hashes + label_hashes, training_hashes + training_label_hashes)
        if not batch.id_column:
            matches.warnings.append(
                "The features have few distinct values and there is no `id`, so training rows are detected only if "
                "they are in their original order."
            )

    # A row whose values were corrected since, or that has coarse features, is recognized by its id.
    training_ids = pd.Index(digest.id_hashes)
    if training_ids.is_unique:
        training_indices = training_ids.get_indexer(hash_ids(batch.ids))
        has_shared_id = (training_indices >= 0) & ~matches.mask
        if _have_same_labels(label_hashes[has_shared_id], training_label_hashes[training_indices[has_shared_id]]):
            matches.mask |= has_shared_id
    return matches


def _has_coarse_features(hashes: np.ndarray, label_hashes: np.ndarray) -> bool:
    """Return whether new rows often equal a training row by coincidence. Copies of a row share its label."""
    groups = pd.Series(label_hashes).groupby(hashes)
    duplicate_fraction = (groups.transform("size") > 1).mean()
    conflict_fraction = (groups.transform("nunique") > 1).mean()
    return bool(duplicate_fraction >= COARSE_DUPLICATE_FRACTION and conflict_fraction >= COARSE_CONFLICT_FRACTION)


def _match_sequences(hashes: np.ndarray, training_hashes: np.ndarray) -> np.ndarray:
    """Return the mask of the rows in a sequence that `training_hashes` has too. Runs of equal rows do not count."""
    if min(len(hashes), len(training_hashes)) < SEQUENCE_LENGTH:
        return np.zeros(len(hashes), bool)
    weights = pd.util.hash_array(np.arange(SEQUENCE_LENGTH))
    sequences = sliding_window_view(hashes, SEQUENCE_LENGTH)
    is_shared = np.isin(sequences @ weights, sliding_window_view(training_hashes, SEQUENCE_LENGTH) @ weights)
    is_varied = (sequences[:, 1:] != sequences[:, :-1]).mean(axis=1) > 0.5
    return np.convolve(is_shared & is_varied, np.ones(SEQUENCE_LENGTH)) > 0


def _have_same_labels(label_hashes: np.ndarray, training_label_hashes: np.ndarray) -> bool:
    """Return whether rows with equal ids are the same observations, and not new ones that reuse the ids."""
    proportions = pd.Series(label_hashes).value_counts(normalize=True)
    match_probability = proportions.mul(pd.Series(training_label_hashes).value_counts(normalize=True)).sum()
    expected_mismatch_count = len(label_hashes) * (1 - match_probability)
    mismatch_count = np.sum(label_hashes != training_label_hashes)
    if expected_mismatch_count < MIN_EXPECTED_MISMATCH_COUNT:
        return False
    return bool(mismatch_count <= MAX_LABEL_MISMATCH_RATIO * expected_mismatch_count)
