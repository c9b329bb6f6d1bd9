"""A hash of an object's state that is equal in every process, unlike the bytes of its pickle."""

import hashlib
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

# Whether two equal values of these types are one object depends on the history of the process, and has no effect.
VALUE_TYPES = (str, bytes, int, float, type(None), tuple, np.generic, np.dtype, pd.api.extensions.ExtensionDtype)


def hash_object(value: object) -> str:
    """Return the SHA-256 of all that pickling `value` would store. The order of a dict counts, and that of a set not.

    `joblib.hash` would ignore the order of a dict, and would include the uninitialized padding in a fitted tree.
    """
    stream = _HashStream()
    _CanonicalPickler(stream).dump(value)
    return stream.digest.hexdigest()


class _HashStream:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.write = self.digest.update


class _CanonicalPickler(cloudpickle.Pickler):
    def __init__(self, stream: _HashStream) -> None:
        super().__init__(stream)
        self.fast = True  # disables the memo, which depends on which equal strings are one object
        self._visited: dict[int, tuple[int, object]] = {}  # by id; holding the objects keeps their ids unique

    def persistent_id(self, value: Any) -> Any:
        """Return a canonical description to pickle in place of `value`, or None to pickle `value` itself."""
        if isinstance(value, VALUE_TYPES):
            return None
        if type(value) in (set, frozenset):
            return "set", sorted(value, key=repr)
        if type(value) is np.ndarray:
            return "array", value.shape, _describe_elements(value)
        if type(value) is pd.DataFrame:
            return "frame", value.columns, value.index, value.attrs, [column.array for _, column in value.items()]
        if type(value) is pd.Series:
            return "series", value.name, value.index, value.attrs, value.array
        if isinstance(value, pd.Index):
            return "index", list(value.names), value.to_flat_index().array
        if type(value) is pd.arrays.NumpyExtensionArray:
            return "values", value.to_numpy()
        if isinstance(value, pd.Categorical):
            return "categorical", value.dtype, value.codes
        if isinstance(value, pd.arrays.ArrowStringArray):
            return "strings", value.dtype, value.tolist()
        if id(value) in self._visited:  # This also ends a reference cycle.
            return "reference", self._visited[id(value)][0]
        self._visited[id(value)] = (len(self._visited), value)
        return None


def _describe_elements(array: np.ndarray) -> object:
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.dtype.hasobject:
        return array.ravel().tolist()
    return array.dtype.str, hashlib.sha256(array.tobytes()).digest()
