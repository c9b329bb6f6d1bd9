"""The keys that encrypt snapshots, so that no id, label or prediction of a row is readable in MLflow.

A key is derived from the ids and labels of all labelled rows. Whoever runs the project on those rows therefore has it,
and a reader of the store does not. A project keeps the keys of its earlier data in `paths.ROW_KEYS_FILE`.
"""

import hashlib
import json

from foldwise import paths
from foldwise.utils.files import write_bytes
from foldwise.utils.hashing import hash_values
lazy from foldwise.data.dataset import Dataset
lazy from foldwise.tasks.task import Task


def derive_row_key(dataset: Dataset, task: Task) -> str:
    """Return the key of the labelled rows of `dataset`, as 512 bits in hexadecimal."""
    ids = dataset.labelled.ids.astype("str").tolist()
    labels = task.target.decode(dataset.y).tolist()
    return hashlib.sha512(json.dumps([ids, labels]).encode()).hexdigest()


def get_key_id(key: str) -> str:
    """Return the public identifier of `key`. Runs on the same labelled rows have the same one."""
    return hash_values(key)


def read_row_keys() -> dict[str, str]:
    """Return the keys of the project in the working directory, by identifier."""
    if not paths.ROW_KEYS_FILE.exists():
        return {}
    return {get_key_id(key): key for key in paths.ROW_KEYS_FILE.read_text().split()}


def save_row_key(key: str) -> None:
    """Add `key` to the project's keys."""
    keys = read_row_keys()
    if get_key_id(key) not in keys:
        write_bytes(paths.ROW_KEYS_FILE, "".join(f"{item}\n" for item in [*keys.values(), key]).encode())
