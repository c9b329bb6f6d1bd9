import pickle
import tracemalloc

import numpy as np
import pytest

from foldwise.errors import Failure, JobFailedError
from foldwise.utils.serialization import CompressedPickle, load_result, save_pickle


def test_function_without_an_import_path_round_trips(tmp_path):
    save_pickle(tmp_path / "result.pkl", lambda value: 2 * value)
    assert load_result(tmp_path / "result.pkl")(3) == 6


def test_stored_failure_is_raised_as_inherited(tmp_path):
    save_pickle(tmp_path / "result.pkl", Failure("no rows"))
    with pytest.raises(JobFailedError) as error_info:
        load_result(tmp_path / "result.pkl")
    assert error_info.value.failure == Failure("no rows")
    assert error_info.value.inherited


def test_compressed_pickle_is_smaller_and_round_trips():
    values = [0] * 1000
    compressed = CompressedPickle.from_object(values)
    assert len(compressed.content) < compressed.size
    assert compressed.load_object() == values


def test_compressed_pickle_never_holds_the_whole_pickle():
    arrays = [np.full(100_000, index) for index in range(20)]
    CompressedPickle.from_object(None)  # imports the libraries
    tracemalloc.start()
    try:
        compressed = CompressedPickle.from_object(arrays)
        _, dump_peak = tracemalloc.get_traced_memory()
        loaded_arrays = compressed.load_object()
        _, load_peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert dump_peak < 0.2 * compressed.size
    assert load_peak < 1.2 * compressed.size
    np.testing.assert_array_equal(loaded_arrays, arrays)
    np.testing.assert_array_equal(pickle.loads(compressed.decompress()), arrays)
