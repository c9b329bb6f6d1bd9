import io

import openpyxl
import pandas as pd
import pytest

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.readers import read_table
from tests.unit.io.clean_csv import CLEAN_CSV, assert_matches_clean_csv, load_dataset


@pytest.fixture
def two_sheet_path(tmp_path):
    path = tmp_path / "t.xlsx"
    frame = pd.read_csv(io.StringIO(CLEAN_CSV), dtype=str, keep_default_na=False)
    with pd.ExcelWriter(path) as writer:
        frame.head(2).to_excel(writer, sheet_name="old", index=False)
        frame.to_excel(writer, sheet_name="new", index=False)
    return path


def test_two_matching_sheets_are_ambiguous(two_sheet_path):
    with pytest.raises(InputError, match=r"'old', 'new'.*`sheet`"):
        load_dataset(two_sheet_path)


def test_sheet_option_selects_the_sheet(two_sheet_path):
    assert_matches_clean_csv(load_dataset(two_sheet_path, sheet="new"))


def test_unknown_sheet_is_rejected(two_sheet_path):
    with pytest.raises(InputError, match=r"no sheet 'neww'\. Did you mean 'new'"):
        load_dataset(two_sheet_path, sheet="neww")


@pytest.mark.parametrize("title_column", ["A", "B"])
def test_percent_cell_outside_the_data_does_not_scale_its_column(tmp_path, title_column):
    workbook = openpyxl.Workbook()
    for row in [[], [], ["price", "share", "y"], [20, 0.12, "a"], [35, 0.5, "b"]]:
        workbook.active.append(row)
    workbook.active[f"{title_column}1"] = 0.19
    for cell_name in (f"{title_column}1", "B4", "B5"):
        workbook.active[cell_name].number_format = "0%"
    workbook.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", FileConfig(file="t.xlsx"), ["y"])
    assert table.get_text("price").tolist() == ["20", "35"]
    assert table.get_text("share").tolist() == ["12%", "50%"]
