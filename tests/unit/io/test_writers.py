import gzip

import pandas as pd
import pytest

from foldwise.io.writers import escape_formula, unescape_formula, write_predictions, write_summary_csv


def test_summary_escapes_formulas_but_not_negative_numbers(tmp_path):
    frame = pd.DataFrame({"=name": ["@x"], "score": [-1 / 3]})
    write_summary_csv(tmp_path / "t.csv", frame, is_generated=True)
    assert (tmp_path / "t.csv").read_text() == "'=name,score,data\n'@x,-0.333333,generated\n"


def test_probabilities_have_six_decimals_and_formulas_are_escaped(tmp_path):
    write_predictions(tmp_path / "t.csv", pd.DataFrame({"id": ["007"], "y": ["=a"], "p_=a": [0.5]}))
    assert (tmp_path / "t.csv").read_text() == "id,y,p_=a\n007,'=a,0.500000\n"


def test_numeric_predictions_are_written_as_compressed_tsv(tmp_path):
    write_predictions(tmp_path / "t.tsv.gz", pd.DataFrame({"id": [1], "p_value": [1 / 3]}))
    assert gzip.decompress((tmp_path / "t.tsv.gz").read_bytes()) == b"id\tp_value\n1\t0.333333333333\n"


@pytest.mark.parametrize("text", ["=1+1", "+a", "-1+2", "@x", "\t=1", "'=1", "-1\n=2"])
def test_formula_is_escaped_reversibly(text):
    assert escape_formula(text) == f"'{text}"
    assert unescape_formula(escape_formula(text)) == text


@pytest.mark.parametrize("text", ["-1", "+4420", "-.5", "-1.5e-3", "-", "+", "a=b", "'a", ""])
def test_number_and_plain_text_are_not_escaped(text):
    assert escape_formula(text) == text
    assert unescape_formula(text) == text


@pytest.mark.parametrize("dtype", [object, "str", "category", "string[pyarrow]"])
def test_predictions_escape_names_and_values_of_any_text_dtype(tmp_path, dtype):
    frame = pd.DataFrame({"@id": pd.Series(["=1", "-1", None], dtype=dtype), "y": [-1, 1, -1]})
    write_predictions(tmp_path / "t.tsv", frame)
    assert (tmp_path / "t.tsv").read_text() == "'@id\ty\n'=1\t-1\n-1\t1\n\t-1\n"
