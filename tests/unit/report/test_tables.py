import numpy as np
import pandas as pd
import pytest

from foldwise.report.blocks import TableCell, TableColumn
from foldwise.report.tables import build_columns, format_cell, format_rows


@pytest.mark.parametrize(
    ("value", "column_name", "expected"),
    [
        (np.True_, "contender", TableCell("yes")),
        (None, "score", TableCell("")),
        (np.nan, "score", TableCell("")),
        (pd.NA, "rank", TableCell("")),
        (0.0004, "score", TableCell("0.000", 0.0004)),
        (0.0004, "p_holm", TableCell("< 0.001", 0.0004)),
        (1.00002, "odds_ratio", TableCell("1.00002", 1.00002)),
        (4e153, "odds_ratio", TableCell("> 1,000,000", 4e153)),
        (4e-153, "lowest", TableCell("< 0.000001", 4e-153)),
        (0.00002, "odds_ratio", TableCell("0.00002", 0.00002)),
        (12345, "rows", TableCell("12,345", 12345)),
        (12345.6, "rmse", TableCell("12,346", 12345.6)),
        ("not yet known", "standing", TableCell("inconclusive")),
        ("not yet known", "level", TableCell("not yet known")),
    ],
)
def test_format_cell(value, column_name, expected):
    assert format_cell(value, column_name) == expected


@pytest.mark.parametrize(
    ("raw_headings", "headings", "expected"),
    [(False, {}, "category"), (True, {}, "level"), (False, {"level": "component"}, "component")],
)
def test_build_columns(raw_headings, headings, expected):
    frame = pd.DataFrame({"level": ["a", "b"], "rows": ["", 2]})
    columns = build_columns(frame, format_rows(frame), raw_headings=raw_headings, headings=headings)
    assert columns == [TableColumn(expected, is_numeric=False), TableColumn("rows", True, sorts_descending=True)]


def test_first_sort_order_puts_the_best_value_first():
    names = ["cost", "low", "high", "cost_plain", "roc_auc", "roc_auc_low", "roc_auc_sd", "seconds"]
    frame = pd.DataFrame(0.5, index=[0], columns=names).assign(contender=True)
    columns = build_columns(frame, format_rows(frame), raw_headings=False, headings={}, loss_names={"cost"})
    descending_names = [name for name, column in zip(frame, columns, strict=True) if column.sorts_descending]
    assert descending_names == ["roc_auc", "roc_auc_low", "contender"]


def test_counts_beside_a_missing_value_have_no_decimals():
    rows = format_rows(pd.DataFrame({"rows": [95, np.nan], "recall": [1.0, 0.0]}))
    assert [[cell.text for cell in row] for row in rows] == [["95", "1.000"], ["", "0.000"]]


def test_column_of_small_numbers_keeps_its_digits():
    rows = format_rows(pd.DataFrame({"rmse": [2.914e-8, 3.05e-8], "r2": [0.8, 1e-5], "seconds": [1.0, 2.5]}))
    assert [[cell.text for cell in row] for row in rows] == [
        ["2.91e-08", "0.800", "1.000"],
        ["3.05e-08", "0.000", "2.500"],
    ]


def test_row_of_small_numbers_keeps_its_digits():
    rows = format_rows(pd.DataFrame({"metric": ["rmse", "r2"], "score": [2.914e-8, 0.8]}))
    assert [score.text for _, score in rows] == ["2.91e-08", "0.800"]
