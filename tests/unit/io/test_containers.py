import pandas as pd
import polars
import pyarrow as pa
import pytest

from foldwise.errors import InputError
from foldwise.io.containers import convert_to_frame
from foldwise.io.frames import read_frame

ROW = {"age": 30, "city": "Oslo", "ways": ["bus", "car"]}


@pytest.mark.parametrize(
    "data",
    [
        ROW,
        pd.Series(ROW),
        [ROW],
        {name: [value] for name, value in ROW.items()},
        polars.DataFrame([ROW]),
        pa.Table.from_pylist([ROW]),
        pa.RecordBatch.from_pylist([ROW]),
    ],
    ids=lambda data: type(data).__name__,
)
def test_each_container_gives_the_same_row(data):
    table = read_frame(convert_to_frame(data, "X"), "X")
    assert table.frame.to_dict("records") == [{"age": 30, "city": "Oslo", "ways": "bus;car"}]


def test_another_container_is_named_with_its_package():
    with pytest.raises(InputError, match=r"not a polars\.LazyFrame"):
        convert_to_frame(polars.LazyFrame([ROW]), "X")
