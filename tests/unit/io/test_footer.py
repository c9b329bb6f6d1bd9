import numpy as np
import pandas as pd
import pytest

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.readers import read_table
from tests.support.datasets import build_dataset_from_file, write_workbook
from tests.unit.io.complete_table import DATA_LINES, HEADER_LINE, TABLE, assert_matches_table, write_csv_lines

COLUMN_SUMS = [TABLE[name].sum() for name in ("a", "b", "count")]


def write_with_footer(directory, footer_lines):
    return write_csv_lines(directory, [HEADER_LINE, *DATA_LINES, *footer_lines])


def test_total_label_with_other_numbers_is_ambiguous(tmp_path):
    with pytest.raises(InputError, match=r"line 42: 'average' may be a total. Set `footer: 1`"):
        build_dataset_from_file(write_with_footer(tmp_path, ["1,100,3,,,Average"]))


@pytest.mark.parametrize(
    "footer_lines",
    [
        ["Total,40"],
        ["", "Source: the office of the registrar", "Exported on 3 March by the clerk"],
        [",".join(map(str, COLUMN_SUMS)) + ",,,Total"],
        [",".join(map(str, COLUMN_SUMS)) + ",,,"],
    ],
)
def test_footer_is_skipped_with_a_note(tmp_path, footer_lines):
    dataset = build_dataset_from_file(write_with_footer(tmp_path, footer_lines))
    assert_matches_table(dataset)
    assert len(dataset.unlabelled.ids) == 0
    assert "`footer: 0`" in " ".join(dataset.summary.notes)


def test_total_row_in_a_workbook_is_skipped(tmp_path):
    total_row = pd.DataFrame([[*COLUMN_SUMS, None, None, "Total"]], columns=TABLE.columns)
    pd.concat([TABLE, total_row]).to_excel(tmp_path / "t.xlsx", index=False)
    assert_matches_table(build_dataset_from_file(tmp_path / "t.xlsx"))


def test_unrecognized_last_line_is_reported(tmp_path):
    with pytest.raises(InputError, match=r"line 42: .*`footer`"):
        build_dataset_from_file(write_with_footer(tmp_path, ["n,40"]))


def test_footer_option_skips_last_lines(tmp_path):
    assert_matches_table(build_dataset_from_file(write_with_footer(tmp_path, ["n,40"]), {"footer": 1}))


def test_class_named_total_is_kept(tmp_path):
    table = TABLE.assign(y=["partial", "total"] * 20)[["y", "a", "b"]]
    dataset = build_dataset_from_file(write_csv_lines(tmp_path, table.to_csv(index=False).splitlines()))
    assert np.bincount(dataset.y).tolist() == [20, 20]


def read_ids(path, ids, last_rows):
    """Write a row per id and then `last_rows`, and return the ids that are read."""
    rows = [["id", "a", "b", "c", "y"], *([name, index, 2, 3, "u"] for index, name in enumerate(ids)), *last_rows]
    if path.suffix == ".xlsx":
        write_workbook(path, rows)
    else:
        path.write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    return read_table(path, FileConfig(file=path.name), ["id", "y"]).drop_blank_rows().get_text("id").tolist()


IDS_BY_KIND = {
    "codes": [f"C{index}" for index in range(21)],
    "numbers": [str(index) for index in range(21)],
    "names": [*(f"Ann {letter}ing" for letter in "BCDFGHKLMNPRSTVW"), "Mary Ann Smith"],
}


@pytest.mark.parametrize("file_name", ["t.xlsx", "t.csv"])
@pytest.mark.parametrize("id_kind", IDS_BY_KIND)
@pytest.mark.parametrize("notes", [[["Confidential"], ["Source: CRM"]], [["Source:", "CRM"], [], ["* estimated"]]])
def test_notes_below_an_empty_row_are_skipped(tmp_path, file_name, id_kind, notes):
    ids = IDS_BY_KIND[id_kind]
    assert read_ids(tmp_path / file_name, ids, [[], *notes]) == ids


@pytest.mark.parametrize("file_name", ["t.xlsx", "t.csv"])
@pytest.mark.parametrize("id_kind", IDS_BY_KIND)
@pytest.mark.parametrize("notes", [[], [[], ["Confidential"]]])
def test_row_with_only_an_id_is_kept(tmp_path, file_name, id_kind, notes):
    *ids, last_id = IDS_BY_KIND[id_kind]
    assert read_ids(tmp_path / file_name, ids, [[], [last_id, "", "", "", ""], *notes]) == [*ids, last_id]
