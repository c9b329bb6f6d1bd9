"""The hash of an object's state."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from foldwise.utils.object_hashing import hash_object


def make_frame(**columns):
    defaults = {"x": [1.0, np.nan], "y": [2.0, 3.0], "text": ["a", None], "category": pd.Categorical(["u", "v"])}
    return pd.DataFrame(defaults | columns)


def fit_forest(seed):
    X = np.random.default_rng(0).normal(size=(40, 3))
    return RandomForestClassifier(3, random_state=seed).fit(X, X[:, 0] > 0)


def test_identity_of_equal_strings_has_no_effect():
    text = "some text"
    shared = [text, text]
    distinct = [text, text.upper().lower()]
    assert pickle.dumps(shared) != pickle.dumps(distinct)
    assert hash_object(shared) == hash_object(distinct)


def test_order_of_a_set_has_no_effect():
    assert list({0, 8}) != list({8, 0})
    assert hash_object({0, 8}) == hash_object({8, 0})


def test_memory_layout_of_a_frame_has_no_effect():
    frame = make_frame()
    rebuilt_frame = pd.concat([frame.iloc[::-1][[name]].iloc[::-1] for name in frame], axis=1)
    assert hash_object(rebuilt_frame) == hash_object(frame)


def test_padding_of_a_structured_array_has_no_effect():
    dtype = np.dtype([("flag", "u1"), ("value", "f8")], align=True)
    arrays = [np.full(dtype.itemsize, padding, "u1").view(dtype) for padding in (0, 255)]
    for array in arrays:
        array["flag"] = 1
        array["value"] = 2
    assert hash_object(arrays[0]) == hash_object(arrays[1])


def test_equal_fits_have_one_hash():
    assert hash_object(fit_forest(0)) == hash_object(pickle.loads(pickle.dumps(fit_forest(0))))
    assert hash_object(fit_forest(0)) != hash_object(fit_forest(1))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        ({1, 2}, {1, 3}),
        (np.zeros((2, 3)), np.zeros((3, 2))),
        (np.zeros(2, "i8"), np.zeros(2, "f8")),
        (make_frame(), make_frame(x=[1.0 + 1e-15, np.nan])),
        (make_frame(), make_frame(text=["a", ""])),
        (make_frame(), make_frame(category=pd.Categorical(["u", "w"]))),
        (make_frame(), make_frame().rename(columns={"x": "z"})),
        (make_frame(), make_frame().set_axis([1, 2])),
    ],
)
def test_different_states_have_different_hashes(first, second):
    assert hash_object(first) != hash_object(second)


def test_class_that_is_pickled_by_value_is_hashed():
    class Node:
        def __init__(self, value):
            super().__init__()
            self.value = value
            self.neighbours = {self}

    assert hash_object(Node(1)) == hash_object(Node(1)) != hash_object(Node(2))


def test_reference_cycle_is_hashed():
    nodes = [SimpleNamespace(value=value) for value in (1, 1, 2)]
    for node in nodes:
        node.parent = node
    assert hash_object(nodes[0]) == hash_object(nodes[1]) != hash_object(nodes[2])
