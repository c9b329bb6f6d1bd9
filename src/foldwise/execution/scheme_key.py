"""The part of `merge`'s cache key that stands for the rows to predict.

Those rows can decide the validation scheme, on which every fit depends. Most new files leave it as it is, and must
rerun only the prediction. So the key is that of the first file that gave the current scheme.
"""

from pathlib import Path

from foldwise import paths
from foldwise.config.data import DataConfig
from foldwise.errors import InputError
from foldwise.utils.records import Record
lazy from foldwise.validation.preparation import compute_scheme_fingerprint, prepare_dataset


class SchemeRecord(Record):
    """The scheme that `merge` last selected.

    Attributes
    ----------
    training_key : str
        A hash of all that `merge` depends on, except the rows to predict.
    scheme_key : str
        The key of the rows to predict with which `merge` ran.
    fingerprint : str
        A hash of the scheme and of the features.
    new_rows_key : str
        A hash of the last rows to predict that are known to give this scheme.
    """

    training_key: str
    scheme_key: str
    fingerprint: str
    new_rows_key: str


def get_scheme_key(
    config: DataConfig,
    data_directory: Path,
    *,
    training_key: str,
    new_rows_key: str,
    holdout_fraction: float = 0,
    seed: int = 0,
) -> str:
    """Return the last run's key if the rows to predict give the same scheme, and otherwise `new_rows_key`.

    The data is read only if nothing but those rows has changed, and then only once.
    """
    if not paths.SCHEME_FILE.exists():
        return new_rows_key
    record = SchemeRecord.read(paths.SCHEME_FILE)
    if record.training_key != training_key:
        return new_rows_key
    if record.new_rows_key == new_rows_key:
        return record.scheme_key
    try:
        dataset = prepare_dataset(config, data_directory, holdout_fraction=holdout_fraction, seed=seed)
    except InputError:
        return new_rows_key  # `merge` reports the error.
    if compute_scheme_fingerprint(dataset) != record.fingerprint:
        return new_rows_key
    record.model_copy(update={"new_rows_key": new_rows_key}).write(paths.SCHEME_FILE)
    return record.scheme_key
