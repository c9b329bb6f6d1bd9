import pandas as pd
import pytest
from pyarrow import feather

from foldwise.api.frames import write_frame
from foldwise.errors import InputError


def test_named_index_becomes_a_column_and_dtypes_are_kept(tmp_path):
    sizes = pd.Categorical(["L", "S"], ["S", "L"], ordered=True)
    frame = pd.DataFrame({"size": sizes, 7: [1, "x"]}, index=pd.Index([10, 20], name="id"))
    write_frame(frame, tmp_path / "frame.feather")
    written = feather.read_table(tmp_path / "frame.feather")
    assert written.to_pydict() == {"id": [10, 20], "size": ["L", "S"], "7": [1, "x"]}
    assert written["size"].to_pandas().dtype == sizes.dtype


def test_duplicate_column_names_are_refused(tmp_path):
    with pytest.raises(InputError, match="two columns named '1'"):
        write_frame(pd.DataFrame({1: [0], "1": [0]}), tmp_path / "frame.feather")
