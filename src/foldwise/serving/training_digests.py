"""The hashes of each model's training rows, which the project keeps after its training table has changed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from foldwise import paths
from foldwise.data.joins.keys import normalize_ids
from foldwise.inspection.overlap import hash_rows
from foldwise.utils.files import write_atomically


@dataclass(frozen=True, kw_only=True)
class TrainingDigest:
    """The hashes of a training table.

    Attributes
    ----------
    column_names : list of str
        The features that `row_hashes` cover.
    row_hashes, label_hashes, id_hashes : ndarray of shape (n_samples,)
        The hash of each row's features, of its label and of its id.
    """

    column_names: list[str]
    row_hashes: np.ndarray
    label_hashes: np.ndarray
    id_hashes: np.ndarray

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, column_names: Sequence[str]) -> Self:
        """Hash a table that has the id first and the target second."""
        return cls(
            column_names=list(column_names),
            row_hashes=hash_rows(frame[list(column_names)]),
            label_hashes=hash_rows(frame.iloc[:, [1]]),
            id_hashes=hash_ids(frame.iloc[:, 0]),
        )


def hash_ids(ids: pd.Series) -> np.ndarray:
    """Hash each id in the form in which ids are compared."""
    return np.asarray(pd.util.hash_pandas_object(normalize_ids(ids.astype("str")), index=False))


def save_training_digest(model_id: str, table_path: Path, required_columns: Collection[str]) -> None:
    """Keep the digest of a model's merged.parquet, by the features that every batch for it must have."""
    path = _get_digest_path(model_id)
    if path.exists():
        return
    frame = pd.read_parquet(table_path)
    feature_names = list(frame.columns[2:])
    column_names = [name for name in feature_names if name in required_columns] or feature_names
    with write_atomically(path) as temporary_path:
        np.savez(temporary_path, **vars(TrainingDigest.from_frame(frame, column_names)))


def load_training_digests(model_ids: Collection[str]) -> dict[str, TrainingDigest]:
    """Return the digests that the project in the working directory has of these models, by model id."""
    digests = {}
    for model_id in model_ids:
        if _get_digest_path(model_id).exists():
            with np.load(_get_digest_path(model_id)) as archive:
                arrays = dict(archive)
            digests[model_id] = TrainingDigest(column_names=arrays.pop("column_names").tolist(), **arrays)
    return digests


def _get_digest_path(model_id: str) -> Path:
    return paths.TRAINING_DIGESTS_DIRECTORY / f"{model_id}.npz"
