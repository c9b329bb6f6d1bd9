import io
import json

import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.io.frames import read_frame
from foldwise.io.requests import read_csv_request, read_json_request, read_parquet_request

LONG_CODE = 2**62 + 1


@pytest.mark.parametrize(
    "text", ["a,b\n1,None\n2,\n", "a,b\n1,None,\n2,,\n", "a,b,\n1,None,\n2,,\n", "\ufeffa;b\r\n1;None\r\n2;\r\n"]
)
def test_csv_request_keeps_each_value_in_its_column(text):
    assert read_csv_request(text, []).to_dict("list") == {"a": ["1", "2"], "b": ["None", ""]}


@pytest.mark.parametrize("line", ["3", "3,x,surplus", '3,"unclosed'])
def test_malformed_line_is_refused(line):
    with pytest.raises(InputError, match="line 3"):
        read_csv_request(f"a,b\n1,x\n{line}\n2,x\n", [])


@pytest.mark.parametrize(
    "body",
    [
        {"dataframe_records": [{"code": LONG_CODE}, {"code": None}]},
        {"dataframe_split": {"columns": ["code"], "data": [[LONG_CODE], [None]]}},
        {"inputs": {"code": [LONG_CODE, None]}},
        {"instances": [{"code": LONG_CODE}, {}]},
    ],
)
def test_long_integer_beside_a_null_stays_exact(body):
    assert read_frame(read_json_request(body), "The request").get_text("code").tolist() == [str(LONG_CODE), ""]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "exactly one of the keys"),
        ({"dataframe_split": {"columns": ["a", "b"], "data": [[1, 2], [3]]}}, "row 2: expected a list of 2 values"),
        ({"dataframe_split": {"data": [[1]]}}, "`columns` and `data`"),
        ({"inputs": {"a": [1, 2], "b": [3]}}, "different lengths"),
        ({"inputs": 3}, "not a int"),
    ],
)
def test_malformed_json_request_is_refused(body, message):
    with pytest.raises(InputError, match=message):
        read_json_request(body)


def test_malformed_parquet_request_is_refused():
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_parquet_request(io.BytesIO(b"a,b\n1,2\n"))


def test_bins_of_a_json_request_have_the_text_of_the_frame():
    frame = pd.DataFrame({"band": pd.cut([15, 5], [0, 10.5, 20])})
    rows = read_json_request({"dataframe_records": json.loads(frame.to_json(orient="records"))})
    assert read_frame(rows, "The request").get_text("band").tolist() == ["(10.5, 20.0]", "(0.0, 10.5]"]
