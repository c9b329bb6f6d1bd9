import numpy as np
import pandas as pd
import pytest

from foldwise.utils.frames import (
    assign_columns,
    convert_to_floats,
    find_matches,
    get_column_array,
    list_column_arrays,
    move_index_to_column,
)


def test_column_named_self_is_assigned_to_a_copy():
    frame = pd.DataFrame({"self": [1]})
    assert assign_columns(frame, {"self": [2]})["self"].tolist() == [2]
    assert frame["self"].tolist() == [1]


def test_index_column_may_duplicate_a_column_name():
    result = move_index_to_column(pd.DataFrame({"a": [1]}, index=["x"]), "a")
    assert result.columns.tolist() == ["a", "a"]
    assert result.iloc[0].tolist() == ["x", 1]


def test_column_arrays_follow_the_column_order_across_dtypes():
    frame = pd.DataFrame({"a": [1.0], "b": pd.Categorical(["x"]), "c": [2.0]})[["c", "b", "a"]]
    assert [array.tolist() for array in list_column_arrays(frame)] == [[2.0], ["x"], [1.0]]
    assert get_column_array(frame, "a").tolist() == [1.0]


@pytest.mark.parametrize(
    ("values", "candidates"), [(pd.Categorical(["a", None, "b"]), ["b", "c"]), (np.array([1, np.nan, 2]), [2, 3])]
)
def test_missing_value_matches_no_candidate(values, candidates):
    assert find_matches(values, candidates).tolist() == [False, False, True]


@pytest.mark.parametrize("values", [pd.array([1, None], "Int64"), np.array([1, None]), np.array([1, np.nan], "f")])
def test_missing_number_of_any_dtype_becomes_nan(values):
    np.testing.assert_array_equal(convert_to_floats(values), np.array([1, np.nan]), strict=True)
