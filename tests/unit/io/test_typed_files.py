import pandas as pd
import pytest

from foldwise.config.tables import ColumnConfig, FileConfig
from foldwise.errors import InputError
from foldwise.io.readers import read_table


def read_path(path):
    return read_table(path, FileConfig(file=path.name))


def test_directory_has_the_columns_of_all_its_files(tmp_path):
    for name, columns in {"year=2023": {"a": [1]}, "year=2024": {"a": [2.5], "b": ["x"]}}.items():
        (tmp_path / name).mkdir()
        pd.DataFrame(columns).to_parquet(tmp_path / name / "part-0.parquet")
    assert read_path(tmp_path).frame.to_dict("list") == {"a": [1, 2.5], "year": [2023, 2024], "b": ["", "x"]}


@pytest.mark.parametrize(
    ("log_file", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x", "Hudi")],
)
def test_directory_with_a_transaction_log_is_refused(tmp_path, log_file, name):
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "part-0.parquet")
    (tmp_path / log_file).parent.mkdir()
    (tmp_path / log_file).touch()
    with pytest.raises(InputError, match=name):
        read_path(tmp_path)


def test_parquet_keeps_what_pandas_records_beside_the_types(tmp_path):
    columns = {"month": pd.period_range("2024-01", periods=2, freq="M"), "zone": pd.Categorical([7, 3])}
    pd.DataFrame(columns, index=pd.RangeIndex(5, 7, name="id")).to_parquet(tmp_path / "t.parquet")
    table = read_path(tmp_path / "t.parquet")
    assert table.frame["id"].tolist() == [5, 6]
    assert table.get_text("month").tolist() == ["2024-01", "2024-02"]
    assert table.declared_columns == {"zone": ColumnConfig(type="category")}
