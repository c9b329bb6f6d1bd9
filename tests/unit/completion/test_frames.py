"""`foldwise.impute` returns the user's rows, columns, dtypes and observed values."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import foldwise
from foldwise.errors import InputError

DATES = ["2024-03-01", None, "2024-03-05", "2024-03-10"]


def impute_mean(frame, **options):
    return foldwise.impute(frame, method="mean", verbose=False, **options)


def convert_values(values, convert):
    return [None if value is None else convert(value) for value in values]


# The values, of which the second is missing; the expected fill; and the dtype.
COLUMN_CASES = {
    "float": ([1.5, None, 2.0, 4.0], 2.5, "float64"),
    "float32": ([1.5, None, 2.0, 4.0], 2.5, "float32"),
    "whole floats": ([1.0, None, 2.0, 5.0], 3.0, "float64"),
    "Int64": ([1, None, 2, 5], 3, "Int64"),
    "long Int64": ([2**53 + 1, None, -(2**53) - 1, 0], 0, "Int64"),
    "UInt8": ([1, None, 2, 5], 3, "UInt8"),
    "Arrow integer": ([1, None, 2, 5], 3, "int32[pyarrow]"),
    "sparse": ([1.5, np.nan, 2.0, 4.0], 2.5, pd.SparseDtype(float)),
    "binary": ([1, None, 0, 1], 1, "float64"),
    "compact dates": ([20240130, None, 20240201, 20240203], 20240201, "Int64"),
    "boolean": ([True, None, False, True], True, "boolean"),
    "boolean objects": ([True, None, False, False], False, object),
    "strings": (["None", None, "None", "DSL"], "None", "str"),
    "marker": (["a", "?", "a", "b"], "a", object),
    "padded codes": (["02134", None, "02134", "10001"], "02134", "string"),
    "amounts": (["$1,200", None, "$900", "$3,000"], "$1,700", "str"),
    "category": (["b", None, "b", "a"], "b", pd.CategoricalDtype(["z", "b", "a"])),
    "ordered": (["low", None, "low", "high"], "low", pd.CategoricalDtype(["low", "high"], ordered=True)),
    "integer category": ([7, None, 7, 30], 7, pd.CategoricalDtype([7, 30])),
    "dates": (DATES, "2024-03-05", "datetime64[s]"),
    "zoned dates": (DATES, "2024-03-05", "datetime64[ns, Europe/Berlin]"),
    "date objects": (convert_values(DATES, datetime.date.fromisoformat), datetime.date(2024, 3, 5), object),
    "Arrow dates": (convert_values(DATES, datetime.date.fromisoformat), datetime.date(2024, 3, 5), "date32[pyarrow]"),
    "periods": (["2024-01", None, "2024-02", "2024-03"], "2024-02", "period[M]"),
    "durations": (["1h", None, "2h", "30min"], "70min", "timedelta64[us]"),
    "times": (
        convert_values(["08:00", None, "09:00", "10:30"], datetime.time.fromisoformat),
        datetime.time(9, 10),
        object,
    ),
    "decimals": (convert_values(["1.50", None, "2.10", "4.00"], Decimal), Decimal("2.53"), object),
    "integer objects": ([1, None, 2, 5], 3, object),
    "lists": ([["a", "b"], None, ["a", "b"], ["c"]], ["a", "b"], object),
}


@pytest.mark.parametrize(("values", "expected_fill", "dtype"), COLUMN_CASES.values(), ids=COLUMN_CASES)
def test_column_keeps_dtype_and_observed_values(values, expected_fill, dtype):
    frame = pd.DataFrame({"value": pd.Series(values, dtype=dtype), "other": [0.5, 1.5, 2.5, 3.5]})
    original = frame.copy(deep=True)
    expected = frame.assign(value=pd.Series([values[0], expected_fill, *values[2:]], dtype=dtype))

    imputed = impute_mean(frame)

    assert_frame_equal(imputed, expected, check_exact=True)
    assert type(imputed["value"][1]) is type(expected["value"][1])
    assert_frame_equal(frame, original)


def test_duplicate_and_non_string_names_and_index_are_kept():
    index = pd.Index(["r", "r", "a"], name="x")
    frame = pd.DataFrame(
        [[1.5, 10.5, 7.5, None], [None, 20.5, None, 1.5], [2.5, None, 8.5, 2.5]], index, ["x", "x", 0, None]
    )
    expected = pd.DataFrame([[1.5, 10.5, 7.5, 2], [2, 20.5, 8, 1.5], [2.5, 15.5, 8.5, 2.5]], index, frame.columns)
    assert_frame_equal(impute_mean(frame), expected)


def test_indicators_mark_filled_values():
    frame = pd.DataFrame({"a": [1.5, -999, 2.5], "b": [1, 2, 3], "a (was missing)": [4, 5, 6]})
    imputed = impute_mean(frame, missing=[-999], indicators=True)
    assert_frame_equal(imputed, frame.assign(a=[1.5, 2, 2.5], **{"a (was missing)_": [False, True, False]}))


def test_polars_frame_keeps_its_schema():
    def create_frame(second_row):
        first_row = (1, "a", "low", "u", True, datetime.date(2024, 1, 1), Decimal("1.50"), 1.5)
        last_row = (4, "b", "high", "v", False, datetime.date(2024, 1, 4), Decimal("3.00"), 4.5)
        dtypes = [
            pl.Int16,
            pl.String,
            pl.Enum(["high", "low"]),
            pl.Categorical,
            pl.Boolean,
            pl.Date,
            pl.Decimal(6, 2),
            pl.Float32,
        ]
        return pl.DataFrame(
            [first_row, second_row, first_row, last_row], dict(zip("abcdefgh", dtypes, strict=True)), orient="row"
        )

    expected = create_frame((2, "a", "low", "u", True, datetime.date(2024, 1, 2), Decimal("2.00"), 2.5))
    imputed = impute_mean(create_frame((None,) * 7 + (float("nan"),)))
    assert imputed.schema == expected.schema
    assert imputed.equals(expected)


def test_arrow_table_stays_arrow_table():
    assert impute_mean(pa.table({"a": [1, None, 3]})) == pa.table({"a": [1, 2, 3]})


def test_infinity_and_sentinel_date_are_not_replaced():
    frame = pd.DataFrame({"ratio": [1.5, np.inf, None, 2.5], "end": ["2024-01-01", "9999-12-31", None, "2024-01-03"]})
    assert_frame_equal(impute_mean(frame), frame.fillna({"ratio": 2.0, "end": "2024-01-02"}))


def test_ids_text_flags_and_empty_columns_are_left_and_named():
    numbers = np.arange(60)
    frame = pd.DataFrame(
        {
            "code": [f"K{number}" for number in numbers],
            "customer_id": 1000.0 + 7 * (numbers // 2 + numbers % 3),
            "comment": [f"called about the order {number}" for number in numbers],
            "ticked": "x",
            "empty": np.nan,
            "secret": numbers / 7,
            "amount": numbers / 3,
        }
    )
    frame.iloc[5] = None
    imputed, summary = impute_mean(frame, exclude="secret", return_summary=True)
    assert_frame_equal(imputed, frame.fillna({"amount": frame["amount"].mean()}))
    assert summary.skipped == {
        "code": "it looks like an id",
        "customer_id": "it looks like an id",
        "comment": "it is free text",
        "ticked": "it has only one mark and blanks, so a blank seems to mean no",
        "empty": "it is empty",
        "secret": "it is excluded",
    }
    assert "Left unchanged because it looks like an id: 'code', 'customer_id'." in str(summary)


def test_complete_frame_is_returned_unchanged(capsys):
    frame = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
    assert_frame_equal(foldwise.impute(frame), frame)
    assert capsys.readouterr().out == "No value was filled.\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "native"}, "fills nothing. The methods are .*iterative"),
        ({"method": "complete_case"}, "drops rows"),
        ({"method": "label_conditional"}, "needs labels"),
        ({"method": "knnn"}, "Did you mean 'knn'"),
        ({"method": "knn", "draws": 5}, "cannot give draws that are valid"),
        ({"draws": 0}, "draws: .* greater than or equal to 1"),
        ({"group_by": "plam"}, "no column 'plam'. Did you mean 'plan'"),
        ({"time_by": "plan"}, "must hold numbers, dates or ordered categories"),
    ],
)
def test_invalid_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        foldwise.impute(pd.DataFrame({"fee": [1, None, 3], "plan": ["a", "b", "a"]}), **options)
