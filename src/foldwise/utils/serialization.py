"""Pickle files for intermediate results and saved models."""

import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cloudpickle
lazy import pyarrow as pa

from foldwise.errors import Failure, JobFailedError
from foldwise.utils.files import write_atomically

COMPRESSION_CODEC = "zstd"


def save_pickle(path: Path, value: object) -> None:
    """Write `value` atomically. Classes and functions that cannot be imported are pickled by value."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
        cloudpickle.dump(value, stream)


def load_pickle(path: Path) -> Any:
    """Read a file that `save_pickle` wrote."""
    with path.open("rb") as stream:
        return pickle.load(stream)


def load_result(path: Path) -> Any:
    """Read an earlier job's output. If that job failed, raise `JobFailedError` with the same failure."""
    result = load_pickle(path)
    if isinstance(result, Failure):
        raise JobFailedError(result, inherited=True)
    return result


@dataclass
class CompressedPickle:
    """An object that stays pickled and compressed until it is needed, so that its container loads quickly.

    Attributes
    ----------
    content : bytes
        The compressed pickle.
    size : int
        The length of the pickle before compression.
    """

    content: bytes
    size: int

    @classmethod
    def from_object(cls, value: object) -> Self:
        """Pickle and compress `value` as a stream, since the whole pickle of a forest is as large as the forest."""
        sink = pa.BufferOutputStream()
        with pa.CompressedOutputStream(sink, COMPRESSION_CODEC) as stream:
            cloudpickle.dump(value, stream)
            size = stream.tell()
        return cls(content=sink.getvalue().to_pybytes(), size=size)

    def decompress(self) -> bytes:
        """Return the pickle without loading it."""
        pickled: bytes = pa.decompress(self.content, self.size, COMPRESSION_CODEC, asbytes=True)
        return pickled

    def load_object(self) -> Any:
        """Return the original object."""
        with pa.CompressedInputStream(pa.BufferReader(self.content), COMPRESSION_CODEC) as stream:
            return pickle.load(io.BufferedReader(stream))
