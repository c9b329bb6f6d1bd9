from functools import partial

import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.serving.output import get_numeric_columns, validate_output_path, write_output

PREDICTIONS = pd.DataFrame({"id": ["a1"], "y": ["a"], "p_a": [0.75], "p_b": [0.25]})


@pytest.mark.parametrize(
    ("column_names", "expected"),
    [
        (["id", "y", "p_a", "p_b", "reason_1"], ["p_a", "p_b"]),
        (["id", "high", "low", "high_"], ["high", "low", "high_"]),
    ],
)
def test_numeric_columns_of_either_task(column_names, expected):
    assert get_numeric_columns(column_names) == expected


@pytest.mark.parametrize(
    ("suffix", "read_file"),
    [(".csv", pd.read_csv), (".parquet", pd.read_parquet), (".xlsx", partial(pd.read_excel, engine="calamine"))],
)
def test_predictions_are_written_by_suffix_and_may_be_replaced(tmp_path, suffix, read_file):
    path = tmp_path / f"out{suffix}"
    write_output(path, PREDICTIONS)
    assert read_file(path).to_dict("list") == PREDICTIONS.to_dict("list")
    validate_output_path(path, tmp_path / "in.csv", tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in.csv", "must be a separate file"),
        ("model/out.csv", "must be a separate file"),
        ("other.csv", "is not a predictions file"),
        ("out.xls", "cannot be written as .xls"),
        ("out.json", "cannot be written as .json"),
        ("out.parquet.gz", "cannot be written as .parquet.gz"),
    ],
)
def test_unsafe_output_path_is_refused(tmp_path, name, message):
    (tmp_path / "other.csv").write_text("id,y,a,b\n1,2,3,4\n")
    with pytest.raises(InputError, match=message):
        validate_output_path(tmp_path / name, tmp_path / "in.csv", tmp_path / "model")


def test_workbook_keeps_control_characters_and_formulas_as_text(tmp_path):
    table = pd.DataFrame({"i\x02d": ["a\x01b", "_x0041_", "=1+1"], "y": ["\x1b", "-1", "@a"]})
    write_output(tmp_path / "out.xlsx", table)
    assert pd.read_excel(tmp_path / "out.xlsx", engine="calamine", dtype=str).to_dict("list") == table.to_dict("list")
