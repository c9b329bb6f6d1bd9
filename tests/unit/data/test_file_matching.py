"""The tables of a model are matched to files by name, by their columns, or by `--table`."""

import pytest

from foldwise.data.file_matching import match_files
from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_tables

MAIN_CSV = "id,x,y\n1,1,a\n2,2,b\n"
SIDE_CSV = "id,age\n1,30\n2,40\n"


@pytest.fixture(scope="module")
def preprocessor(tmp_path_factory):
    files = {"train.csv": MAIN_CSV, "side.csv": SIDE_CSV}
    return build_dataset_from_tables(tmp_path_factory.mktemp("train"), files, id="id", tables=["side.csv"]).preprocessor


def write_and_match(preprocessor, directory, side_file_names, overrides):
    (directory / "train.csv").write_text(MAIN_CSV)
    for name in side_file_names:
        (directory / name).write_text(SIDE_CSV)
    return match_files(preprocessor, preprocessor.config.train, directory, overrides)


@pytest.mark.parametrize(
    ("side_file_names", "overrides", "expected"),
    [
        (["side.csv", "other.csv"], {}, "side.csv"),
        (["other.csv"], {}, "other.csv"),
        (["side.csv", "other.csv"], {"side.csv": "other.csv"}, "other.csv"),
    ],
)
def test_side_table_is_matched(tmp_path, preprocessor, side_file_names, overrides, expected):
    matches = write_and_match(preprocessor, tmp_path, side_file_names, overrides)
    assert matches == {"train.csv": "train.csv", "side.csv": expected}


@pytest.mark.parametrize(
    ("side_file_names", "overrides", "message"),
    [
        ([], {}, "has no side.csv, and no other file with its columns: 'age', 'id'"),
        (["a.csv", "b.csv"], {}, "each of 'a.csv', 'b.csv' has its columns. Add --table side.csv=FILE"),
        (["a.csv"], {"sid.csv": "a.csv"}, "the model has no table 'sid.csv'. Did you mean 'side.csv'"),
    ],
)
def test_unmatched_side_table_raises(tmp_path, preprocessor, side_file_names, overrides, message):
    with pytest.raises(InputError, match=message):
        write_and_match(preprocessor, tmp_path, side_file_names, overrides)
